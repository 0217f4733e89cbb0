#pragma once

#include <chrono>
#include <gpuscope/reading.hpp>
#include <string>

namespace gpuscope::sources {

/// Reading a laptop GPU wakes it, and restarts its countdown to sleep. This says when to keep away.
class SleepGuard {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// `device_folder` is the GPU's folder in sysfs, the one that holds power/.
  explicit SleepGuard(const std::string& device_folder);

  /// `asleep`, `resting`, or `none` where the device may be read.
  Reason reason_to_keep_away(Time now);
  /// Call after each read. An idle GPU that has slept before is then left alone for long enough to do so again,
  /// unless it drives a display. A call with `idle` false ends that rest early.
  void note_read(bool idle, Time now);

 private:
  bool can_sleep() const;
  bool lights_a_display() const;
  std::chrono::milliseconds countdown() const;

  std::string device_folder_;
  std::string power_folder_;
  bool managed_;
  bool resting_ = false;
  Time rest_until_;
  Time next_rest_;
  Time next_control_check_;
  Time stays_on_until_;
};

}  // namespace gpuscope::sources
