#pragma once

#include <gpuscope/profile.hpp>

#include "profile/collector.hpp"

namespace gpuscope::profiling {

/// Says whether the profile is complete, names all that it lacks among the summary's problems, and marks the figures
/// that this leaves in doubt. `began_with_cuda` is false where memory may have been allocated before tracing began.
/// `from` is when tracing was to start.
void judge_completeness(Profile& profile, const StreamReport& streams, Time from, bool began_with_cuda);

}  // namespace gpuscope::profiling
