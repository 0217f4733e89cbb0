#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "profile/profile_json.hpp"
#include "profile/saved/comparison.hpp"
#include "view/style.hpp"

// `top` is the number of kernels, and of ranges, to show. Without it a text has as many as fit the style's rows.
namespace gpuscope::app {

std::string profile_text(const profiling::ProfiledRun& run, const Style& style, std::optional<std::size_t> top = {});
/// One page that loads nothing and runs no script.
std::string profile_html(const profiling::ProfiledRun& run, std::optional<std::size_t> top = {});
std::string comparison_text(const profiling::Comparison& comparison, const Style& style,
                            std::optional<std::size_t> top = {});

}  // namespace gpuscope::app
