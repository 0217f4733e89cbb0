#include "snapshot/readings.hpp"

#include <type_traits>

namespace gpuscope {
namespace {

template <class T>
Reading<double> as_number(const Reading<T>& reading) {
  if (!reading) return reading.reason();
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(*reading);
  } else if constexpr (std::is_same_v<T, ThrottleReasons>) {
    return static_cast<double>(reading->bits);
  } else if constexpr (std::is_same_v<T, std::string>) {
    return Reason::not_supported;
  } else {
    return static_cast<double>(reading->size());
  }
}

}  // namespace

Reading<double> number_of(const Gpu& gpu, Metric metric) {
  Reading<double> number = metric == Metric::instances ? as_number(gpu.instances) : as_number(gpu.processes);
  visit_reading(gpu, describe(metric).metric, [&](const auto& reading) { number = as_number(reading); });
  return number;
}

Reason reason_of(const Gpu& gpu, Metric metric) {
  Reason reason = metric == Metric::instances ? gpu.instances.reason() : gpu.processes.reason();
  visit_reading(gpu, metric, [&](const auto& reading) { reason = reading.reason(); });
  return reason;
}

bool wants_processes(const MetricSet& wanted) {
  return wanted.intersects({Metric::processes, Metric::process_busy, Metric::process_command});
}

void mark_unread(Gpu& gpu, const MetricSet& wanted, Reason reason) {
  const auto mark = [&](Metric metric, auto& reading) {
    if (!reading.requested() && wanted.contains(metric)) reading = reason;
  };
  for_each_reading(mark, gpu);
  mark(Metric::instances, gpu.instances);
  if (!gpu.processes.requested() && wants_processes(wanted)) gpu.processes = reason;
  if (!gpu.processes) return;
  for (Process& process : *gpu.processes) mark(Metric::process_busy, process.busy_percent);
}

void drop_unwanted(Gpu& gpu, const MetricSet& wanted) {
  const auto drop = [&](Metric metric, auto& reading) {
    if (!reading.requested() || wanted.contains(metric)) return;
    reading = Reason::not_requested;
    gpu.lower_bounds.remove(metric);
  };
  for_each_reading(drop, gpu);
  drop(Metric::instances, gpu.instances);
  if (!wants_processes(wanted)) drop(Metric::processes, gpu.processes);
  if (gpu.instances) {
    for (Instance& instance : *gpu.instances) drop(Metric::sm_active_percent, instance.sm_active_percent);
  }
  if (!gpu.processes) return;
  for (Process& process : *gpu.processes) {
    drop(Metric::process_busy, process.busy_percent);
    drop(Metric::process_command, process.command);
    drop(Metric::process_command, process.program);
  }
}

Problem problem_with_remedy(std::string_view source, std::string code, const std::string& cause, std::string remedy) {
  return {std::string(source), std::move(code), cause + ' ' + remedy, std::move(remedy)};
}

std::string cause_of(const Problem& problem) {
  const std::string ending = ' ' + problem.remedy;
  return problem.message.substr(0, problem.message.size() - (problem.message.ends_with(ending) ? ending.size() : 0));
}

Snapshot forked_snapshot(const std::vector<Gpu>& gpus, const MetricSet& wanted) {
  Snapshot snapshot;
  snapshot.time = std::chrono::system_clock::now();
  snapshot.gpus = gpus;
  for (Gpu& gpu : snapshot.gpus) {
    gpu.state = State::unknown;
    drop_unwanted(gpu, {});
    mark_unread(gpu, wanted, Reason::forked);
  }
  snapshot.problems.push_back(problem_with_remedy("gpuscope", "forked", "This object was inherited through fork().",
                                                  "Make a new one in the child."));
  return snapshot;
}

}  // namespace gpuscope
