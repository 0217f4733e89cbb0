#pragma once

#include <gpuscope/summary.hpp>

namespace gpuscope::recording {

/// Sets `finding` and `finding_code` from the other fields, or leaves them empty.
void add_finding(GpuSummary& gpu);
/// Ranks them, and sets `finding` and `finding_code` from the first.
void set_findings(GpuSummary& gpu, std::vector<Finding> findings);

}  // namespace gpuscope::recording
