#pragma once

#include <algorithm>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "snapshot/cadence.hpp"
#include "summary/time_line.hpp"
#include "support/median.hpp"

namespace gpuscope::recording {

/// Sorts one GPU's samples into their runs, however those are mixed, and tells steps from pauses.
///
/// A sink gets each run's samples in turn, with a `Progress` of its own for that run:
///
///     sink.take(Progress&, const SampleStep&, const Readings&);
///     sink.end(Progress&, double usual_seconds);
///
/// A run's first few samples are held back until its interval is known, so nothing is whole before finish().
template <class Readings, class Progress>
class Runs {
 public:
  static constexpr std::size_t most_open = 128;

  /// Returns the sample's place on the time line.
  template <class Sink>
  double add(const std::string& run_id, const Clocks& clocks, const Readings& readings, Sink& sink) {
    const auto found = std::find_if(open_.begin(), open_.end(), [&](const Run& run) { return run.id == run_id; });
    if (found == open_.end()) {
      if (open_.size() == most_open) close_oldest(sink);
      return begin(open_.emplace_front(Run{.id = run_id}), clocks, readings, sink);
    }
    open_.splice(open_.begin(), open_, found);
    Run& run = *found;
    if (const std::optional<double> seconds = seconds_between(run.place.clocks, clocks)) {
      const Clocks before = run.place.clocks;
      pass_on(run, {before, time_line_.advance(run.place, clocks, *seconds), readings}, sink);
      return run.place.at;
    }
    // The same run again, or an earlier part of it.
    close(run, sink);
    run = Run{.id = run_id, .later_part = run.first};
    return begin(run, clocks, readings, sink);
  }

  template <class Sink>
  void finish(Sink& sink) {
    while (!open_.empty()) close_oldest(sink);
  }

 private:
  static constexpr double an_hour = 3600;

  struct Sample {
    Clocks before;
    SampleStep step;
    Readings readings;
  };
  struct Beginning {
    Clocks clocks;
    Readings readings;
  };
  struct Run {
    std::string id;
    std::optional<Beginning> later_part = {};  ///< Rotated files are often named the newest first.
    Beginning first = {};
    TimeLine::Place place = {};
    UsualStep usual = {};
    std::vector<Sample> held = {};
    Progress progress = {};
  };

  template <class Sink>
  double begin(Run& run, const Clocks& clocks, const Readings& readings, Sink& sink) {
    run.first = {clocks, readings};
    run.place = time_line_.start(clocks);
    sink.take(run.progress, {run.place.at, run.place.at}, readings);
    return run.place.at;
  }

  template <class Sink>
  static void pass_on(Run& run, const Sample& sample, Sink& sink) {
    constexpr std::size_t most_held = 512;  // Times in whole minutes make many steps of no length.
    const bool is_judged = run.held.empty() && (run.usual.steps() > 0 || sample.step.seconds == 0);
    if (is_judged) {
      judge(run, sample, run.usual.seconds(), sink);
    } else {
      run.held.push_back(sample);
    }
    run.usual.add(sample.step.seconds);
    if (!is_judged && (run.usual.steps() == UsualStep::window || run.held.size() == most_held))
      release(run, run.usual.seconds(), sink);
  }

  template <class Sink>
  static void judge(Run& run, const Sample& sample, double usual_seconds, Sink& sink) {
    SampleStep step = sample.step;
    // A laptop that wakes for a moment now and then has so many pauses in a row that they look usual.
    if (step.seconds > an_hour) usual_seconds = std::min(usual_seconds, run.usual.quickest_seconds());
    step.joined = step.seconds > 0 && !is_pause(step.seconds, usual_seconds, sample.before);
    sink.take(run.progress, step, sample.readings);
  }

  template <class Sink>
  static void release(Run& run, double usual_seconds, Sink& sink) {
    for (const Sample& sample : run.held) judge(run, sample, usual_seconds, sink);
    run.held = std::vector<Sample>();
  }

  /// The lower median, without the last step: that is cut short where a command or a duration ends.
  static double usual_of_few(const std::vector<Sample>& held) {
    std::vector<double> steps;
    for (const Sample& sample : held) {
      if (sample.step.seconds > 0) steps.push_back(sample.step.seconds);
    }
    if (steps.size() <= 2) return std::min(steps.front(), an_hour);
    steps.pop_back();
    return low_median(steps);
  }

  template <class Sink>
  void close(Run& run, Sink& sink) {
    const double usual = run.held.empty() ? run.usual.seconds() : usual_of_few(run.held);
    release(run, usual, sink);
    const Clocks last = run.place.clocks;
    const auto seconds = run.later_part && usual > 0 ? seconds_between(last, run.later_part->clocks) : std::nullopt;
    if (seconds && !is_pause(*seconds, usual, last)) {
      const SampleStep step = time_line_.advance(run.place, run.later_part->clocks, *seconds);
      judge(run, {last, step, run.later_part->readings}, usual, sink);
    }
    sink.end(run.progress, usual);
  }

  template <class Sink>
  void close_oldest(Sink& sink) {
    close(open_.back(), sink);
    open_.pop_back();
  }

  TimeLine time_line_;
  std::list<Run> open_;  ///< The latest to have a sample comes first.
};

}  // namespace gpuscope::recording
