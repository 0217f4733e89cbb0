#include <algorithm>
#include <gpuscope/hosts.hpp>

#include "pick/candidates.hpp"
#include "snapshot/states.hpp"

namespace gpuscope {

std::optional<bool> Host::is_free(const Gpu& gpu) const {
  // A CUDA context takes more, so a job that we cannot see, as in another container, still counts.
  constexpr std::uint64_t most_unexplained_bytes = std::uint64_t{256} << 20U;
  if (state != HostState::ok || !snapshot || snapshot->replay) return std::nullopt;
  if (gpu.state == State::asleep || picking::left_idle(gpu.busy_percent.reason())) return true;
  if (gpu.state != State::ok || !barring_metrics(gpu).empty()) return false;
  if (gpu.busy_percent.value_or(0) > picking::default_max_busy) return false;
  if (!gpu.processes) return std::nullopt;
  const std::uint64_t used = gpu.memory_used_bytes.value_or(0);
  std::uint64_t unexplained = used;
  for (const Process& process : *gpu.processes) {
    if (!picking::only_draws(gpu, process)) return false;
    unexplained -= std::min(unexplained, process.memory_bytes.value_or(0));
  }
  const bool is_seen_whole = gpu.busy_percent && !gpu.lower_bounds.contains(Metric::busy_percent);
  // Unified memory is used by the CPU's programs too.
  if (gpu.memory_kind == MemoryKind::unified) return is_seen_whole ? std::optional(true) : std::nullopt;
  // A desktop is no job, but a renderer or a Vulkan program that fills the card is.
  if (unexplained > most_unexplained_bytes || used > gpu.memory_total_bytes.value_or(UINT64_MAX) / 4) return false;
  const bool knows_memory = gpu.memory_used_bytes && !gpu.lower_bounds.contains(Metric::memory_used_bytes);
  return is_seen_whole && knows_memory ? std::optional(true) : std::nullopt;
}

}  // namespace gpuscope
