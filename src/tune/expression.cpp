#include "tune/expression.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "support/quantities.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::tuning {
namespace {

class Evaluator {
 public:
  Evaluator(std::string_view expression, const NameLookup& lookup)
      : whole_(expression), rest_(expression), lookup_(lookup) {}

  std::int64_t run() {
    const std::int64_t value = sum(0);
    if (!trim(rest_).empty()) refuse("unexpected " + in_quotes(trim(rest_)));
    return value;
  }

 private:
  static constexpr int deepest_brackets = 32;

  [[noreturn]] void refuse(const std::string& cause) const {
    throw std::invalid_argument(trim(whole_) == word_ ? cause : cause + " in " + in_quotes(whole_));
  }

  /// Keeping every value under 2^62 lets the next sum be made without overflow.
  void require_in_range(double value) const {
    if (std::abs(value) >= 0x1p62) refuse("the value is too large");
  }

  bool take(char symbol) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::int64_t sum(int depth) {
    std::int64_t value = take('-') ? -product(depth) : product(depth);
    for (;;) {
      const bool adds = take('+');
      if (!adds && !take('-')) return value;
      value += adds ? product(depth) : -product(depth);
      require_in_range(static_cast<double>(value));
    }
  }

  std::int64_t product(int depth) {
    std::int64_t value = operand(depth);
    for (;;) {
      const bool multiplies = take('*');
      if (!multiplies && !take('/')) return value;
      const std::int64_t other = operand(depth);
      if (multiplies) require_in_range(static_cast<double>(value) * static_cast<double>(other));
      if (!multiplies && other == 0) refuse("division by zero");
      value = multiplies ? value * other : value / other;
    }
  }

  std::int64_t operand(int depth) {
    if (take('(')) {
      if (depth == deepest_brackets) refuse("too many brackets");
      const std::int64_t value = sum(depth + 1);
      if (!take(')')) refuse("a ')' is missing");
      return value;
    }
    std::size_t length = 0;
    while (length < rest_.size() && (is_word_letter(rest_[length]) || rest_[length] == '.')) ++length;
    if (length == 0) refuse("a number or a name is missing");
    word_ = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return is_digit(word_.front()) ? literal() : named_value();
  }

  std::int64_t literal() const {
    const std::uint64_t value = to_number(word_) ? parse_count(word_) : parse_size(word_);
    require_in_range(static_cast<double>(value));
    return static_cast<std::int64_t>(value);
  }

  std::int64_t named_value() const {
    const std::optional<std::string> text = lookup_(word_);
    if (!text) refuse("unknown name " + in_quotes(word_));
    const std::optional<double> number = to_number(*text);
    if (!number || *number != std::floor(*number)) {
      refuse(in_quotes(word_) + " is " + in_quotes(*text) + ", which is not a whole number");
    }
    require_in_range(*number);
    return to_integer<std::int64_t>(*text).value_or(static_cast<std::int64_t>(*number));
  }

  std::string_view whole_;
  std::string_view rest_;
  std::string_view word_;
  const NameLookup& lookup_;
};

}  // namespace

std::int64_t evaluate(std::string_view expression, const NameLookup& lookup) {
  return Evaluator(expression, lookup).run();
}

std::string fill_placeholders(std::string_view text, const NameLookup& lookup) {
  std::string filled;
  for (std::size_t open = text.find('{'); open != std::string_view::npos; open = text.find('{')) {
    std::size_t close = open + 1;
    while (close < text.size() && is_word_letter(text[close])) ++close;
    const bool closed = close < text.size() && text[close] == '}';
    const std::optional<std::string> value = closed ? lookup(text.substr(open + 1, close - open - 1)) : std::nullopt;
    filled += text.substr(0, value ? open : close);
    filled += value.value_or("");
    text.remove_prefix(value ? close + 1 : close);
  }
  return filled += text;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && std::all_of(text.begin(), text.end(), is_word_letter);
}

bool mentions(std::string_view text, std::string_view name) {
  for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    if ((at == 0 || !is_word_letter(text[at - 1])) && (end == text.size() || !is_word_letter(text[end]))) return true;
  }
  return false;
}

}  // namespace gpuscope::tuning
