#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "support/strings.hpp"

// Numbers as programs print them, in any locale.
namespace gpuscope::tuning {

/// With ASCII in place of typographic and full-width signs, spaces and punctuation, and u for micro. A no-break or
/// thin space becomes \v, which groups digits.
std::string plain_signs(std::string text);

inline bool is_digit_at(std::string_view text, std::size_t at) { return at < text.size() && is_digit(text[at]); }
inline bool is_letter_at(std::string_view text, std::size_t at) { return at < text.size() && is_letter(text[at]); }
/// From `at`, or nothing past the end.
inline std::string_view text_from(std::string_view text, std::size_t at) {
  return at < text.size() ? text.substr(at) : std::string_view();
}
std::size_t end_of_digits(std::string_view text, std::size_t at);

/// A number without its sign.
struct Numeral {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text = {};  ///< As C writes it.
  /// The decimal mark that it proves, if any.
  char decimal_mark = 0;
  /// Like 1,250 or 1.250, it depends on the decimal mark.
  bool is_ambiguous = false;

  bool is_whole() const { return text.find_first_of(".e") == std::string::npos; }
  /// Infinite where it is out of range.
  double value() const;
};

struct NumeralRules {
  char decimal_mark = '.';
  /// Besides commas and points, what may stand between the digits of one number.
  std::string_view group_marks = "\v'_";
  /// From here on, a comma or a plain space ends the number.
  std::size_t comma_limit = std::string_view::npos;
  std::size_t space_limit = 0;
};

/// The whole number that starts at `at`, with its exponent. Nothing for digits and marks that make none, like 1.2.3.
std::optional<Numeral> read_numeral(std::string_view line, std::size_t at, const NumeralRules& rules);

}  // namespace gpuscope::tuning
