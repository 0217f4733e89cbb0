#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gpuscope {

inline constexpr char32_t replacement_character = 0xFFFD;

/// `text` up to its first byte that is not part of a whole UTF-8 character.
std::string_view valid_prefix(std::string_view text);
inline bool is_utf8(std::string_view text) { return valid_prefix(text).size() == text.size(); }
/// Takes one character off the front of a non-empty `text`. A bad byte gives U+FFFD.
char32_t take_character(std::string_view& text);
void append_utf8(std::string& text, char32_t character);

/// Valid UTF-8 that a terminal can only print: bad bytes become U+FFFD, tabs and line ends a blank, and
/// other control and direction-changing characters '?'.
std::string plain_text(std::string_view text);
/// Cut to `most_characters`, the last three of them "...", if it is longer.
std::string abridged(std::string_view text, std::size_t most_characters);
/// plain_text, abridged if it is long, in single quotes: for naming bad input in a message.
std::string in_quotes(std::string_view text);

}  // namespace gpuscope
