#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "view/style.hpp"

// Widths are terminal columns, so Chinese text and coloured text line up.
namespace gpuscope::app {

enum class Align : std::uint8_t { left, right };

std::string pad(std::string_view text, std::size_t width, Align align = Align::left);
/// Breaks at blanks, at line ends and between wide characters. Lines after the first start with `indent`.
std::string wrap(std::string_view text, std::size_t width, std::string_view indent = "");
/// A line with `label` in a margin and `text` wrapped beside it, `columns` wide in all (but at least 40).
std::string labelled_text(std::string_view label, std::string_view text, std::size_t margin, std::size_t columns);
/// A finding's paragraph, after a mark such as ">".
std::string marked_text(std::string_view mark, std::string_view text, Tone tone, const Style& style);

/// Columns as wide as their widest cell. The last cell of a short row runs on, and widens nothing.
class Table {
 public:
  explicit Table(std::vector<Align> columns, std::size_t gap = 2);

  void add_row(std::vector<std::string> cells);
  std::size_t width() const;
  /// Each line starts with `indent`, and has no trailing blanks.
  std::string render(std::string_view indent = "") const;

 private:
  std::vector<Align> alignments_;
  std::vector<std::size_t> widths_;
  std::size_t gap_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace gpuscope::app
