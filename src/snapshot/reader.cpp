#include "snapshot/reader.hpp"

#include "snapshot/snapshot_json.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace gpuscope::recording {

Reader::Reader(LineReader lines, Warn warn) : lines_(std::move(lines)), warn_(std::move(warn)) {}

std::optional<Snapshot> Reader::next() {
  while (const std::optional<std::string_view> whole_line = next_document()) {
    // A crash of the machine can leave NULs where the last lines should be.
    const std::string_view line = trim(*whole_line);
    if (line.empty()) continue;
    if (line.front() != '{' && line.front() != '[') {
      skip_line("not a sample", lines_.line_number());
      continue;
    }
    std::optional<Snapshot> snapshot;
    try {
      snapshot = parse_snapshot(line);
    } catch (const RefusedDocument& error) {
      throw std::invalid_argument(format_text("{}, line {}: {}", lines_.name(), lines_.line_number(), error.what()));
    } catch (const std::invalid_argument& error) {
      skip_line(error.what(), lines_.line_number());
      continue;
    }
    found_sample_ = true;
    give_warnings();
    return snapshot;
  }
  if (found_sample_) return std::nullopt;
  throw std::invalid_argument(format_text(
      "{} holds no sample. A recording has one JSON document on each line, as 'gpuscope record' writes it.{}{}",
      lines_.name(), warnings_.empty() ? "" : '\n' + warnings_.front(), lines_.encoding_advice()));
}

std::optional<std::string_view> Reader::next_document() {
  indented_.clear();
  while (const std::optional<std::string_view> line = lines_.next()) {
    if (!indented_.empty()) {
      if (*line == "}") return indented_ += '}';
      if (line->starts_with(' ') || line->starts_with('\t')) {
        indented_ += *line;
        if (indented_.size() <= LineReader::longest_line) continue;
        throw std::invalid_argument(format_text("{}, line {}: a document is longer than the limit of 16 MiB",
                                                lines_.name(), lines_.line_number()));
      }
      skip_line("cut short", lines_.line_number() - 1);
    }
    if (*line != "{") return line;
    indented_ = "{";
  }
  if (!indented_.empty()) skip_line("cut short", lines_.line_number());
  return std::nullopt;
}

void Reader::skip_line(std::string_view cause, std::uint64_t line_number) {
  constexpr std::uint64_t most_warnings = 100;
  if (++skipped_lines_ > most_warnings) return;
  warnings_.push_back(format_text("{}, line {}: skipped: {}{}", lines_.name(), line_number, cause,
                                  skipped_lines_ == most_warnings ? "; any more are skipped without a warning" : ""));
  if (found_sample_) give_warnings();
}

void Reader::give_warnings() {
  for (const std::string& warning : warnings_) {
    if (warn_) warn_(warning);
  }
  warnings_.clear();
}

}  // namespace gpuscope::recording
