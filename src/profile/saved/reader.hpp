#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "platform/line_reader.hpp"
#include "profile/profile_json.hpp"

namespace gpuscope::profiling {

inline constexpr std::size_t largest_saved_profile = std::size_t{256} << 20U;

/// The inverse of to_json. Its text is made plain, and unknown keys are passed over. Throws std::invalid_argument,
/// saying what is wrong, for a document that is damaged, newer or of another kind.
ProfiledRun profile_from_json(const Json& document);
/// The same for the rest of a file, which the messages name.
ProfiledRun read_profile(LineReader& lines);

/// Keeps the GPUs that `selectors` name; all for none. Throws std::invalid_argument for one that names no single GPU.
void keep_gpus(Profile& profile, const std::vector<std::string>& selectors);

}  // namespace gpuscope::profiling
