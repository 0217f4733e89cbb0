#include "sources/nvml/mig.hpp"

#include <algorithm>

#include "sources/nvml/plain_reads.hpp"

namespace gpuscope::nvml {
namespace {

Instance read_instance(Query& query, Handle handle, unsigned index) {
  const OnInstance scope(query, handle);
  Instance instance;
  instance.index = static_cast<int>(index);
  instance.uuid = query.text(query.api.nvmlDeviceGetUUID).value_or("");
  // Its name is its GPU's, then "MIG" and the profile.
  const std::string name = query.text(query.api.nvmlDeviceGetName).value_or("");
  if (const std::size_t marker = name.rfind("MIG "); marker != std::string::npos)
    instance.profile = name.substr(marker + 4);
  instance.gpu_instance_id = converted<std::uint64_t>(query.number(query.api.nvmlDeviceGetGpuInstanceId));
  instance.compute_instance_id = converted<std::uint64_t>(query.number(query.api.nvmlDeviceGetComputeInstanceId));
  if (query.wants(Metric::instances)) {
    const MemoryFigures memory = read_memory(query);
    instance.memory_total_bytes = memory.total;
    instance.memory_used_bytes = memory.used;
    instance.memory_free_bytes = memory.free;
  }
  return instance;
}

}  // namespace

Reading<std::vector<MigInstance>> MigInstances::read(Query& query) {
  constexpr unsigned most_slots = 256;
  const Reading<unsigned> slots = query.number(query.api.nvmlDeviceGetMaxMigDeviceCount);
  if (!slots) return slots.reason();
  std::vector<MigInstance> instances;
  for (unsigned index = 0; index < std::min(*slots, most_slots); ++index) {
    Handle handle = nullptr;
    const Status status = query.api.nvmlDeviceGetMigDeviceHandleByIndex(query.handle, index, &handle);
    // A container sees only the instances that it was given.
    if (status == not_found || status == no_permission) continue;
    if (status != success) return query.check(status);
    instances.push_back({handle, read_instance(query, handle, index)});
  }
  if (query.wants(Metric::instances) && query.wants(Metric::sm_active_percent)) read_activity(query, instances);
  return instances;
}

void MigInstances::read_activity(Query& query, std::vector<MigInstance>& instances) {
  std::map<unsigned, GpmCounters> in_use;
  for (auto& [handle, instance] : instances) {
    Readings readings;
    if (instance.gpu_instance_id) {
      const auto id = static_cast<unsigned>(*instance.gpu_instance_id);
      in_use.insert(counters_.extract(id));
      in_use.try_emplace(id, query.api, id).first->second.read(query, readings);
    }
    instance.sm_active_percent =
        readings.sm_active_percent.requested() ? readings.sm_active_percent : Reason::not_supported;
  }
  counters_ = std::move(in_use);
}

}  // namespace gpuscope::nvml
