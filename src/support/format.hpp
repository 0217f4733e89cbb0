#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

// Header-only fmt costs seconds in every file that formats. These keep that cost in format.cpp. No other file may
// include more of fmt: from fmt 12.2 on, that fails once one of these has been used.
namespace gpuscope {

std::string format_packed(fmt::string_view pattern, fmt::format_args arguments);

template <class... Values>
std::string format_text(fmt::format_string<Values...> pattern, Values&&... values) {
#if FMT_VERSION >= 100000
  return format_packed(pattern.get(), fmt::make_format_args(values...));
#else
  return format_packed(pattern, fmt::make_format_args(values...));
#endif
}

/// For a pattern that is only known at run time, such as a translation.
template <class... Values>
std::string format_runtime(std::string_view pattern, const Values&... values) {
  return format_packed({pattern.data(), pattern.size()}, fmt::make_format_args(values...));
}

}  // namespace gpuscope
