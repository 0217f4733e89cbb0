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
  void reject(std::size_t configuration, TuneStatus status, std::string message);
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

}  // namespace gpuscope::tuning
