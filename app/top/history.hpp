#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <gpuscope/snapshot.hpp>
#include <map>
#include <string>

#include "snapshot/cadence.hpp"

namespace gpuscope::app::top {

enum class Series : std::uint8_t { busy, sm_active, memory, power, memory_bus };

Metric metric_of(Series series);

/// The recent past of each GPU: one point a sample, and NaN where a value is unknown or there is a gap.
class History {
 public:
  using Point = std::array<float, 5>;  ///< By Series, in each metric's own unit.
  using Points = std::deque<Point>;

  static constexpr std::size_t longest = 512;

  void add(const Snapshot& snapshot);
  /// The oldest first. The GPU must be one of the last snapshot's.
  const Points& of(const Gpu& gpu) const { return by_gpu_.at(gpu.id); }
  /// The usual time between two points; 0 before the second.
  double step_seconds() const { return cadence_.usual_seconds(); }

 private:
  std::size_t missed_before(const Snapshot& snapshot);

  std::map<std::string, Points> by_gpu_;
  recording::Cadence cadence_;
};

}  // namespace gpuscope::app::top
