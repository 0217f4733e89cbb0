#include "summary/tallies.hpp"

#include <utility>

namespace gpuscope::recording {

Reason more_specific(Reason known, Reason next) {
  if (next == Reason::none || next == Reason::not_requested) return known;
  return known == Reason::not_requested || known == Reason::needs_window ? next : known;
}

SampleStep PendingSteps::take(const SampleStep& step, bool waits) {
  if (step.joined && waiting_.joined && waiting_.to == step.from) {
    waiting_.to = step.to;
    waiting_.seconds += step.seconds;
  } else if (step.seconds > 0) {
    waiting_ = step;
  }
  return waits ? SampleStep{} : std::exchange(waiting_, {});
}

void Tally::count(const Reading<double>& reading) {
  keep_peak(peak_, reading);
  if (!reading) return;
  sum_ += *reading;
  ++values_;
}

void Tally::add_gauge(const SampleStep& step, const Reading<double>& before, const Reading<double>& after) {
  if (!step.joined) return;
  const double middle = (step.from + step.to) / 2;
  weigh(before, step.from, middle, step.seconds / 2);
  weigh(after, middle, step.to, step.seconds / 2);
}

void Tally::add_rate(PendingSteps& pending, const SampleStep& step, const Reading<double>& reading) {
  const SampleStep time = pending.take(step, !reading.requested() || reading.reason() == Reason::needs_window);
  if (time.joined) weigh(reading, time.from, time.to, time.seconds);
}

Reading<double> Tally::mean(double lone_integral, double lone_seconds) const {
  if (values_ == 0) return peak_.reason();
  const double seconds = seconds_ + lone_seconds;
  return seconds > 0 ? (integral_ + lone_integral) / seconds : sum_ / static_cast<double>(values_);
}

Reading<double> Tally::integral() const {
  if (seconds_ > 0) return integral_;
  return peak_ ? Reason::needs_window : peak_.reason();
}

void Tally::weigh(const Reading<double>& reading, double from, double to, double seconds) {
  if (!reading) return;
  const double new_seconds = seconds * counted_.claim(from, to);
  integral_ += *reading * new_seconds;
  seconds_ += new_seconds;
}

}  // namespace gpuscope::recording
