#pragma once

#include "tune/search.hpp"

namespace gpuscope::tuning {

/// What is known of one configuration. It is `ok` only once its output has passed.
struct Entry {
  TuneStatus status = TuneStatus::not_run;
  std::string message;
  double first_look = 0;      ///< Milliseconds, from before the race.
  std::vector<double> times;  ///< From the race's rounds.
};

/// Runs configurations for a search, notes their failures, and knows when the search must end.
class Trials {
 public:
  Trials(Runner& runner, const SearchPlan& plan, const SearchOptions& options);

  /// Nothing where the run failed, or the search has ended. Runs with the same `repeat` get the same seed.
  std::optional<Trial> run(std::size_t configuration, std::size_t repeat, bool wants_outputs);
  void set_status(std::size_t configuration, TuneStatus status, std::string message);
  /// The configurations with this status.
  std::vector<std::size_t> having(TuneStatus status) const;
  Entry& operator[](std::size_t configuration) { return entries_[configuration]; }

  Milliseconds elapsed() const { return plan.clock() - start_; }
  bool ended();
  TuneEnd end() const { return end_; }

  const SearchPlan& plan;
  const SearchOptions& options;
  TuneProgress progress;
  std::vector<std::string> warnings;

 private:
  Milliseconds run_limit() const;

  Runner& runner_;
  std::vector<Entry> entries_;
  Milliseconds start_;
  std::optional<Milliseconds> usual_run_;
  TuneEnd end_ = TuneEnd::finished;
};

// The race, in which the configurations that passed their first run are timed against each other.

/// The estimate from the race's rounds; before the race, the first timing.
double time_of(const Entry& entry);
/// The quickest of these that is ok.
std::optional<std::size_t> quickest(Trials& trials, const std::vector<std::size_t>& configurations);
/// The quickest of each of the plan's baselines. Where the winner is in a baseline, it is that one's quickest.
std::vector<std::optional<std::size_t>> quickest_baselines(Trials& trials, std::optional<std::size_t> winner);

/// Measures, in turns, whatever may be the best, and drops those that fall behind. Returns those left at the end.
/// `drift` is the share by which the earliest timings may be too slow, because the clocks were still rising.
std::vector<std::size_t> race(Trials& trials, double drift);

}  // namespace gpuscope::tuning
