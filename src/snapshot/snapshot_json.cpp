#include "snapshot/snapshot_json.hpp"

#include "snapshot/readings.hpp"
#include "snapshot/readings_object.hpp"
#include "support/timestamps.hpp"

namespace gpuscope::recording {
namespace {

Json recorded_process_json(const Process& process) {
  Json json = to_json(process);
  if (process.start_ticks != 0) json.set("start_ticks", process.start_ticks);
  return json;
}

Json gpu_json(const Gpu& gpu, bool recorded) {
  ReadingsObject object;
  object.put("index", gpu.index);
  object.put("id", gpu.id);
  object.put("vendor", gpu.vendor);
  object.put("name", gpu.name);
  object.put_reading("uuid", gpu.uuid);
  object.put_reading("pci_bus_id", gpu.pci_bus_id);
  if (gpu.luid) object.put_reading("luid", gpu.luid);
  if (gpu.pci_id) object.put_reading("pci_id", gpu.pci_id);
  if (gpu.pci_subsystem_id) object.put_reading("pci_subsystem_id", gpu.pci_subsystem_id);
  object.put_reading("driver_version", gpu.driver_version);
  object.put("state", to_string(gpu.state));
  object.put("memory_kind", to_string(gpu.memory_kind));
  for_each_reading([&](Metric metric, const auto& reading) { object.put_reading(describe(metric).key, reading); }, gpu);
  if (recorded && gpu.processes) {
    object.put("processes", json_list(*gpu.processes, recorded_process_json));
  } else {
    object.put_reading("processes", gpu.processes);
  }
  object.put_reading("instances", gpu.instances);
  if (!gpu.lower_bounds.empty()) {
    Json keys = Json::array();
    for (const MetricInfo& info : all_metrics()) {
      if (gpu.lower_bounds.contains(info.metric)) keys.push(info.key);
    }
    object.put("lower_bounds", std::move(keys));
  }
  return object.finish(true);
}

Json snapshot_json(const Snapshot& snapshot, bool recorded) {
  Json document = Json::object({{"schema", schema_version},
                                {"time", format_timestamp(snapshot.time)},
                                {"host", snapshot.host},
                                {"replay", snapshot.replay}});
  if (!snapshot.run_id.empty()) {
    document.set("run_id", snapshot.run_id);
    document.set("monotonic_seconds", rounded_json(snapshot.monotonic_seconds, 1e6));
  }
  document.set("gpus", json_list(snapshot.gpus, [&](const Gpu& gpu) { return gpu_json(gpu, recorded); }));
  document.set("problems", to_json(snapshot.problems));
  return document;
}

}  // namespace

Json json_value(double value) { return rounded_json(value, 1000); }
Json json_value(ThrottleReasons reasons) { return reasons.names(); }
Json json_value(const Process& process) { return to_json(process); }

Json json_value(const Instance& instance) {
  ReadingsObject object;
  object.put("index", instance.index);
  object.put("uuid", instance.uuid);
  object.put("profile", instance.profile);
  object.put_reading("gpu_instance_id", instance.gpu_instance_id);
  object.put_reading("compute_instance_id", instance.compute_instance_id);
  object.put_reading("memory_total_bytes", instance.memory_total_bytes);
  object.put_reading("memory_used_bytes", instance.memory_used_bytes);
  object.put_reading("memory_free_bytes", instance.memory_free_bytes);
  object.put_reading("sm_active_percent", instance.sm_active_percent);
  return object.finish();
}

Json to_json(const Process& process) {
  ReadingsObject object;
  object.put("pid", process.pid);
  if (process.foreign_pid) object.put("foreign_pid", true);
  object.put_reading("name", process.name);
  object.put_reading("user", process.user);
  object.put_reading("command", process.command);
  object.put_reading("program", process.program);
  if (process.compute) object.put("compute", true);
  if (process.graphics) object.put("graphics", true);
  object.put_unless_empty("container_id", process.container_id);
  object.put_unless_empty("slurm_job", process.slurm_job);
  object.put_unless_empty("pod", process.pod);
  object.put_unless_empty("pod_namespace", process.pod_namespace);
  object.put_unless_empty("instance_uuid", process.instance_uuid);
  object.put_reading("memory_bytes", process.memory_bytes);
  object.put_reading("busy_percent", process.busy_percent);
  return object.finish();
}

Json to_json(const Problem& problem) {
  ReadingsObject object(
      Json::object({{"source", problem.source}, {"code", problem.code}, {"message", problem.message}}));
  object.put_unless_empty("remedy", problem.remedy);
  object.put_unless_empty("library_version", problem.library_version);
  return object.finish();
}

Json to_json(const std::vector<Problem>& problems) {
  return json_list(problems, [](const Problem& problem) { return to_json(problem); });
}

Json to_json(const Snapshot& snapshot) { return snapshot_json(snapshot, false); }
Json to_recorded_json(const Snapshot& snapshot) { return snapshot_json(snapshot, true); }

}  // namespace gpuscope::recording
