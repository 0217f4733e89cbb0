#pragma once

#include <gpuscope/snapshot.hpp>
#include <vector>

namespace gpuscope {

/// What an object answers in a forked child. `gpus` are those that it knew, where it can tell without a lock.
Snapshot forked_snapshot(const std::vector<Gpu>& gpus, const MetricSet& wanted);

}  // namespace gpuscope
