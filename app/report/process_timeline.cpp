#include "report/process_timeline.hpp"

#include <algorithm>

#include "snapshot/cadence.hpp"
#include "summary/tallies.hpp"

namespace gpuscope::app::report {
namespace {

void extend_span(ProcessSpan& span, const Process& process, double time) {
  span.first = std::min(span.first, time);
  span.last = std::max(span.last, time);
  if (!span.name) span.name = process.name;
  if (!span.user) span.user = process.user;
  if (!span.command) span.command = process.command;
  recording::keep_peak(span.peak_memory_bytes, process.memory_bytes);
}

bool is_reused_pid(const ProcessSpan& span, const Process& process) {
  return span.name && process.name && *span.name != *process.name;
}

}  // namespace

void ProcessFollower::add(const Snapshot& snapshot) {
  const double time = recording::epoch_seconds(snapshot.time);
  for (const Gpu& gpu : snapshot.gpus) {
    if (!gpu.processes) continue;
    auto& [key, before] = *present_.try_emplace(recording::gpu_key(snapshot, gpu)).first;
    Present now;
    for (const Process& process : *gpu.processes) {
      const auto known = before.find(process.pid);
      if (known != before.end() && !is_reused_pid(known->second, process)) now.insert(before.extract(known));
      const auto [entry, is_new] = now.try_emplace(process.pid);
      if (is_new) {
        entry->second = {.gpu_key = key,
                         .host = snapshot.host,
                         .gpu_id = gpu.id,
                         .gpu_index = gpu.index,
                         .pid = process.pid,
                         .first = time,
                         .last = time};
      }
      extend_span(entry->second, process, time);
    }
    for (auto& [pid, span] : before) sink_(std::move(span));
    before = std::move(now);
  }
}

void ProcessFollower::finish() {
  for (auto& [key, spans] : present_) {
    for (auto& [pid, span] : spans) sink_(std::move(span));
  }
  present_.clear();
}

void LargestProcesses::add(ProcessSpan span) {
  ++count_;
  const double size = (1 + static_cast<double>(span.peak_memory_bytes.value_or(0))) * (1 + span.last - span.first);
  kept_.emplace(size, std::move(span));
  if (kept_.size() > most_kept) kept_.erase(std::prev(kept_.end()));
}

std::vector<ProcessSpan> LargestProcesses::kept() const {
  std::vector<ProcessSpan> spans;
  spans.reserve(kept_.size());
  for (const auto& [size, span] : kept_) spans.push_back(span);
  return spans;
}

}  // namespace gpuscope::app::report
