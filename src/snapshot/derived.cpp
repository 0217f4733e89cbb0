#include <algorithm>

#include "snapshot/readings.hpp"

namespace gpuscope {
namespace {

Reading<std::uint64_t> unattributed_memory(const Gpu& gpu) {
  if (!gpu.memory_used_bytes) return gpu.memory_used_bytes.reason();
  if (!gpu.processes) return gpu.processes.reason();
  std::uint64_t left = *gpu.memory_used_bytes;
  for (const Process& process : *gpu.processes) {
    // A process of unknown size could explain any part of the rest.
    if (!process.memory_bytes) return process.memory_bytes.reason();
    left -= std::min(left, *process.memory_bytes);
  }
  return left;
}

template <class T>
Reading<T> own_share(const Gpu& gpu, std::uint32_t own_pid, Reading<T> Process::* field) {
  if (!gpu.processes) return gpu.processes.reason();
  T share = 0;
  bool listed = false;
  bool could_be_hidden = false;
  for (const Process& process : *gpu.processes) {
    could_be_hidden = could_be_hidden || process.foreign_pid;
    if (process.pid != own_pid || process.foreign_pid) continue;
    if (!(process.*field)) return (process.*field).reason();
    share += *(process.*field);
    listed = true;
  }
  return listed || !could_be_hidden ? Reading<T>(share) : Reason::foreign_pid;
}

Reading<std::uint64_t> own_budget(const Gpu& gpu) {
  if (!gpu.own_memory_bytes) return gpu.own_memory_bytes.reason();
  if (!gpu.memory_free_bytes) return gpu.memory_free_bytes.reason();
  return *gpu.own_memory_bytes + *gpu.memory_free_bytes;
}

}  // namespace

MetricSet with_prerequisites(const MetricSet& wanted) {
  MetricSet needed = wanted;
  const auto imply = [&](Metric metric, const MetricSet& prerequisites) {
    if (needed.contains(metric)) needed |= prerequisites;
  };
  imply(Metric::own_memory_budget_bytes, {Metric::own_memory_bytes, Metric::memory_free_bytes});
  imply(Metric::own_memory_bytes, {Metric::processes});
  imply(Metric::own_busy_percent, {Metric::process_busy});
  imply(Metric::unattributed_memory_bytes, {Metric::processes, Metric::memory_used_bytes});
  imply(Metric::process_busy, {Metric::processes});
  imply(Metric::process_command, {Metric::processes});
  return needed;
}

MetricSet without_derived(MetricSet needed) {
  return needed.remove(Metric::unattributed_memory_bytes)
      .remove(Metric::own_memory_bytes)
      .remove(Metric::own_memory_budget_bytes)
      .remove(Metric::own_busy_percent);
}

void derive_from_processes(Gpu& gpu, const MetricSet& needed, std::uint32_t own_pid) {
  const auto derive = [&](Metric metric, auto& reading, auto work_out) {
    if (needed.contains(metric) && !reading.requested()) reading = work_out();
  };
  derive(Metric::unattributed_memory_bytes, gpu.unattributed_memory_bytes, [&] { return unattributed_memory(gpu); });
  derive(Metric::own_memory_bytes, gpu.own_memory_bytes,
         [&] { return own_share(gpu, own_pid, &Process::memory_bytes); });
  derive(Metric::own_memory_budget_bytes, gpu.own_memory_budget_bytes, [&] { return own_budget(gpu); });
  derive(Metric::own_busy_percent, gpu.own_busy_percent,
         [&] { return own_share(gpu, own_pid, &Process::busy_percent); });
}

}  // namespace gpuscope
