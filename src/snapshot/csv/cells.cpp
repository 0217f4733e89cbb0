#include "snapshot/csv/cells.hpp"

#include <algorithm>

#include "support/replace_all.hpp"
#include "support/strings.hpp"

namespace gpuscope::recording::csv {
namespace {

/// The length of the blank, narrow space or Swiss apostrophe that `text` starts with, or 0.
std::size_t spacer_size(std::string_view text) {
  for (const std::string_view spacer : {" ", "'", "\xE2\x80\xAF", "\xE2\x80\x99"}) {
    if (text.starts_with(spacer)) return spacer.size();
  }
  return 0;
}

}  // namespace

const std::vector<std::string_view>& Splitter::split(std::string_view line, std::string_view separator) {
  // Text that passed through a web page, and French numbers, have no-break spaces.
  constexpr std::string_view no_break_space = "\xC2\xA0";
  std::string spaced;
  if (line.find(no_break_space) != std::string_view::npos) {
    spaced = line;
    replace_all(spaced, no_break_space, " ");
    line = spaced;
  }
  split_once(line, separator);
  const bool is_one_cell = line.starts_with('"') && cells_.front().find(separator) != std::string_view::npos &&
                           std::all_of(cells_.begin() + 1, cells_.end(), [](auto cell) { return cell.empty(); });
  if (is_one_cell) {
    const std::string row(cells_.front());
    split_once(row, separator);
  }
  return cells_;
}

void Splitter::split_once(std::string_view line, std::string_view separator) {
  constexpr std::size_t most_cells = 4096;
  cells_.clear();
  unquoted_.clear();
  unquoted_.reserve(line.size());  // So the cells never move.
  for (bool more = true; more && cells_.size() < most_cells;) {
    const std::size_t start = unquoted_.size();
    if (const std::size_t first = line.find_first_not_of(' '); first != std::string_view::npos && line[first] == '"') {
      for (line.remove_prefix(first + 1); !line.empty(); line.remove_prefix(1)) {
        if (line.front() == '"') {
          line.remove_prefix(1);
          if (!line.starts_with('"')) break;
        }
        unquoted_ += line.front();
      }
    }
    const std::size_t end = line.find(separator);
    more = end != std::string_view::npos;
    unquoted_ += line.substr(0, end);
    if (more) line.remove_prefix(end + separator.size());
    cells_.push_back(trim(std::string_view(unquoted_).substr(start)));
  }
}

Figure split_figure(std::string_view cell) {
  std::size_t end = cell.find_last_of("0123456789") + 1;
  if (end == 0) return {{}, cell};
  const std::string_view digits = cell.substr(0, end);
  while (const std::size_t spacer = spacer_size(cell.substr(end))) end += spacer;
  return {digits, cell.substr(end)};
}

bool has_doubtful_mark(std::string_view digits) {
  if (digits.size() < 5 || digits.size() > 7 || digits.front() == '0') return false;
  const char mark = digits[digits.size() - 4];
  return (mark == '.' || mark == ',') &&
         static_cast<std::size_t>(std::count_if(digits.begin(), digits.end(), is_digit)) == digits.size() - 1;
}

std::optional<double> number_of_digits(std::string_view digits, bool doubtful_mark_groups) {
  if (!doubtful_mark_groups) {
    if (const std::optional<double> plain = to_number(digits)) return plain;
  }
  std::size_t point = digits.find_last_of(".,");
  if (point != std::string_view::npos && (doubtful_mark_groups || digits.find(digits[point]) != point))
    point = std::string_view::npos;

  std::string plain;
  for (std::size_t at = 0; at < digits.size();) {
    const std::size_t mark = digits[at] == '.' || digits[at] == ',' ? 1 : spacer_size(digits.substr(at));
    if (at == point || mark == 0) {
      plain += at == point ? '.' : digits[at];
      ++at;
      continue;
    }
    at += mark;
    const std::size_t group = std::min(digits.find_first_not_of("0123456789", at), digits.size()) - at;
    if (plain.empty() || group != 3 || at > point) return std::nullopt;
  }
  return to_number(plain);
}

}  // namespace gpuscope::recording::csv
