#include "summary/summary_json.hpp"

#include <cmath>

#include "snapshot/readings_object.hpp"
#include "snapshot/snapshot_json.hpp"
#include "support/timestamps.hpp"

namespace gpuscope::recording {

Json to_json(const GpuSummary& gpu) {
  ReadingsObject object(Json::object({{"index", gpu.index},
                                      {"id", gpu.id},
                                      {"name", gpu.name},
                                      {"host", gpu.host},
                                      {"state", to_string(gpu.state)},
                                      {"samples", gpu.samples},
                                      {"covered_seconds", json_value(gpu.covered_seconds)},
                                      {"gaps", gpu.gaps}}));
  object.put_always("mean_busy_percent", gpu.mean_busy_percent);
  object.put_always("peak_busy_percent", gpu.peak_busy_percent);
  object.put_always("mean_sm_active_percent", gpu.mean_sm_active_percent);
  object.put_always("peak_sm_active_percent", gpu.peak_sm_active_percent);
  object.put_always("mean_tensor_active_percent", gpu.mean_tensor_active_percent);
  object.put_always("mean_dram_active_percent", gpu.mean_dram_active_percent);
  object.put_always("start_memory_bytes", gpu.start_memory_bytes);
  object.put_always("peak_memory_bytes", gpu.peak_memory_bytes);
  object.put_always("memory_total_bytes", gpu.memory_total_bytes);
  object.put_reading("own_peak_memory_bytes", gpu.own_peak_memory_bytes);
  object.put_reading("other_processes", gpu.other_processes);
  object.put_always("mean_power_watts", gpu.mean_power_watts);
  object.put_always("peak_power_watts", gpu.peak_power_watts);
  object.put_always("peak_temperature_celsius", gpu.peak_temperature_celsius);
  object.put_always("energy_joules", gpu.energy_joules);
  object.put("energy_is_estimate", gpu.energy_is_estimate);
  object.put_always("throttled_seconds", gpu.throttled_seconds);
  object.put("throttle_reasons", gpu.throttle_reasons.names());
  object.put("finding", gpu.finding);
  object.put("finding_code", gpu.finding_code);
  return object.finish(true);
}

Json to_json(const Summary& summary) {
  ReadingsObject object(Json::object({{"schema", schema_version},
                                      {"samples", summary.samples},
                                      {"start", format_timestamp(summary.start)},
                                      {"end", format_timestamp(summary.end)},
                                      {"wall_seconds", std::round(summary.wall_seconds * 1e6) / 1e6},
                                      {"replay", summary.replay}}));
  object.put_always("interval_seconds", summary.interval_seconds);
  Json gpus = Json::array();
  for (const GpuSummary& gpu : summary.gpus) gpus.push(to_json(gpu));
  Json problems = Json::array();
  for (const Problem& problem : summary.problems) problems.push(to_json(problem));
  object.put("gpus", std::move(gpus));
  object.put("problems", std::move(problems));
  return object.finish(true);
}

}  // namespace gpuscope::recording
