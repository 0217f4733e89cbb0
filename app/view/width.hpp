#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gpuscope::app {

/// Terminal columns: 2 for Chinese and other wide characters, 0 for combining marks.
int character_width(char32_t character);
/// Terminal columns of UTF-8 text. Colour escapes take none.
std::size_t display_width(std::string_view text);
/// Text without escapes, cut to `columns` and ending in `mark` if it was longer.
std::string shorten(std::string_view text, std::size_t columns, std::string_view mark = "…");

}  // namespace gpuscope::app
