#include "summary/summary_json.hpp"

#include "snapshot/readings_object.hpp"
#include "snapshot/snapshot_fields.hpp"
#include "snapshot/snapshot_json.hpp"
#include "support/timestamps.hpp"
#include "support/unicode.hpp"

namespace gpuscope::recording {
namespace {

/// Calls `visit(key, reading)` for the readings that every summary of a GPU has.
template <class MaybeConstGpuSummary, class Visit>
void for_each_figure(MaybeConstGpuSummary& gpu, Visit visit) {
  visit("mean_busy_percent", gpu.mean_busy_percent);
  visit("peak_busy_percent", gpu.peak_busy_percent);
  visit("mean_sm_active_percent", gpu.mean_sm_active_percent);
  visit("peak_sm_active_percent", gpu.peak_sm_active_percent);
  visit("mean_tensor_active_percent", gpu.mean_tensor_active_percent);
  visit("mean_dram_active_percent", gpu.mean_dram_active_percent);
  visit("start_memory_bytes", gpu.start_memory_bytes);
  visit("peak_memory_bytes", gpu.peak_memory_bytes);
  visit("memory_total_bytes", gpu.memory_total_bytes);
  visit("mean_power_watts", gpu.mean_power_watts);
  visit("peak_power_watts", gpu.peak_power_watts);
  visit("peak_temperature_celsius", gpu.peak_temperature_celsius);
  visit("energy_joules", gpu.energy_joules);
  visit("throttled_seconds", gpu.throttled_seconds);
  visit("peak_tensor_active_percent", gpu.peak_tensor_active_percent);
  visit("peak_dram_active_percent", gpu.peak_dram_active_percent);
  visit("mean_sm_occupancy_percent", gpu.mean_sm_occupancy_percent);
  visit("peak_sm_occupancy_percent", gpu.peak_sm_occupancy_percent);
  visit("mean_fp32_active_percent", gpu.mean_fp32_active_percent);
  visit("in_use_seconds", gpu.in_use_seconds);
  visit("in_use_busy_percent", gpu.in_use_busy_percent);
  visit("in_use_sm_active_percent", gpu.in_use_sm_active_percent);
  visit("in_use_sm_occupancy_percent", gpu.in_use_sm_occupancy_percent);
  visit("in_use_tensor_active_percent", gpu.in_use_tensor_active_percent);
  visit("in_use_fp32_active_percent", gpu.in_use_fp32_active_percent);
  visit("in_use_dram_active_percent", gpu.in_use_dram_active_percent);
}

template <class T>
void read_figure(const Json& object, std::string_view key, Reading<T>& reading) {
  const std::string reason = text_of(object["unavailable"][key]);
  if (!object.contains(key) || reason == to_string(Reason::not_requested)) return;
  reading = reason_named(reason);
  if constexpr (std::is_integral_v<T>) {
    if (const auto whole = object[key].as_unsigned()) reading = *whole;
  } else {
    if (const auto number = object[key].as_number()) reading = *number;
  }
}

Json finding_json(const Finding& finding) {
  return Json::object({{"code", finding.code},
                       {"kernel", text_or_null(finding.kernel)},
                       {"message", finding.message},
                       {"remedy", finding.remedy},
                       {"seconds_at_stake", finding.seconds_at_stake},
                       {"can_end_job", finding.can_end_job}});
}

GpuSummary gpu_summary_from_json(const Json& object) {
  GpuSummary gpu{.index = static_cast<int>(object["index"].as_unsigned().value_or(0)),
                 .id = text_of(object["id"]),
                 .name = text_of(object["name"]),
                 .host = text_of(object["host"]),
                 .state = value_named<State>(text_of(object["state"])),
                 .samples = object["samples"].as_unsigned().value_or(0),
                 .covered_seconds = object["covered_seconds"].as_number().value_or(0),
                 .gaps = object["gaps"].as_unsigned().value_or(0),
                 .energy_is_estimate = object["energy_is_estimate"].as_bool().value_or(false),
                 .finding = text_of(object["finding"]),
                 .finding_code = text_of(object["finding_code"]),
                 .vendor = text_of(object["vendor"])};
  for_each_figure(gpu, [&](std::string_view key, auto& reading) { read_figure(object, key, reading); });
  read_figure(object, "own_peak_memory_bytes", gpu.own_peak_memory_bytes);
  read_figure(object, "other_processes", gpu.other_processes);
  read_figure(object, "lone_samples", gpu.lone_samples);
  for (const Json& name : object["throttle_reasons"].items())
    gpu.throttle_reasons.bits |= throttle_bit_named(text_of(name));
  for (const Json& finding : object["findings"].items()) {
    gpu.findings.push_back({text_of(finding["code"]), text_of(finding["message"]), text_of(finding["remedy"]),
                            text_of(finding["kernel"]), finding["seconds_at_stake"].as_number(),
                            finding["can_end_job"].as_bool().value_or(false)});
  }
  return gpu;
}

}  // namespace

Json to_json(const GpuSummary& gpu) {
  ReadingsObject object(Json::object({{"index", gpu.index},
                                      {"id", gpu.id},
                                      {"name", gpu.name},
                                      {"vendor", gpu.vendor},
                                      {"host", gpu.host},
                                      {"state", to_string(gpu.state)},
                                      {"samples", gpu.samples},
                                      {"covered_seconds", json_value(gpu.covered_seconds)},
                                      {"gaps", gpu.gaps}}));
  for_each_figure(gpu, [&](std::string_view key, const auto& reading) { object.put_always(key, reading); });
  object.put_reading("own_peak_memory_bytes", gpu.own_peak_memory_bytes);
  object.put_reading("other_processes", gpu.other_processes);
  object.put("energy_is_estimate", gpu.energy_is_estimate);
  object.put("throttle_reasons", gpu.throttle_reasons.names());
  object.put("finding", gpu.finding);
  object.put("finding_code", gpu.finding_code);
  object.put("findings", json_list(gpu.findings, finding_json));
  object.put_reading("lone_samples", gpu.lone_samples);
  return object.finish(true);
}

Json to_json(const Summary& summary) {
  ReadingsObject object(Json::object({{"schema", schema_version},
                                      {"samples", summary.samples},
                                      {"start", format_timestamp(summary.start)},
                                      {"end", format_timestamp(summary.end)},
                                      {"wall_seconds", rounded_json(summary.wall_seconds, 1e6)},
                                      {"replay", summary.replay}}));
  object.put_always("interval_seconds", summary.interval_seconds);
  object.put_reading("cpu_seconds", summary.cpu_seconds);
  object.put("gpus", json_list(summary.gpus, [](const GpuSummary& gpu) { return to_json(gpu); }));
  object.put("problems", to_json(summary.problems));
  return object.finish(true);
}

Summary summary_from_json(const Json& document) {
  const auto start = parse_timestamp(text_of(document["start"]));
  const auto end = parse_timestamp(text_of(document["end"]));
  const std::optional<double> wall_seconds = document["wall_seconds"].as_number();
  if (!start || !end || !wall_seconds)
    throw std::invalid_argument(R"(not a summary: it needs "start", "end" and "wall_seconds")");
  Summary summary{.samples = document["samples"].as_unsigned().value_or(0),
                  .start = *start,
                  .end = *end,
                  .wall_seconds = *wall_seconds,
                  .replay = document["replay"].as_bool().value_or(false)};
  read_figure(document, "interval_seconds", summary.interval_seconds);
  read_figure(document, "cpu_seconds", summary.cpu_seconds);
  for (const Json& gpu : document["gpus"].items()) summary.gpus.push_back(gpu_summary_from_json(gpu));
  for (const Json& object : document["problems"].items()) {
    Problem& problem = summary.problems.emplace_back();
    for (const std::string& key : object.keys()) set_field(problem, key, object[key].as_string().value_or(""));
  }
  return summary;
}

}  // namespace gpuscope::recording
