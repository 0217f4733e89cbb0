#include "summary/time_line.hpp"

#include <algorithm>
#include <cmath>

namespace gpuscope::recording {
namespace {

/// Two clocks that part by less than this are only drifting.
constexpr double smallest_jump = 2;

}  // namespace

TimeLine::Place TimeLine::start(const Clocks& clocks) const {
  if (!latest_setting_) return {clocks, 0, clocks.wall};
  // A time of day that came twice: the monotonic clock tells which time is meant.
  const auto& [before, after] = *latest_setting_;
  const bool on_old_clock = std::abs(clocks.wall - before.wall - (clocks.monotonic - before.monotonic)) < smallest_jump;
  const bool is_later = clocks.wall >= after.clocks.wall - (after.clocks.monotonic - before.monotonic) && !on_old_clock;
  const double ahead = is_later ? after.ahead : 0;
  return {clocks, ahead, clocks.wall + ahead};
}

SampleStep TimeLine::advance(Place& place, const Clocks& clocks, double seconds) {
  const Place previous = place;
  const double expected = previous.at + seconds;
  place = {clocks, previous.ahead, clocks.wall + previous.ahead};
  const bool drifts = std::abs(place.at - expected) < smallest_jump;
  if (drifts && seconds == 0) place.at = previous.at;
  if (drifts && (place.at > previous.at || seconds == 0)) return {previous.at, place.at, seconds};

  place.ahead = std::max(0.0, expected - clocks.wall);
  place.at = std::max(expected, clocks.wall);
  if (!drifts && place.ahead != previous.ahead) latest_setting_ = {previous.clocks, place};
  // The machine slept, or its clock was set forward. Other runs may have a right to the time between.
  const bool skipped = place.at - expected >= smallest_jump;
  return {skipped ? place.at - seconds : previous.at, place.at, seconds};
}

}  // namespace gpuscope::recording
