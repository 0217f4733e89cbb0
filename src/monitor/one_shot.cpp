#include "monitor/one_shot.hpp"

#include <algorithm>
#include <thread>

namespace gpuscope {

MetricSet one_shot_metrics(bool has_rates) {
  MetricSet metrics = MetricSet::defaults();
  if (has_rates) metrics |= {Metric::sm_active_percent, Metric::process_busy};
  return metrics;
}

Snapshot sample_once(System& system, std::chrono::milliseconds window) {
  if (window.count() > 0) return system.sample_over(window);
  Snapshot snapshot = system.sample();
  const bool needs_window = std::any_of(snapshot.gpus.begin(), snapshot.gpus.end(), [](const Gpu& gpu) {
    return gpu.busy_percent.reason() == Reason::needs_window || gpu.encoder_percent.reason() == Reason::needs_window ||
           gpu.decoder_percent.reason() == Reason::needs_window;
  });
  if (!needs_window || snapshot.replay) return snapshot;
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  return system.sample();
}

}  // namespace gpuscope
