#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <gpuscope/snapshot.hpp>
#include <vector>

#include "snapshot/cadence.hpp"

// The part of a run that findings judge: from a GPU's first work to its last, without the program's start-up and exit.
namespace gpuscope::recording {

/// Readings summed over time. Those of a stretch are the totals at its end less the totals at its start.
class LoadSums {
 public:
  enum Figure : std::uint8_t {
    busy,
    sm_active,
    occupancy,
    tensor,
    fp32,
    dram,
    slowed,           ///< 1 while it works and heat, the hardware or a lowered power limit holds its clocks down.
    lost_to_slowing,  ///< The share of its speed that this may cost, where that can be told.
    figure_count,
  };

  /// Each reading stands for the `seconds` before it, since all of them look back.
  void add(const Gpu& gpu, double seconds);
  LoadSums since(const LoadSums& earlier) const;

  double seconds() const { return seconds_; }
  double integral(Figure figure) const { return integrals_.at(figure); }
  /// `needs_window` where it was never read.
  Reading<double> mean(Figure figure) const;
  /// The seconds of full load that it amounts to.
  double work() const;

 private:
  double seconds_ = 0;
  std::array<double, figure_count> integrals_{};
  std::array<double, figure_count> seconds_read_{};
};

/// The reasons that make a working GPU slower than it should be. Its default power limit is none of them.
ThrottleReasons harmful_throttling(const Gpu& gpu);

/// Finds that stretch in constant memory.
class TimeInUse {
 public:
  void add(const Gpu& gpu, const Step& step);
  /// Of no length where the GPU never worked.
  LoadSums sums() const;

 private:
  /// Where the first few bursts of load began, and where the last few ended.
  class Bursts {
   public:
    void add(bool loaded, const LoadSums& before, const LoadSums& after);
    LoadSums without_specks() const;

   private:
    bool loaded_ = false;
    std::vector<LoadSums> starts_;
    std::deque<LoadSums> ends_;
  };

  double unclaimed_seconds_ = 0;
  LoadSums totals_;
  Bursts of_any_load_;
  Bursts above_a_desktop_;
};

}  // namespace gpuscope::recording
