#pragma once

#include <gpuscope/profile.hpp>
#include <string>
#include <vector>

#include "profile/traced_gpu.hpp"

namespace gpuscope::profiling {

/// Puts what the trace shows among a GPU's findings, in place of what sampling could only guess.
/// `command` is for a `gpuscope tune` line to paste; it may be empty.
void add_causes(GpuSummary& summary, const TracedGpu& gpu, const Profile& profile, const std::string& command);

}  // namespace gpuscope::profiling
