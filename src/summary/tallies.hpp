#pragma once

#include <cstdint>
#include <gpuscope/snapshot.hpp>

#include "summary/coverage.hpp"
#include "summary/time_line.hpp"

// Running figures of one metric. One that never had a value keeps the most specific reason why.
namespace gpuscope::recording {

/// "Not asked for" and "needs a window" say less than any other reason.
Reason more_specific(Reason known, Reason next);

template <class T>
void keep_peak(Reading<T>& peak, const Reading<T>& next) {
  if (next && (!peak || *next > *peak)) peak = next;
  if (!peak) peak = more_specific(peak.reason(), next.reason());
}

/// The steps of a run that wait for a reading which looks back over them.
class PendingSteps {
 public:
  /// All that this sample stands for. It is not `joined` where that is nothing, as while it `waits`.
  SampleStep take(const SampleStep& step, bool waits);

 private:
  SampleStep waiting_;
};

class Tally {
 public:
  /// Every reading comes here, whatever time it stands for.
  void count(const Reading<double>& reading);
  /// A momentary reading stands for half of the step before it, and half of the one after.
  void add_gauge(const SampleStep& step, const Reading<double>& before, const Reading<double>& after);
  /// A rate stands for the time since the previous one.
  void add_rate(PendingSteps& pending, const SampleStep& step, const Reading<double>& reading);

  /// Weighted by time, together with these of lone samples. Where there is no time at all, each reading counts the
  /// same.
  Reading<double> mean(double lone_integral, double lone_seconds) const;
  const Reading<double>& peak() const { return peak_; }
  /// Value times seconds.
  Reading<double> integral() const;
  const Coverage& counted() const { return counted_; }

 private:
  void weigh(const Reading<double>& reading, double from, double to, double seconds);

  Coverage counted_;
  Reading<double> peak_;
  double integral_ = 0;
  double seconds_ = 0;
  double sum_ = 0;
  std::uint64_t values_ = 0;
};

}  // namespace gpuscope::recording
