#include "top/sample_reader.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cli/monitoring.hpp"
#include "top/panels.hpp"

namespace gpuscope::app::top {

bool ProcessBusyCache::due(std::chrono::steady_clock::time_point now) const {
  // Just under 2, 5 and 15 s, so that a tick's jitter does not add another tick.
  const std::chrono::milliseconds patience{outdated_ ? 1900 : settled_ ? 14900 : 4900};
  return any_process_ && (!read_at_ || now - *read_at_ >= patience);
}

void ProcessBusyCache::apply(Snapshot& snapshot, bool was_read, std::chrono::steady_clock::time_point now) {
  if (was_read) {
    by_gpu_.clear();
    read_at_ = now;
  }
  any_process_ = outdated_ = false;
  settled_ = true;
  for (Gpu& gpu : snapshot.gpus) {
    if (!gpu.processes) continue;
    Shares& shares = by_gpu_[gpu.id];
    const bool working = gpu.busy_percent.value_or(0) > 0;
    if (working != std::exchange(shares.working, working)) shares.by_pid.clear();
    if (was_read) shares.busy_when_read = gpu.busy_percent ? std::optional(*gpu.busy_percent) : std::nullopt;
    const bool as_busy =
        gpu.busy_percent && shares.busy_when_read && std::abs(*gpu.busy_percent - *shares.busy_when_read) <= 2;
    settled_ &= gpu.processes->empty() || (gpu.processes->size() == 1 && as_busy);
    for (Process& process : *gpu.processes) {
      if (was_read) shares.by_pid[process.pid] = process.busy_percent;
      const auto known = shares.by_pid.find(process.pid);
      process.busy_percent = known != shares.by_pid.end() ? known->second : Reason::needs_window;
      outdated_ |= process.busy_percent.reason() == Reason::needs_window;
      any_process_ = true;
    }
  }
}

SampleReader::SampleReader(Options options)
    : replays_(options.demo || !options.replay_file.empty()), system_(open_leaked_system(std::move(options))) {}

MetricSet SampleReader::metrics() {
  return MetricSet::defaults() |
         MetricSet{Metric::sm_active_percent, Metric::memory_busy_percent, Metric::core_clock_mhz,
                   Metric::throttle_reasons,  Metric::xid_errors,          Metric::last_xid,
                   Metric::instances,         Metric::process_command,     Metric::unattributed_memory_bytes};
}

Sample SampleReader::read(bool with_facts) {
  Sample sample;
  if (replays_) {
    sample.snapshot = system_.sample(metrics().add(Metric::process_busy) | fact_metrics());
    sample.last = system_.finished();
    return sample;
  }
  const auto now = std::chrono::steady_clock::now();
  const bool with_process_busy = process_busy_.due(now);
  MetricSet wanted = with_facts ? metrics() | fact_metrics() : metrics();
  if (with_process_busy) wanted.add(Metric::process_busy);
  sample.began_at = terminal::process_clock();
  sample.snapshot = system_.sample(wanted);
  process_busy_.apply(sample.snapshot, with_process_busy, now);
  read_host(sample);
  return sample;
}

void SampleReader::read_host(Sample& sample) {
  const std::optional<terminal::CpuTimes> before = std::exchange(cpu_times_, terminal::host_cpu_times());
  if (before && cpu_times_ && cpu_times_->total > before->total) {
    const double busy = static_cast<double>(cpu_times_->busy) - static_cast<double>(before->busy);
    cpu_percent_ = std::clamp(100 * busy / static_cast<double>(cpu_times_->total - before->total), 0.0, 100.0);
  }
  // The counters do not move between the kernel's ticks, so the last percentage is kept.
  sample.host_cpu_percent = cpu_times_ ? cpu_percent_ : std::nullopt;
  sample.host_memory = terminal::host_memory();
}

}  // namespace gpuscope::app::top
