#pragma once

#include <string>

// Finds a driver's library without loading it.
namespace gpuscope::app::doctor {

/// The file that SharedLibrary would load for this candidate, or an empty string.
std::string locate_library(const std::string& candidate);
/// With its links followed, which on Linux gives a library's version. `path` itself where that fails.
std::string final_path(const std::string& path);

}  // namespace gpuscope::app::doctor
