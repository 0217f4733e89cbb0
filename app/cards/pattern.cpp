#include <cmath>

#include "cards/sheet.hpp"
#include "catalog/table.hpp"
#include "support/strings.hpp"
#include "view/language.hpp"
#include "view/values.hpp"

namespace gpuscope::app {
namespace {

using catalog::take_until;

/// "48 KiB", or "1.1 MiB (1126400 B)" where the short form is rounded: a limit must be known to the byte.
std::string exact_bytes_text(std::uint64_t bytes) {
  std::uint64_t units = bytes;
  while (units >= 1024 && units % 1024 == 0) units /= 1024;
  return units < 1024 ? bytes_text(bytes) : format_text("{} ({} B)", bytes_text(bytes), bytes);
}

std::string number_in_format(double number, std::string_view format) {
  const auto whole = static_cast<std::int64_t>(std::fmax(std::fmin(number, 0x1p62), -0x1p62));
  if (format == "flag") return std::string(whole != 0 ? tr("yes") : tr("no"));
  if (format == "bytes" && whole >= 0) return exact_bytes_text(whole);
  if (format == "mib" && whole >= 0) return format_text("{} MiB ({:.1f} GiB)", whole >> 20, number / 0x1p30);
  if (format == "hex") return format_text("{:#x}", static_cast<std::uint32_t>(whole));
  if (format == "giga") return format_text("{:.0f}", number / 1e9);
  if (format == "kilo") return format_text("{:.{}f}", number / 1e3, number < 1e3 ? 3 : 1);
  if (format.find('|') != std::string_view::npos) {
    const std::string_view when_zero = take_until(format, '|');
    return std::string(tr(whole == 0 ? when_zero : format));
  }
  return number == std::floor(number) ? std::to_string(whole) : format_text("{:.1f}", number);
}

std::optional<std::string> value_in_format(const Json& value, std::string_view format) {
  if (const auto text = value.as_string()) return std::string(*text);
  if (const auto flag = value.as_bool()) return number_in_format(*flag ? 1 : 0, format);
  if (const auto number = value.as_number()) return number_in_format(*number, format);
  std::vector<std::string> items;
  for (const Json& item : value.items()) items.push_back(value_in_format(item, format).value_or(""));
  return items.empty() ? std::nullopt : std::optional(join(items, " "));
}

/// A key of the card, of its `limits` or of its `build`; after an "@", one of its `attributes`.
const Json& card_value(const Json& card, std::string_view key) {
  if (key.starts_with('@')) return card["attributes"][key.substr(1)];
  if (card.contains(key)) return card[key];
  return card["limits"].contains(key) ? card["limits"][key] : card["build"][key];
}

}  // namespace

std::optional<std::string> fill_pattern(std::string_view pattern, const Json& card) {
  std::string text(take_until(pattern, '{'));
  while (!pattern.empty()) {
    std::string_view placeholder = take_until(pattern, '}');
    const Json& value = card_value(card, take_until(placeholder, ':'));
    const std::optional<std::string> filling = value_in_format(value, placeholder);
    if (!filling) return std::nullopt;
    text.append(*filling).append(take_until(pattern, '{'));
  }
  return text;
}

std::string_view first_key(std::string_view pattern) {
  take_until(pattern, '{');
  return pattern.substr(0, pattern.find_first_of(":}"));
}

}  // namespace gpuscope::app
