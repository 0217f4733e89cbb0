#pragma once

#include <cstdint>
#include <gpuscope/snapshot.hpp>

#include "snapshot/cadence.hpp"

// Running figures of one metric. One that never had a value keeps the most specific reason why.
namespace gpuscope::recording {

/// "Not asked for" and "needs a window" say less than any other reason.
Reason more_specific(Reason known, Reason next);

template <class T>
void keep_peak(Reading<T>& peak, const Reading<T>& next) {
  if (next && (!peak || *next > *peak)) peak = next;
  if (!peak) peak = more_specific(peak.reason(), next.reason());
}

class Tally {
 public:
  /// A momentary reading counts for half of the step before it, and half of the one after.
  void add_gauge(const Reading<double>& reading, const Step& step);
  /// A rate stands for the time since the previous one.
  void add_rate(const Reading<double>& reading, const Step& step);

  /// Weighted by time. Where the samples span none, each counts the same.
  Reading<double> mean() const;
  const Reading<double>& peak() const { return peak_; }
  /// Value times seconds.
  double integral() const { return integral_; }
  double seconds() const { return seconds_; }

 private:
  void count(const Reading<double>& reading);
  void weigh(const Reading<double>& reading, double seconds);

  Reading<double> previous_;
  Reading<double> peak_;
  double unclaimed_seconds_ = 0;
  double integral_ = 0;
  double seconds_ = 0;
  double sum_ = 0;
  std::uint64_t values_ = 0;
};

/// Differences of the counter within a run. Power readings fill in where it is missing or was reset.
class EnergyTally {
 public:
  /// `power` already has this sample.
  void add(const Reading<double>& counter, const Tally& power, const Step& step);
  Reading<double> joules(const Tally& power) const;
  bool is_estimate(const Tally& power) const;

 private:
  Reading<double> counter_;
  Reason why_none_ = Reason::not_requested;
  bool counted_ = false;
  double counted_joules_ = 0;
  double power_joules_at_counter_ = 0;
  double power_joules_replaced_ = 0;
};

}  // namespace gpuscope::recording
