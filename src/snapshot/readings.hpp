#pragma once

#include <cstdint>
#include <gpuscope/snapshot.hpp>
#include <string>
#include <string_view>
#include <vector>

// What sources and monitors do to the parts of a snapshot. A visitor takes any Reading<T>, const or not.
namespace gpuscope {

/// Calls visit(metric, reading...) for each row of metrics.def, with that row's reading in each of `gpus`.
template <class Visitor, class... Gpus>
void for_each_reading(Visitor&& visit, Gpus&... gpus) {
#define GPUSCOPE_METRIC(type, key, ...) visit(Metric::key, gpus.key...);
#include <gpuscope/metrics.def>
#undef GPUSCOPE_METRIC
}

/// Calls visit(reading) for one row. Lists have no row, and are not visited.
template <class AnyReadings, class Visitor>
void visit_reading(AnyReadings& readings, Metric metric, Visitor&& visit) {
  switch (metric) {
#define GPUSCOPE_METRIC(type, key, ...) \
  case Metric::key: visit(readings.key); break;
#include <gpuscope/metrics.def>
#undef GPUSCOPE_METRIC
    default: break;
  }
}

/// Unknown if either is.
template <class T>
Reading<T> sum_of(const Reading<T>& left, const Reading<T>& right) {
  if (!left || !right) return left ? right : left;
  return *left + *right;
}

/// Why a metric of any type has no value, or `none`.
Reason reason_of(const Gpu& gpu, Metric metric);
/// Gives `reason` to every wanted metric that has neither a value nor a reason yet.
void mark_unread(Gpu& gpu, const MetricSet& wanted, Reason reason);
/// Forgets every metric that is not wanted.
void drop_unwanted(Gpu& gpu, const MetricSet& wanted);
/// Whether any of these metrics needs the process list.
bool wants_processes(const MetricSet& wanted);

/// Its message is `cause`, then `remedy`.
Problem problem_with_remedy(std::string_view source, std::string code, const std::string& cause, std::string remedy);
/// The message without the remedy.
std::string cause_of(const Problem& problem);

/// What an object answers in a forked child. `gpus` are those that it knew, where it can tell without a lock.
Snapshot forked_snapshot(const std::vector<Gpu>& gpus, const MetricSet& wanted);

/// Adds what a later source knows of the same GPU. The earlier value stays, unless the metric is `preferred`.
void merge_gpu(Gpu& gpu, Gpu later, const MetricSet& preferred);

/// `wanted`, and what it takes to work it out.
MetricSet with_prerequisites(const MetricSet& wanted);
/// `needed`, less the figures that derive_from_processes() works out.
MetricSet without_derived(MetricSet needed);
/// Works out from the process list the unattributed and own figures that no source gave.
void derive_from_processes(Gpu& gpu, const MetricSet& needed, std::uint32_t own_pid);

/// What a Sampler reads unless it is told otherwise.
inline MetricSet frame_loop_metrics() {
  return {Metric::busy_percent,      Metric::memory_total_bytes, Metric::memory_used_bytes,
          Metric::memory_free_bytes, Metric::own_memory_bytes,   Metric::own_memory_budget_bytes};
}

}  // namespace gpuscope
