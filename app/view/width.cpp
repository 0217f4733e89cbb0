#include "view/width.hpp"

#include <utf8proc.h>

#include "support/unicode.hpp"

namespace gpuscope::app {

int character_width(char32_t character) {
  constexpr char32_t first_combining_mark = 0x300;
  return character < first_combining_mark ? 1 : utf8proc_charwidth(static_cast<utf8proc_int32_t>(character));
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const std::size_t escape_end = text.starts_with("\x1b[") ? text.find('m') : std::string_view::npos;
    if (escape_end != std::string_view::npos) {
      text.remove_prefix(escape_end + 1);
    } else {
      width += static_cast<std::size_t>(character_width(take_character(text)));
    }
  }
  return width;
}

std::string shorten(std::string_view text, std::size_t columns, std::string_view mark) {
  if (display_width(text) <= columns) return std::string(text);
  if (display_width(mark) > columns) mark = {};
  std::string kept;
  std::size_t width = display_width(mark);
  while (!text.empty()) {
    const char32_t character = take_character(text);
    width += static_cast<std::size_t>(character_width(character));
    if (width > columns) break;
    append_utf8(kept, character);
  }
  return kept.append(mark);
}

}  // namespace gpuscope::app
