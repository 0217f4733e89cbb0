#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/compiler_report.hpp"
#include "plan/wording.hpp"

namespace gpuscope {

/// What the first of these errors with a known cause means, and what to do about it.
std::optional<std::string> explain_build_errors(const std::vector<BuildError>& errors);
/// The first few errors, each on an indented line, and then their explanation in English.
std::string build_errors_text(const std::vector<BuildError>& errors);

}  // namespace gpuscope
