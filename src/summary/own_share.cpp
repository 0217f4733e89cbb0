#include "summary/own_share.hpp"

#include "platform/files.hpp"
#include "platform/processes.hpp"
#include "summary/tallies.hpp"

namespace gpuscope::recording {

OwnShare::OwnShare(std::uint32_t root_pid) : root_pid_(root_pid), system_root_(platform::system_root()) {}

void OwnShare::add(const Snapshot& snapshot) {
  Verdicts verdicts;
  for (const Gpu& gpu : snapshot.gpus) {
    Share& share = shares_[gpu.id];
    // A recording's pids are those of another machine or another day.
    const Reason why_none = snapshot.replay ? Reason::foreign_pid : gpu.processes.reason();
    if (why_none == Reason::none) {
      add_processes(*gpu.processes, share, verdicts);
    } else {
      keep_peak(share.peak_bytes, {why_none});
      keep_peak(share.others, {why_none});
    }
  }
  verdicts_ = std::move(verdicts);
  started_ = true;
}

void OwnShare::add_processes(const std::vector<Process>& processes, Share& share, Verdicts& verdicts) const {
  std::uint64_t own_bytes = 0;
  std::uint64_t others = 0;
  for (const Process& process : processes) {
    if (process.foreign_pid) {
      share.doubt = Reason::foreign_pid;
      if (!started_) share.foreign_at_start.insert(process.pid);
      others += share.foreign_at_start.count(process.pid);
      continue;
    }
    const std::optional<Verdict> verdict = judge(process.pid);
    if (!verdict) continue;
    verdicts[process.pid] = *verdict;
    if (!verdict->own) {
      ++others;
    } else if (process.memory_bytes) {
      own_bytes += *process.memory_bytes;
      share.saw_own = true;
    } else {
      share.doubt = process.memory_bytes.reason();
    }
  }
  keep_peak(share.peak_bytes, {own_bytes});
  keep_peak(share.others, {others});
}

std::optional<OwnShare::Verdict> OwnShare::judge(std::uint32_t pid) const {
  if (pid == root_pid_) return Verdict{0, true};
  Reading<platform::ProcessStatus> status = platform::process_status(system_root_, pid);
  // A verdict outlasts the parents that it came from.
  const auto known = verdicts_.find(pid);
  if (known != verdicts_.end() && (!status || status->start_time == known->second.start_time)) return known->second;
  if (!status) return status.reason() == Reason::ended ? std::nullopt : std::optional(Verdict{});

  Verdict verdict{status->start_time, false};
  constexpr int most_generations = 256;
  for (int generation = 0; generation < most_generations && status->parent != 0; ++generation) {
    const Reading<platform::ProcessStatus> parent = platform::process_status(system_root_, status->parent);
    // Windows keeps the pid of a dead parent, which a younger process may have taken.
    if (parent && parent->start_time > status->start_time) break;
    verdict.own = status->parent == root_pid_;
    if (verdict.own || !parent) break;
    status = parent;
  }
  return verdict;
}

void OwnShare::complete(GpuSummary& gpu) const {
  const auto found = shares_.find(gpu.id);
  if (found == shares_.end()) return;
  const Share& share = found->second;
  gpu.own_peak_memory_bytes = share.peak_bytes;
  gpu.other_processes = share.others;
  if (share.saw_own || !share.peak_bytes) return;
  if (share.doubt != Reason::none) {
    gpu.own_peak_memory_bytes = share.doubt;
    return;
  }
  // In a container some drivers list no process at all, while memory is plainly being taken.
  constexpr std::uint64_t noticeable = std::uint64_t{64} << 20U;
  const bool grew = gpu.start_memory_bytes && gpu.peak_memory_bytes.value_or(0) > *gpu.start_memory_bytes + noticeable;
  if (grew && share.others.value_or(0) == 0 && !platform::in_host_pid_namespace(system_root_)) {
    gpu.own_peak_memory_bytes = Reason::foreign_pid;
  }
}

}  // namespace gpuscope::recording
