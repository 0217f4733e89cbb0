#pragma once

#include <chrono>
#include <gpuscope/system.hpp>

// A single reading, as plain `gpuscope`, gpuscope_sample() and Python's sample() take it.
namespace gpuscope {

/// The default metrics. `has_rates` adds those that need two samples: a window, a watch and a replay have them.
MetricSet one_shot_metrics(bool has_rates);

/// A sample over `window`. Without one it returns at once, unless a driver only counts busy time: a percentage then
/// takes a second sample, 200 ms later.
Snapshot sample_once(System& system, std::chrono::milliseconds window = {});

}  // namespace gpuscope
