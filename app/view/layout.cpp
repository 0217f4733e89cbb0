#include "view/layout.hpp"

#include <algorithm>
#include <numeric>

#include "support/unicode.hpp"
#include "view/width.hpp"

namespace gpuscope::app {
namespace {

/// Takes what must stay on one line: a word or a wide character, with the wide punctuation around it.
std::string_view take_unbreakable(std::string_view& text) {
  constexpr std::u32string_view never_first = U"，。、；：！？）」』";
  std::string_view rest = text;
  char32_t first = take_character(rest);
  if (first == U'（' && !rest.empty() && rest.front() != ' ' && rest.front() != '\n') first = take_character(rest);
  bool wide = character_width(first) == 2;
  while (!rest.empty() && rest.front() != ' ' && rest.front() != '\n') {
    std::string_view after = rest;
    const char32_t next = take_character(after);
    const bool next_is_wide = character_width(next) == 2;
    if ((wide || next_is_wide) && never_first.find(next) == std::u32string_view::npos) break;
    wide = next_is_wide;
    rest = after;
  }
  const std::string_view piece = text.substr(0, text.size() - rest.size());
  text = rest;
  return piece;
}

}  // namespace

std::string pad(std::string_view text, std::size_t width, Align align) {
  const std::string blanks(width - std::min(width, display_width(text)), ' ');
  return align == Align::left ? std::string(text) + blanks : blanks + std::string(text);
}

std::string wrap(std::string_view text, std::size_t width, std::string_view indent) {
  std::string wrapped;
  std::size_t used = 0;
  const auto break_line = [&] {
    wrapped.append("\n").append(indent);
    used = 0;
  };
  while (!text.empty()) {
    std::size_t blanks = std::min(text.find_first_not_of(' '), text.size());
    text.remove_prefix(blanks);
    if (text.empty()) break;
    if (text.front() == '\n') {
      text.remove_prefix(1);
      break_line();
      continue;
    }
    const std::string_view piece = take_unbreakable(text);
    if (used > 0 && used + blanks + display_width(piece) > width) {
      break_line();
      blanks = 0;
    }
    wrapped.append(blanks, ' ').append(piece);
    used += blanks + display_width(piece);
  }
  return wrapped;
}

std::string labelled_text(std::string_view label, std::string_view text, std::size_t margin, std::size_t columns) {
  const std::size_t width = std::max<std::size_t>(columns, 40) - margin;
  return pad(label, margin - 1) + ' ' + wrap(text, width, std::string(margin, ' ')) + '\n';
}

std::string marked_text(std::string_view mark, std::string_view text, Tone tone, const Style& style) {
  std::string lines = labelled_text("  " + std::string(mark), text, 4, style.columns);
  lines.pop_back();
  return style.paint(tone, lines) + '\n';
}

Table::Table(std::vector<Align> columns, std::size_t gap)
    : alignments_(std::move(columns)), widths_(alignments_.size()), gap_(gap) {}

void Table::add_row(std::vector<std::string> cells) {
  const std::size_t measured = cells.size() < widths_.size() && !cells.empty() ? cells.size() - 1 : cells.size();
  for (std::size_t i = 0; i < measured; ++i) widths_.at(i) = std::max(widths_.at(i), display_width(cells[i]));
  rows_.push_back(std::move(cells));
}

std::size_t Table::width() const {
  return widths_.empty() ? 0 : std::accumulate(widths_.begin(), widths_.end(), gap_ * (widths_.size() - 1));
}

std::string Table::render(std::string_view indent) const {
  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool runs_on = i + 1 == row.size() && row.size() < widths_.size();
      line.append(runs_on ? row[i] : pad(row[i], widths_[i], alignments_[i])).append(gap_, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text.append(line).append("\n");
  }
  return text;
}

}  // namespace gpuscope::app
