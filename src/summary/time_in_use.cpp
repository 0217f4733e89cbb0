#include "summary/time_in_use.hpp"

#include <algorithm>
#include <utility>

namespace gpuscope::recording {
namespace {

/// The limit in effect as a share of the default one; 1 where either is unknown.
double power_allowed(const Gpu& gpu) {
  if (!gpu.power_limit_watts || gpu.default_power_limit_watts.value_or(0) <= 0) return 1;
  return std::clamp(*gpu.power_limit_watts / *gpu.default_power_limit_watts, 0.0, 1.0);
}

/// The hardware's own slowdown halves the clocks. Speed falls with power, but less than in proportion.
double speed_lost(const Gpu& gpu, ThrottleReasons reasons) {
  constexpr std::uint64_t by_hardware =
      ThrottleReasons::hardware_slowdown | ThrottleReasons::hardware_thermal | ThrottleReasons::power_brake;
  if ((reasons.bits & by_hardware) != 0) return 0.5;
  return (reasons.bits & ThrottleReasons::power_cap) != 0 ? 1 - power_allowed(gpu) : 0;
}

bool shows_work(const Gpu& gpu) {
  return gpu.busy_percent.value_or(0) >= 1 || gpu.sm_active_percent.value_or(0) >= 0.05;
}

}  // namespace

ThrottleReasons harmful_throttling(const Gpu& gpu) {
  std::uint64_t harmful = ThrottleReasons::hardware_slowdown | ThrottleReasons::software_thermal |
                          ThrottleReasons::hardware_thermal | ThrottleReasons::power_brake;
  if (power_allowed(gpu) < 0.98) harmful |= ThrottleReasons::power_cap;
  return {shows_work(gpu) ? gpu.throttle_reasons.value_or({}).bits & harmful : 0};
}

void LoadSums::add(const Gpu& gpu, double seconds) {
  const auto weigh = [&](Figure figure, const Reading<double>& reading) {
    if (!reading) return;
    integrals_[figure] += *reading * seconds;
    seconds_read_[figure] += seconds;
  };
  seconds_ += seconds;
  weigh(busy, gpu.busy_percent);
  weigh(sm_active, gpu.sm_active_percent);
  weigh(occupancy, gpu.sm_occupancy_percent);
  weigh(tensor, gpu.tensor_active_percent);
  weigh(fp32, gpu.fp32_active_percent);
  weigh(dram, gpu.dram_active_percent);
  const ThrottleReasons harmful = harmful_throttling(gpu);
  weigh(slowed, harmful.bits != 0 ? 1.0 : 0.0);
  weigh(lost_to_slowing, speed_lost(gpu, harmful));
}

LoadSums LoadSums::since(const LoadSums& earlier) const {
  LoadSums part = *this;
  part.seconds_ -= earlier.seconds_;
  for (std::size_t figure = 0; figure < figure_count; ++figure) {
    part.integrals_[figure] -= earlier.integrals_[figure];
    part.seconds_read_[figure] -= earlier.seconds_read_[figure];
  }
  return part;
}

Reading<double> LoadSums::mean(Figure figure) const {
  if (seconds_read_.at(figure) <= 0) return Reason::needs_window;
  return integral(figure) / seconds_read_.at(figure);
}

double LoadSums::work() const { return std::max(integral(busy), integral(sm_active)) / 100; }

void TimeInUse::Bursts::add(bool loaded, const LoadSums& before, const LoadSums& after) {
  constexpr std::size_t most_kept = 32;
  if (loaded && !loaded_) {
    if (starts_.size() < most_kept) starts_.push_back(before);
    if (ends_.size() == most_kept) ends_.pop_front();
    ends_.emplace_back();
  }
  if (loaded) ends_.back() = after;
  loaded_ = loaded;
}

// Creating a context or loading weights shows as a speck of load, often many seconds before the work begins.
LoadSums TimeInUse::Bursts::without_specks() const {
  if (starts_.empty()) return {};
  const double work = ends_.back().since(starts_.front()).work();
  const double speck = std::max(0.02 * work, std::min(0.1, work / 3));
  auto start = starts_.begin();
  while (start + 1 != starts_.end() && start[1].since(starts_.front()).work() < speck) ++start;
  auto end = ends_.rbegin();
  while (end + 1 != ends_.rend() && ends_.back().since(end[1]).work() < speck) ++end;
  return end->since(*start);
}

void TimeInUse::add(const Gpu& gpu, const Step& step) {
  unclaimed_seconds_ = step.joined ? unclaimed_seconds_ + step.seconds : 0;
  // A sample that still waits for its reading is no sign of rest: its time goes to the next.
  const bool waits = (!gpu.busy_percent && gpu.sm_active_percent.reason() == Reason::needs_window) ||
                     (!gpu.sm_active_percent && gpu.busy_percent.reason() == Reason::needs_window);
  if (waits || unclaimed_seconds_ <= 0) return;
  const LoadSums before = totals_;
  totals_.add(gpu, std::exchange(unclaimed_seconds_, 0));
  of_any_load_.add(shows_work(gpu), before, totals_);
  // Without "busy", little SM activity can be a full load on few SMs.
  const bool light = gpu.busy_percent && std::max(*gpu.busy_percent, gpu.sm_active_percent.value_or(0)) < 10;
  above_a_desktop_.add(shows_work(gpu) && !light, before, totals_);
}

// A GPU that drives a display is never quite idle. Its light load counts only where that is much of the work.
LoadSums TimeInUse::sums() const {
  const LoadSums heavy = above_a_desktop_.without_specks();
  return heavy.work() >= 0.9 * totals_.work() && heavy.seconds() > 0 ? heavy : of_any_load_.without_specks();
}

}  // namespace gpuscope::recording
