#pragma once

#include <gpuscope/snapshot.hpp>

// Walks the rows of metrics.def. A visitor takes any Reading<T>, const where the readings are.
namespace gpuscope {

/// Calls visit(metric, reading...) for each row, with that row's reading in each of `gpus`.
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
#include <string>
#include <string_view>
#undef GPUSCOPE_METRIC
    default: break;
  }
}

/// Why a metric of any type has no value, or `none`.
Reason reason_of(const Gpu& gpu, Metric metric);
/// Gives `reason` to every wanted metric that has neither a value nor a reason yet.
void mark_unread(Gpu& gpu, const MetricSet& wanted, Reason reason);
/// Forgets every metric that is not wanted.
void drop_unwanted(Gpu& gpu, const MetricSet& wanted);

/// Its message is `cause`, then `remedy`.
Problem problem_with_remedy(std::string_view source, std::string code, const std::string& cause, std::string remedy);
/// The message without the remedy.
std::string cause_of(const Problem& problem);

}  // namespace gpuscope
