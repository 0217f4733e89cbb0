#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuscope {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_letter(char letter) { return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'); }
constexpr bool is_word_letter(char letter) { return is_letter(letter) || is_digit(letter) || letter == '_'; }
/// What follows the last separator of either system.
constexpr std::string_view file_name_of(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

/// Without blanks, line ends or NULs at either end.
std::string_view trim(std::string_view text);
/// Keeps empty pieces. The pieces point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);
/// The value on the first line that starts with `key` and `separator`, or an empty view.
std::string_view value_of(std::string_view text, std::string_view key, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
std::string ascii_lower(std::string_view text);
std::string ascii_upper(std::string_view text);
std::string repeat(std::string_view piece, std::size_t times);
/// In double quotes, so that a Windows program reads it back as the same one word.
std::string windows_quoted(std::string_view word);
/// Quoted for this system's shell, where it needs to be: a POSIX shell, or cmd.exe and PowerShell.
std::string shell_word(std::string_view word);

/// Sixteen hexadecimal digits that another process cannot guess.
std::string random_name();
std::size_t edit_distance(std::string_view left, std::string_view right);
/// " Did you mean 'x'?" where one of `known` is close to `word`; otherwise empty.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& known);

/// The whole of `text` as an integer that fits, or nothing.
template <class Integer>
std::optional<Integer> to_integer(std::string_view text, int base = 10) {
  Integer value{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base);  // NOLINT(*-stringview-data-usage)
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

/// The whole of `text` as a finite number, in any locale, or nothing.
std::optional<double> to_number(std::string_view text);

/// "3,600".
std::string count_text(std::uint64_t count);
/// "no faults", "1 fault", "3,600 faults". In English only. The plural is the singular and "s", unless it is given.
std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural = {});

}  // namespace gpuscope
