#include "snapshot/cadence.hpp"

#include <algorithm>

namespace gpuscope::recording {
namespace {

/// Ten usual steps, since a loaded machine can delay a sampler that much; but at least 2 s, and less for slow samplers.
double longest_joined_step(double usual) { return std::max(2.0, std::min(10 * usual, 2.5 * usual + 30)); }

}  // namespace

Step Cadence::advance(const Snapshot& snapshot) {
  const double now = epoch_seconds(snapshot.time);
  const bool has_monotonic_clock = snapshot.monotonic_seconds != 0 || monotonic_seconds_ != 0;
  const double seconds = has_monotonic_clock ? snapshot.monotonic_seconds - monotonic_seconds_ : now - epoch_seconds_;
  constexpr double a_year = 3.2e7;  // A longer step is between two different clocks.

  Step step;
  step.same_run = started_ && snapshot.run_id == run_id_ && seconds >= 0 && seconds < a_year;
  if (step.same_run) {
    step.joined = steps_ == 0 || seconds <= longest_joined_step(usual_seconds());
    (step.joined ? step.seconds : step.gap_seconds) = seconds;
    // Gaps count towards the usual step too, so that a sampler that has slowed down stops being reported as gaps.
    if (seconds > 0) latest_[steps_++ % latest_.size()] = seconds;
  } else {
    run_id_ = snapshot.run_id;
    steps_ = 0;
  }
  started_ = true;
  monotonic_seconds_ = snapshot.monotonic_seconds;
  epoch_seconds_ = now;
  return step;
}

double Cadence::usual_seconds() const {
  const std::size_t count = std::min(steps_, latest_.size());
  if (count == 0) return 0;
  auto sorted = latest_;
  std::fill(sorted.begin() + static_cast<std::ptrdiff_t>(count), sorted.end(), 0.0);
  std::sort(sorted.begin(), sorted.end());
  return sorted[sorted.size() - count + count / 2];
}

double epoch_seconds(std::chrono::system_clock::time_point time) {
  return std::chrono::duration<double>(time.time_since_epoch()).count();
}

std::string gpu_key(const Snapshot& snapshot, const Gpu& gpu) {
  if (gpu.id.empty()) return gpu.uuid.value_or(snapshot.host + '/' + std::to_string(gpu.index));
  // An id that comes from a PCI address is unique on its own machine only.
  return gpu.id.starts_with("GPU-") || gpu.uuid ? gpu.id : snapshot.host + '/' + gpu.id;
}

}  // namespace gpuscope::recording
