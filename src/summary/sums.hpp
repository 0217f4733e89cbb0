#pragma once

#include <array>
#include <gpuscope/summary.hpp>
#include <optional>

#include "summary/energy.hpp"
#include "summary/lone_samples.hpp"
#include "summary/runs.hpp"
#include "summary/tallies.hpp"
#include "summary/time_in_use.hpp"

// The rule for one GPU's time, means and energy. docs/recording.md states it for users.
//
// 1. Each run is followed by itself, wherever its samples lie among the others' (Runs). The time between two of its
//    samples is a step, or a pause if it is far longer than usual (is_pause).
// 2. All runs lie on one time line (TimeLine), on which each figure counts each moment once, from the first run that
//    read it there (Coverage).
// 3. Readings stand for the steps beside them (Tally), and never for a pause. A sample with no step beside it counts
//    in means: for the usual time between such runs if it is a run by itself, else for one interval (LoneSamples).
// 4. Energy is the growth of a run's counter, pauses included, where power can explain it. Elsewhere it is power over
//    steps (EnergyTally), and over the time that a schedule of ten or more lone samples stands for.
namespace gpuscope::recording {

class Sums {
 public:
  /// Returns the sample's place on the time line.
  double add(const std::string& run_id, const Clocks& clocks, const Gpu& gpu);
  /// Ends every run, which the functions below need.
  void finish();

  /// Sets its time, gaps, means, peaks of load and energy.
  void fill_in(GpuSummary& gpu) const;
  LoadSums in_use() const { return in_use_.sums(); }
  /// The interval of the longest run.
  const Reading<double>& usual_seconds() const { return usual_seconds_; }
  /// The time that all lone samples stand for.
  double lone_seconds() const { return lone_sums(covered_).seconds(); }

 private:
  static constexpr std::size_t tallied = LoadSums::throttled + 1;

  struct Readings {
    Load load;
    Reading<double> counter;
    Reading<double> limit_watts;
  };
  struct Progress {
    Load load;  ///< Of its latest sample, like the next two.
    double place = 0;
    bool may_be_lone = false;
    bool has_paused = false;
    double seconds = 0;
    std::array<PendingSteps, tallied> pending;
    PendingSteps pending_in_use;
    EnergyTally::Run energy;
  };
  friend class Runs<Readings, Progress>;

  void take(Progress& run, const SampleStep& step, const Readings& readings);
  void add_if_lone(const Progress& run);
  void end(Progress& run, double usual_seconds);
  std::optional<double> scheduled_joules() const;
  LoadSums lone_sums(const Coverage& counted) const;

  Runs<Readings, Progress> runs_;
  Coverage covered_;
  double covered_seconds_ = 0;
  std::array<Tally, tallied> tallies_;
  LoneSamples single_;   ///< Each a run by itself.
  LoneSamples cut_off_;  ///< From the rest of their run, by pauses.
  EnergyTally energy_;
  TimeInUse in_use_;
  double longest_run_seconds_ = 0;
  Reading<double> usual_seconds_ = Reason::needs_window;
};

}  // namespace gpuscope::recording
