#include "summary/tallies.hpp"

namespace gpuscope::recording {

Reason more_specific(Reason known, Reason next) {
  if (next == Reason::none || next == Reason::not_requested) return known;
  return known == Reason::not_requested || known == Reason::needs_window ? next : known;
}

void Tally::add_gauge(const Reading<double>& reading, const Step& step) {
  weigh(previous_, step.seconds / 2);
  weigh(reading, step.seconds / 2);
  previous_ = reading;
  count(reading);
}

void Tally::add_rate(const Reading<double>& reading, const Step& step) {
  unclaimed_seconds_ = step.joined ? unclaimed_seconds_ + step.seconds : 0;
  weigh(reading, unclaimed_seconds_);
  if (reading.requested() && reading.reason() != Reason::needs_window) unclaimed_seconds_ = 0;
  count(reading);
}

Reading<double> Tally::mean() const {
  if (values_ == 0) return peak_.reason();
  return seconds_ > 0 ? integral_ / seconds_ : sum_ / static_cast<double>(values_);
}

void Tally::count(const Reading<double>& reading) {
  keep_peak(peak_, reading);
  if (!reading) return;
  sum_ += *reading;
  ++values_;
}

void Tally::weigh(const Reading<double>& reading, double seconds) {
  if (!reading) return;
  integral_ += *reading * seconds;
  seconds_ += seconds;
}

void EnergyTally::add(const Reading<double>& counter, const Tally& power, const Step& step) {
  if (!step.same_run) counter_ = {};
  why_none_ = more_specific(why_none_, counter ? Reason::needs_window : counter.reason());
  if (!counter) return;
  if (counter_ && *counter >= *counter_) {
    counted_ = true;
    counted_joules_ += *counter - *counter_;
    power_joules_replaced_ += power.integral() - power_joules_at_counter_;
  }
  counter_ = counter;
  power_joules_at_counter_ = power.integral();
}

Reading<double> EnergyTally::joules(const Tally& power) const {
  if (is_estimate(power)) return counted_joules_ + power.integral() - power_joules_replaced_;
  if (counted_) return counted_joules_;
  return more_specific(why_none_, power.peak() ? Reason::needs_window : power.peak().reason());
}

bool EnergyTally::is_estimate(const Tally& power) const {
  constexpr double rounding = 1e-9;
  return counted_ ? power.integral() - power_joules_replaced_ > rounding * power.integral() : power.seconds() > 0;
}

}  // namespace gpuscope::recording
