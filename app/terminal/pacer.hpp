#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include "support/timestamps.hpp"
#include "terminal/console.hpp"

namespace gpuscope::terminal {

/// Paces a loop on the main thread, from the moment that it is made. With a `duration`, the last tick is at its end.
class Pacer {
 public:
  explicit Pacer(std::chrono::milliseconds interval, std::optional<std::chrono::milliseconds> duration = {})
      : interval_(interval), end_(duration ? tick_ + *duration : Clock::time_point::max()) {}

  /// Sleeps until the next tick. False once the duration is over, or the program is asked to stop.
  bool wait() {
    if (tick_ >= end_) return false;
    tick_ = std::min(next_tick(tick_, interval_), end_);
    return sleep_unless_stopped(tick_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::chrono::milliseconds interval_;
  Clock::time_point tick_ = Clock::now();
  Clock::time_point end_;
};

}  // namespace gpuscope::terminal
