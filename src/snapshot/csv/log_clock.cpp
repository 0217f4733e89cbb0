#include "snapshot/csv/log_clock.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "snapshot/csv/cells.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::recording::csv {

/// What stands around the time of day.
struct LogClock::Date {
  std::array<int, 3> numbers{};
  std::size_t count = 0;
  int named_month = 0;
  bool dotted = false;
  std::optional<bool> afternoon;
  bool is_utc = false;

  bool add(std::string_view text);
  void add_word(const std::string& word);
};

namespace {

using std::chrono::hours;
using std::chrono::microseconds;
using std::chrono::minutes;
using std::chrono::seconds;

std::string_view take_digits(std::string_view& text) {
  const auto count = static_cast<std::size_t>(std::find_if_not(text.begin(), text.end(), is_digit) - text.begin());
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

/// Takes `mark` and the digits after it, if both are there.
std::string_view take_digits_after(std::string_view marks, std::string_view& text) {
  if (text.size() < 2 || marks.find(text[0]) == std::string_view::npos || !is_digit(text[1])) return {};
  text.remove_prefix(1);
  return take_digits(text);
}

struct TimeOfDay {
  int hour = 0;
  microseconds within_hour{0};
  Precision precision = Precision::coarse;
};

std::optional<TimeOfDay> take_time_of_day(std::string_view& text) {
  const auto hour = to_integer<std::uint8_t>(take_digits(text));
  const std::string_view minute = take_digits_after(":", text);
  const std::string_view second = take_digits_after(":", text);
  const std::string_view fraction = take_digits_after(".,", text);
  if (!hour || *hour > 23 || minute.size() != 2 || minute > "59") return std::nullopt;
  TimeOfDay time{*hour, minutes(*to_integer<int>(minute))};
  if (second.empty()) return fraction.empty() ? std::optional(time) : std::nullopt;
  if (second.size() != 2 || second > "60") return std::nullopt;
  time.within_hour += seconds(*to_integer<int>(second));
  time.precision = fraction.empty() ? Precision::second : Precision::fraction;
  int scale = 1'000'000;
  for (const char digit : fraction) time.within_hour += microseconds((digit - '0') * (scale /= 10));
  return time;
}

/// Takes "+08", "+0800" or "-08:00" off the end.
std::optional<minutes> take_offset(std::string_view& text) {
  const std::size_t sign = text.find_last_of("+-");
  if (sign == std::string_view::npos) return std::nullopt;
  std::string digits(text.substr(sign + 1));
  std::erase(digits, ':');
  const auto number = to_integer<std::uint16_t>(digits.size() == 2 ? digits + "00" : digits);
  if (!number || digits.size() % 2 != 0 || *number > 1500) return std::nullopt;
  const minutes offset = hours(*number / 100) + minutes(*number % 100);
  const bool west = text[sign] == '-';
  text = text.substr(0, sign);
  return west ? -offset : offset;
}

/// Of this machine's zone when its clocks showed `local`. Two, the earlier moment first, in the hour that they repeat.
std::vector<seconds> offsets_at(microseconds local) {
  const auto whole = std::chrono::floor<seconds>(local);
  const auto day = std::chrono::floor<std::chrono::days>(whole);
  const std::chrono::year_month_day date{std::chrono::sys_days(day)};
  const std::chrono::hh_mm_ss clock(whole - day);
  std::vector<seconds> offsets;
  for (const int summer : {1, 0, -1}) {
    std::tm parts{};
    parts.tm_year = static_cast<int>(date.year()) - 1900;
    parts.tm_mon = static_cast<int>(static_cast<unsigned>(date.month())) - 1;
    parts.tm_mday = static_cast<int>(static_cast<unsigned>(date.day()));
    parts.tm_hour = static_cast<int>(clock.hours().count());
    parts.tm_min = static_cast<int>(clock.minutes().count());
    parts.tm_sec = static_cast<int>(clock.seconds().count());
    parts.tm_isdst = summer;
    const std::time_t time = std::mktime(&parts);
    if (time != -1 && (summer < 0 ? offsets.empty() : parts.tm_isdst == summer))
      offsets.push_back(whole - seconds(time));
  }
  if (offsets.empty()) offsets.emplace_back(0);
  return offsets;
}

}  // namespace

bool LogClock::Date::add(std::string_view text) {
  // Chinese spreadsheets write the half of the day before the time.
  if (text.find("上午") != std::string_view::npos) afternoon = false;
  if (text.find("下午") != std::string_view::npos) afternoon = true;
  while (!text.empty()) {
    if (is_digit(text.front())) {
      const auto number = to_integer<std::uint16_t>(take_digits(text));
      if (!number || count == numbers.size()) return false;
      numbers[count++] = *number;
      dotted = dotted || (count == 1 && text.starts_with('.'));
    } else {
      const auto size = static_cast<std::size_t>(std::find_if_not(text.begin(), text.end(), is_letter) - text.begin());
      if (size > 0) add_word(ascii_lower(text.substr(0, size)));
      text.remove_prefix(std::max<std::size_t>(size, 1));
    }
  }
  return true;
}

void LogClock::Date::add_word(const std::string& word) {
  constexpr std::array months{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"};
  if (word == "am" || word == "pm") afternoon = word == "pm";
  is_utc = is_utc || word == "z" || word == "utc" || word == "gmt";
  for (std::size_t i = 0; i < months.size(); ++i) {
    if (word.starts_with(months[i])) named_month = static_cast<int>(i) + 1;
  }
}

std::optional<Stamp> LogClock::read(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return read_number(text);
  const std::size_t start = text.substr(0, colon).find_last_not_of("0123456789") + 1;
  std::string_view after = text.substr(start);
  std::optional<TimeOfDay> time = take_time_of_day(after);
  std::optional<minutes> offset = take_offset(after);
  Date date;
  if (!time || !date.add(text.substr(0, start)) || !date.add(after)) return std::nullopt;
  const std::optional<std::chrono::sys_days> day = day_of(date, text);
  if (!day) return std::nullopt;
  if (date.afternoon) time->hour = time->hour % 12 + (*date.afternoon ? 12 : 0);
  if (date.is_utc && !offset) offset = minutes(0);
  const Micros shown = day->time_since_epoch() + hours(time->hour) + time->within_hour;
  return Stamp{std::chrono::system_clock::time_point(offset ? shown - *offset : from_local(shown)), time->precision};
}

std::optional<Stamp> LogClock::read_number(std::string_view text) {
  const double number = number_of_digits(text, false).value_or(0);
  const std::size_t mark = text.find_last_of(".,");
  const std::size_t decimals = mark == std::string_view::npos ? 0 : text.size() - mark - 1;
  const bool is_rounded = text.find_first_of("eE") != std::string_view::npos;
  const auto micros = [](double count) { return Micros(std::llround(count * 1000) * 1000); };

  // A spreadsheet counts days from 1899-12-30. With five decimals or fewer it has lost the seconds.
  constexpr double day_of_1970 = 25'569;
  if (number > 36'526 && number < 73'051) {
    return Stamp{std::chrono::system_clock::time_point(from_local(micros((number - day_of_1970) * 86'400))),
                 decimals > 5 ? Precision::fraction : Precision::coarse};
  }
  for (const double per_second : {1.0, 1e3, 1e6, 1e9}) {
    const double count = number / per_second;
    if (count < 1e9 || count > 4e9) continue;
    const Precision precision = per_second == 1 && decimals == 0 ? Precision::second : Precision::fraction;
    return Stamp{std::chrono::system_clock::time_point(micros(count)), is_rounded ? Precision::coarse : precision};
  }
  return std::nullopt;
}

std::optional<std::chrono::sys_days> LogClock::day_of(const Date& date, std::string_view text) {
  if (date.count != (date.named_month != 0 ? 2U : 3U)) return std::nullopt;
  auto [year, month, day] = date.numbers;
  if (date.named_month != 0) {
    day = std::exchange(month, date.named_month);
    if (year <= 31) std::swap(year, day);
  } else if (year <= 31) {
    const auto [first, second, last] = date.numbers;
    // With a short year, 25/12/26 could also start with it.
    const bool year_is_last = last > 31 || date.dotted || second > 12 || day_comes_first_.has_value();
    if (year_is_last && (date.dotted || first > 12 || second > 12)) day_comes_first_ = second <= 12;
    if (!day_comes_first_ && (first != second || !year_is_last)) {
      throw std::invalid_argument("the date of " + in_quotes(text) +
                                  " is ambiguous: its parts could be in more than one order. Use the log as it was "
                                  "written, or save the times as yyyy-mm-dd hh:mm:ss.000");
    }
    year = last;
    month = day_comes_first_.value_or(true) ? second : first;
    day = day_comes_first_.value_or(true) ? first : second;
  }
  if (year < 100) year += 2000;
  if (year < 1971 || year > 2200 || month > 12 || day > 31) return std::nullopt;
  const std::chrono::year_month_day whole{std::chrono::year(year), std::chrono::month(static_cast<unsigned>(month)),
                                          std::chrono::day(static_cast<unsigned>(day))};
  return whole.ok() ? std::optional(std::chrono::sys_days(whole)) : std::nullopt;
}

LogClock::Micros LogClock::from_local(Micros local) {
  // The offset changes only where the log's own clock jumps, so a log from a zone without summer time stays even.
  const Micros step = local - previous_local_;
  if (!first_offset_ || step < -seconds(10) || step >= minutes(30)) {
    const Micros previous = previous_local_ - offset_;
    const std::vector<seconds> offsets = offsets_at(local);
    offset_ = first_offset_ && local - offsets.front() < previous ? offsets.back() : offsets.front();
    if (!first_offset_) first_offset_ = offset_;
  }
  previous_local_ = local;
  return local - offset_;
}

}  // namespace gpuscope::recording::csv
