#pragma once

#include <gpuscope/summary.hpp>

namespace gpuscope::recording {

/// Sets `finding` and `finding_code` from the other fields, or leaves them empty.
void add_finding(GpuSummary& gpu);

}  // namespace gpuscope::recording
