#include "report/saved_work.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "platform/files.hpp"
#include "platform/line_reader.hpp"
#include "snapshot/reader.hpp"
#include "support/file_kinds.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/timestamps.hpp"
#include "support/unicode.hpp"

// Looser than the readers: a file that is damaged, or newer than they are, is spared too.
namespace gpuscope {
namespace {

/// Up to two.
int count_samples(std::string_view text) {
  constexpr std::string_view key = R"("time")";
  if (text.find(R"("gpus")") == std::string_view::npos) return 0;
  int samples = 0;
  for (std::size_t at = text.find(key); at != std::string_view::npos && samples < 2; at = text.find(key, at + 1)) {
    const std::vector<std::string_view> parts = split(text.substr(at + key.size(), 64), '"');
    if (parts.size() > 1 && trim(parts[0]) == ":" && parse_timestamp(parts[1])) ++samples;
  }
  return samples;
}

/// The first word of each cell, however a spreadsheet has saved them.
std::vector<std::string> cell_words(std::string_view line) {
  std::string text(line);
  std::erase(text, '"');
  std::replace_if(text.begin(), text.end(), [](char letter) { return letter == ';' || letter == '\t'; }, ',');
  std::vector<std::string> words;
  for (const std::string_view cell : split(text, ',')) words.emplace_back(trim(cell).substr(0, trim(cell).find(' ')));
  return words;
}

bool is_smi_line(const std::vector<std::string>& words) {
  return std::any_of(words.begin(), words.end(), [&](std::string word) {
    if (word == "timestamp" || word == "utilization.gpu" || word == "memory.used" || word == "power.draw") return true;
    std::replace_if(word.begin(), word.end(), is_digit, '0');
    return word == "0000/00/00" && words.size() > 1;
  });
}

SavedWork kind_of_log(LineReader& lines) {
  constexpr std::uint64_t most_lines_before_header = 10;
  const auto next_row = [&] {
    std::optional<std::string_view> line = lines.next();
    while (line && trim(*line).empty()) line = lines.next();
    return line;
  };
  while (const std::optional<std::string_view> line = next_row()) {
    const std::vector<std::string> words = cell_words(*line);
    if (is_smi_line(words)) return next_row() && next_row() ? SavedWork::smi_log : SavedWork::none;
    if (words.front() == "time" && std::count(words.begin(), words.end(), "index") > 0) {
      // The rows of one sample have one time.
      const auto time_of = [](std::string_view row) { return row.substr(0, row.find_first_of(",;\t")); };
      const std::string first(time_of(next_row().value_or("")));
      while (const std::optional<std::string_view> row = next_row()) {
        if (time_of(*row) != first) return words.back() == "run_id" ? SavedWork::exported_rows : SavedWork::csv_log;
      }
    }
    if (lines.line_number() > most_lines_before_header) break;
  }
  return SavedWork::none;
}

SavedWork saved_work_in(const std::string& path) {
  if (path == "-" || platform::regular_file_size(path).value_or(0) == 0) return SavedWork::none;
  const std::string name = ascii_lower(path);
  try {
    LineReader lines = LineReader::open_unpacking(path);
    const std::string_view binary = binary_kind(lines.beginning());
    // One sample is what `status --json` saves, and saves again.
    const int fewest_samples = name.ends_with(".jsonl") || name.ends_with(".gz") ? 1 : 2;
    if (count_samples(lines.peek(LineReader::longest_line)) >= fewest_samples)
      return binary.empty() ? SavedWork::recording : SavedWork::archive;
    if (binary.starts_with("compressed") || lines.cut_short()) return SavedWork::compressed;
    if (!recording::starts_like_profile(lines)) return kind_of_log(lines);
    const bool is_comparison = lines.peek(4096).find(R"("profile_comparison")") != std::string_view::npos;
    return is_comparison ? SavedWork::none : SavedWork::profile;
  } catch (const std::invalid_argument&) {
    return name.ends_with(".gz") ? SavedWork::compressed : SavedWork::none;
  }
}

std::string_view name_of(SavedWork work) {
  switch (work) {
    case SavedWork::recording: return "recording";
    case SavedWork::profile: return "saved profile";
    case SavedWork::archive: return "archive";
    case SavedWork::compressed: return "compressed file";
    default: return "log";
  }
}

}  // namespace

void spare_saved_work(std::string_view option, const std::string& path, SavedWork replaces) {
  const SavedWork work = saved_work_in(path);
  if (work == SavedWork::none || work == replaces) return;
  throw std::invalid_argument(format_text(
      "{} would write over the {} {}. Choose another file, or remove it first.{}", option, name_of(work),
      in_quotes(path),
      work == SavedWork::recording ? " 'gpuscope record -o' and 'gpuscope run --record' append to one." : ""));
}

}  // namespace gpuscope
