#pragma once

#include <optional>

#include "snapshot/cadence.hpp"

namespace gpuscope::recording {

/// The time from a run's previous sample to this one, which is at `to`. A run's first sample has none.
struct SampleStep {
  double from = 0;
  double to = 0;
  double seconds = 0;   ///< By the monotonic clock, so not exactly `to - from`.
  bool joined = false;  ///< It has a length, and is no pause.
};

/// Places the runs of one GPU beside each other. It follows the time of day, except that it goes on where that was set
/// back.
class TimeLine {
 public:
  /// Where one run has got to.
  struct Place {
    Clocks clocks;
    double ahead = 0;  ///< Of the time of day.
    double at = 0;
  };

  Place start(const Clocks& clocks) const;
  /// Moves on to the run's next sample, `seconds` later.
  SampleStep advance(Place& place, const Clocks& clocks, double seconds);

 private:
  struct Setting {
    Clocks before;
    Place after;
  };

  std::optional<Setting> latest_setting_;
};

}  // namespace gpuscope::recording
