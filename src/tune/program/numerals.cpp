#include "tune/program/numerals.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include "support/replace_all.hpp"
#include "support/strings.hpp"

namespace gpuscope::tuning {
namespace {

/// In threes, or as in India in twos before the last three.
bool is_grouped(const std::vector<std::string>& groups) {
  if (groups.size() == 1) return true;
  const std::size_t middle = groups[1].size();
  const std::string& first = groups.front();
  return !first.empty() && first.front() != '0' && first.size() <= middle && (middle == 2 || middle == 3) &&
         groups.back().size() == 3 && std::all_of(groups.begin() + 1, groups.end() - 1, [&](const std::string& group) {
           return group.size() == middle;
         });
}

/// Adds the exponent that follows, if one does.
void take_exponent(std::string_view line, Numeral& numeral) {
  const bool has_point = !numeral.is_whole() || text_from(line, numeral.end).starts_with('.');
  const std::size_t start = numeral.end + (has_point && numeral.is_whole() ? 1 : 0);
  const std::string_view rest = text_from(line, start);
  for (const std::string_view mark : {"e", "E", "d", "D", "*10^", "x10^", " * 10^", " x 10^", "*10**", ""}) {
    if (!rest.starts_with(mark)) continue;
    std::size_t first = start + mark.size();
    const bool has_sign = first < line.size() && (line[first] == '+' || line[first] == '-');
    if (has_sign) ++first;
    const std::size_t end = end_of_digits(line, first);
    // Fortran writes D for E, where 1d2h is a day and two hours, and no letter before three digits.
    const bool is_days = (mark == "d" || mark == "D") && !has_point && !has_sign;
    const bool is_fortrans =
        has_point && has_sign && end - first == 3 && numeral.text.size() > 4 && !text_from(line, end).starts_with('.');
    if (end == first || is_days || (mark.empty() && !is_fortrans)) continue;
    numeral.text += 'e';
    numeral.text += line.substr(start + mark.size(), end - start - mark.size());
    numeral.end = end;
    return;
  }
}

bool joins_digits(std::string_view line, std::size_t at, const NumeralRules& rules) {
  if (!is_digit_at(line, at + 1)) return false;
  if (line[at] == ',') return at < rules.comma_limit;
  if (line[at] == ' ') return at < rules.space_limit;
  return line[at] == '.' || rules.group_marks.find(line[at]) != std::string_view::npos;
}

}  // namespace

std::string plain_signs(std::string text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 26> replacements{
      {{"\u00A0", "\v"}, {"\u202F", "\v"}, {"\u2009", "\v"}, {"\u3000", " "}, {"’", "'"},   {"−", "-"},    {"±", "+-"},
       {"+/-", "+-"},    {"×", "*"},       {"·", " "},       {"µ", "u"},      {"μs", "us"}, {"⁻¹", "^-1"}, {"（", "("},
       {"）", ")"},      {"【", "["},      {"】", "]"},      {"：", ":"},     {"，", ", "}, {"、", ", "},  {"。", ". "},
       {"；", ";"},      {"！", "!"},      {"／", "/"},      {"＝", "="},     {"≈", "="}}};
  for (const auto& [sign, plain] : replacements) replace_all(text, sign, plain);
  return text;
}

std::size_t end_of_digits(std::string_view text, std::size_t at) {
  while (is_digit_at(text, at)) ++at;
  return at;
}

double Numeral::value() const { return to_number(text).value_or(std::numeric_limits<double>::infinity()); }

std::optional<Numeral> read_numeral(std::string_view line, std::size_t at, const NumeralRules& rules) {
  Numeral numeral{at, end_of_digits(line, at)};
  std::vector<std::string> groups{std::string(line.substr(at, numeral.end - at))};
  std::string marks;
  while (joins_digits(line, numeral.end, rules)) {
    marks += line[numeral.end];
    const std::size_t start = numeral.end + 1;
    numeral.end = end_of_digits(line, start);
    groups.emplace_back(line.substr(start, numeral.end - start));
  }
  if (numeral.end == at) return std::nullopt;

  const char last = marks.empty() ? '\0' : marks.back();
  const bool is_punctuation = last == '.' || last == ',';
  bool has_fraction = is_punctuation && marks.find(last) == marks.size() - 1;
  Numeral with_exponent{at, numeral.end, "0.000"};
  take_exponent(line, with_exponent);
  numeral.is_ambiguous = has_fraction && marks.size() == 1 && is_grouped(groups) && with_exponent.end == numeral.end;
  if (numeral.is_ambiguous) {
    has_fraction = last == rules.decimal_mark;
  } else if (is_punctuation) {
    numeral.decimal_mark = has_fraction == (last == '.') ? '.' : ',';
  }
  std::string fraction;
  if (has_fraction) {
    fraction = '.' + groups.back();
    groups.pop_back();
    marks.pop_back();
  }
  if (!is_grouped(groups) || (!marks.empty() && marks.find_first_not_of(marks.front()) != std::string::npos))
    return std::nullopt;
  numeral.text = (groups.front().empty() ? "0" : join(groups, "")) + fraction;
  take_exponent(line, numeral);
  return numeral;
}

}  // namespace gpuscope::tuning
