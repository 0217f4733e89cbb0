#include "support/strings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "support/format.hpp"

#ifdef __APPLE__
#include <cerrno>
#include <cstdlib>
// It declares strtod_l only after <cstdlib>.
#include <xlocale.h>
#endif

namespace gpuscope {

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks{" \t\r\n\0", 5};
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (;;) {
    const std::size_t end = text.find(separator);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string_view value_of(std::string_view text, std::string_view key, char separator) {
  for (const std::string_view line : split(text, '\n')) {
    if (line.size() > key.size() && line.starts_with(key) && line[key.size()] == separator) {
      return trim(line.substr(key.size() + 1));
    }
  }
  return {};
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string joined;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) joined += separator;
    joined += piece;
  }
  return joined;
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string ascii_upper(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return upper;
}

std::string repeat(std::string_view piece, std::size_t times) {
  std::string repeated;
  repeated.reserve(piece.size() * times);
  for (std::size_t i = 0; i < times; ++i) repeated += piece;
  return repeated;
}

std::string windows_quoted(std::string_view word) {
  std::string quoted = "\"";
  std::size_t backslashes = 0;
  for (const char character : word) {
    if (character == '"') quoted.append(backslashes + 1, '\\');
    backslashes = character == '\\' ? backslashes + 1 : 0;
    quoted += character;
  }
  return quoted.append(backslashes, '\\') += '"';
}

std::string shell_word(std::string_view word) {
  const auto is_plain = [&](const char* harmless) {
    const std::string letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:";
    return !word.empty() && word.find_first_not_of(letters + harmless) == std::string_view::npos;
  };
#ifdef _WIN32
  return is_plain("\\") ? std::string(word) : windows_quoted(word);
#else
  if (is_plain(",@%{}")) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
#endif
}

std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : left) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == right[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& known) {
  constexpr std::size_t longest_word = 64;
  if (word.size() > longest_word) return {};
  const std::string* closest = nullptr;
  std::size_t least = std::max<std::size_t>(2, word.size() / 3) + 1;
  for (const std::string& candidate : known) {
    const std::size_t distance = edit_distance(word, candidate);
    if (distance < least) {
      least = distance;
      closest = &candidate;
    }
  }
  return closest != nullptr ? " Did you mean '" + *closest + "'?" : std::string{};
}

std::optional<double> to_number(std::string_view text) {
#ifdef __APPLE__
  // Its from_chars takes a double only from macOS 26 on. strtod would also take blanks, a plus and hexadecimal.
  if (text.empty() || text.starts_with('+') || text.find_first_not_of("0123456789.eE+-") != std::string_view::npos) {
    return std::nullopt;
  }
  const std::string ended(text);
  char* stop = nullptr;
  errno = 0;
  const double value = ::strtod_l(ended.c_str(), &stop, nullptr);  // No locale means "C".
  const bool is_whole = *stop == '\0' && (errno == 0 || value != 0);
#else
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);  // NOLINT(*-stringview-data-usage)
  const bool is_whole = error == std::errc{} && stop == end;
#endif
  return is_whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::string random_name() {
  std::random_device random;
  return format_text("{:08x}{:08x}", random(), random());
}

std::string count_text(std::uint64_t count) {
  std::string number = std::to_string(count);
  for (std::size_t end = number.size(); end > 3; end -= 3) number.insert(end - 3, ",");
  return number;
}

std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return "1 " + std::string(singular);
  return (count == 0 ? "no" : count_text(count)) + ' ' +
         (plural.empty() ? std::string(singular) + 's' : std::string(plural));
}

}  // namespace gpuscope
