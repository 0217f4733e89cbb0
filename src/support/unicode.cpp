#include "support/unicode.hpp"

#include <utf8/unchecked.h>

#include <algorithm>
#include <iterator>

namespace gpuscope {
namespace {

/// Also those that change the direction of text, or break its line.
bool is_control(char32_t character) {
  const auto in = [&](char32_t first, char32_t last) { return character >= first && character <= last; };
  return character < 0x20 || in(0x7F, 0x9F) || character == 0x061C || in(0x200E, 0x200F) || in(0x2028, 0x202E) ||
         in(0x2066, 0x2069);
}

}  // namespace

std::string_view valid_prefix(std::string_view text) {
  return {text.begin(), utf8::find_invalid(text.begin(), text.end())};
}

char32_t take_character(std::string_view& text) {
  constexpr std::size_t longest_character = 4;
  auto rest = text.begin();
  char32_t character = replacement_character;
  if (static_cast<unsigned char>(*rest) <= '~' || !valid_prefix(text.substr(0, longest_character)).empty()) {
    character = utf8::unchecked::next(rest);
  } else {
    ++rest;
  }
  text = {rest, text.end()};
  return character;
}

void append_utf8(std::string& text, char32_t character) {
  utf8::unchecked::append(character, std::back_inserter(text));
}

std::string plain_text(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](char byte) { return byte >= ' ' && byte <= '~'; })) {
    return std::string(text);
  }
  std::string plain;
  while (!text.empty()) {
    const char32_t character = take_character(text);
    if (character == '\t' || character == '\n' || character == '\r') {
      plain += ' ';
    } else {
      append_utf8(plain, is_control(character) ? U'?' : character);
    }
  }
  return plain;
}

std::string abridged(std::string_view text, std::size_t most_characters) {
  constexpr std::string_view mark = "...";
  std::string_view rest = text;
  std::size_t kept = 0;
  for (std::size_t count = 1; count <= most_characters && !rest.empty(); ++count) {
    take_character(rest);
    if (count + mark.size() <= most_characters) kept = text.size() - rest.size();
  }
  return rest.empty() ? std::string(text) : std::string(text.substr(0, kept)).append(mark);
}

std::string in_quotes(std::string_view text) { return "'" + plain_text(abridged(text, 200)) + "'"; }

}  // namespace gpuscope
