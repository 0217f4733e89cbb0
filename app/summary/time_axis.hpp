#pragma once

#include <string>
#include <vector>

#include "summary/history.hpp"

namespace gpuscope::app::report {

/// Places times between 0 and 1. A gap that would dwarf the samples is drawn short, as between runs days apart.
class TimeAxis {
 public:
  struct Gap {
    double from = 0;
    double to = 0;
    bool shortened = false;

    double seconds() const { return to - from; }
  };
  struct Tick {
    double position = 0;
    std::string label;  ///< In UTC.
  };

  explicit TimeAxis(const History& history);

  double position(double time) const;
  /// Where no GPU has a sample, in order.
  const std::vector<Gap>& gaps() const { return gaps_; }
  std::vector<Tick> ticks() const;

 private:
  void shorten_longest_gaps();

  double start_ = 0;
  double end_ = 0;
  double kept_seconds_ = 0;  ///< Without the shortened gaps.
  std::vector<Gap> gaps_;
  std::vector<Gap> shortened_;
};

}  // namespace gpuscope::app::report
