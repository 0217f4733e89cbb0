#include "summary/earlier_load.hpp"

#include <algorithm>

namespace gpuscope::recording {

bool EarlierLoad::is_shared(const Gpu& gpu) const {
  if (!gpu.processes) return false;
  const auto is_another = [&](const Process& one) { return one.compute && (one.foreign_pid || one.pid != own_pid_); };
  const auto is_foreign = [](const Process& one) { return one.compute && one.foreign_pid; };
  const bool one_may_be_ours = own_pid_ && std::any_of(gpu.processes->begin(), gpu.processes->end(), is_foreign);
  return std::count_if(gpu.processes->begin(), gpu.processes->end(), is_another) > (one_may_be_ours ? 1 : 0);
}

void EarlierLoad::note_first_reading(const Gpu& gpu) {
  if (gpu.vendor != "nvidia" || is_shared(gpu)) return;
  const bool busy = gpu.busy_percent.value_or(0) >= 1;
  // An idle H100 draws up to 18 % of its limit.
  const bool hot = gpu.power_limit_watts && gpu.power_watts.value_or(0) > 0.25 * *gpu.power_limit_watts;
  if (busy || hot) gpus_[gpu.id] = {.busy = busy, .power = hot || !gpu.power_limit_watts};
}

void EarlierLoad::remove_from(Snapshot& snapshot) {
  constexpr double longest_look_back = 1;
  // The cards that count SM activity renew "busy" every 0.2 s, as a mean over the 0.2 s before.
  constexpr double recent_cards_look_back = 0.4;
  if (snapshot.replay) return;
  if (!start_seconds_) {
    start_seconds_ = snapshot.monotonic_seconds;
    for (const Gpu& gpu : snapshot.gpus) note_first_reading(gpu);
  }
  const double elapsed = snapshot.monotonic_seconds - *start_seconds_;
  if (elapsed >= longest_look_back) return;
  for (Gpu& gpu : snapshot.gpus) {
    const auto found = gpus_.find(gpu.id);
    if (found == gpus_.end()) continue;
    Lingering& lingering = found->second;
    const bool renewed = gpu.sm_active_percent && elapsed >= recent_cards_look_back;
    if (renewed || gpu.busy_percent.value_or(1) < 1) lingering.busy = false;
    if (lingering.busy && gpu.busy_percent) gpu.busy_percent = Reason::needs_window;
    if (!lingering.power) continue;
    if (gpu.power_watts) gpu.power_watts = Reason::needs_window;
    if (gpu.throttle_reasons && (gpu.throttle_reasons->bits & ThrottleReasons::power_cap) != 0) {
      gpu.throttle_reasons = Reason::needs_window;
    }
  }
}

}  // namespace gpuscope::recording
