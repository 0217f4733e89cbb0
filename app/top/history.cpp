#include "top/history.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace gpuscope::app::top {
namespace {

constexpr float no_value = std::numeric_limits<float>::quiet_NaN();

History::Point point_of(const Gpu& gpu) {
  History::Point point{};
  for (std::size_t i = 0; i < point.size(); ++i) {
    const Reading<double> value = number_of(gpu, metric_of(static_cast<Series>(i)));
    point.at(i) = value ? static_cast<float>(std::clamp(*value, 0.0, 1e30)) : no_value;
  }
  return point;
}

}  // namespace

Metric metric_of(Series series) {
  constexpr std::array metrics{Metric::busy_percent, Metric::sm_active_percent, Metric::memory_used_bytes,
                               Metric::power_watts, Metric::memory_busy_percent};
  return metrics.at(static_cast<std::size_t>(series));
}

void History::add(const Snapshot& snapshot) {
  const std::size_t missed = missed_before(snapshot);
  Point gap{};
  gap.fill(no_value);
  std::map<std::string, Points> kept;
  for (const Gpu& gpu : snapshot.gpus) {
    kept.insert(by_gpu_.extract(gpu.id));
    Points& points = kept[gpu.id];
    points.insert(points.end(), missed, gap);
    points.push_back(point_of(gpu));
    while (points.size() > longest) points.pop_front();
  }
  by_gpu_ = std::move(kept);
}

std::size_t History::missed_before(const Snapshot& snapshot) {
  const double usual = step_seconds();
  const recording::Step step = cadence_.advance(snapshot);
  if (step.joined || by_gpu_.empty()) return 0;
  if (!step.same_run) return 1;
  return static_cast<std::size_t>(std::min(std::round(step.gap_seconds / usual) - 1, double{longest}));
}

}  // namespace gpuscope::app::top
