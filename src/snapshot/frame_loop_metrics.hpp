#pragma once

#include <gpuscope/metrics.hpp>

namespace gpuscope {

/// What a Sampler reads unless it is told otherwise.
inline MetricSet frame_loop_metrics() {
  return {Metric::busy_percent,      Metric::memory_total_bytes, Metric::memory_used_bytes,
          Metric::memory_free_bytes, Metric::own_memory_bytes,   Metric::own_memory_budget_bytes};
}

}  // namespace gpuscope
