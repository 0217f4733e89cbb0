#include "summary/own_share.hpp"

#include "platform/files.hpp"
#include "platform/processes.hpp"
#include "summary/tallies.hpp"

namespace gpuscope::recording {

OwnShare::OwnShare(std::uint32_t root_pid) : root_pid_(root_pid), system_root_(platform::system_root()) {}

void OwnShare::add(const Snapshot& snapshot) {
  Owners owners;
  for (const Gpu& gpu : snapshot.gpus) {
    Share& share = shares_[gpu.id];
    // A recording's pids are those of another machine or another day.
    const Reason why_none = snapshot.replay ? Reason::foreign_pid : gpu.processes.reason();
    if (why_none == Reason::none) {
      add_processes(*gpu.processes, share, owners);
    } else {
      keep_peak(share.peak_bytes, {why_none});
      keep_peak(share.others, {why_none});
    }
  }
  owners_ = std::move(owners);
  started_ = true;
}

void OwnShare::add_processes(const std::vector<Process>& processes, Share& share, Owners& owners) const {
  std::uint64_t own_bytes = 0;
  std::uint64_t others = 0;
  for (const Process& process : processes) {
    if (process.foreign_pid) {
      share.doubt = Reason::foreign_pid;
      if (!started_) share.foreign_at_start.insert(process.pid);
      others += share.foreign_at_start.count(process.pid);
      continue;
    }
    const std::optional<Owner> owner = owner_of(process.pid);
    if (!owner) continue;
    owners[process.pid] = *owner;
    if (!owner->own) {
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

std::optional<OwnShare::Owner> OwnShare::owner_of(std::uint32_t pid) const {
  const Reading<platform::ProcessStatus> status = platform::process_status(system_root_, pid);
  // Keep the earlier answer: once a parent has ended, the chain of parents no longer leads to the root.
  const auto known = owners_.find(pid);
  if (known != owners_.end() && (!status || status->start_time == known->second.start_time)) return known->second;
  const std::optional<bool> own = platform::descends_from(system_root_, pid, root_pid_);
  if (!own) return std::nullopt;
  return Owner{status ? status->start_time : 0, *own};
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
