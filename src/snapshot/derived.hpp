#pragma once

#include <cstdint>
#include <gpuscope/snapshot.hpp>

// The figures that follow from the process list, whichever source gave it.
namespace gpuscope {

/// `wanted`, and what it takes to work it out.
MetricSet with_prerequisites(const MetricSet& wanted);
/// `needed`, less the figures worked out here.
MetricSet without_derived(MetricSet needed);
/// Fills in the unattributed and own figures that no source gave.
void derive_from_processes(Gpu& gpu, const MetricSet& needed, std::uint32_t own_pid);

}  // namespace gpuscope
