#include "sources/drm/client_usage.hpp"

#include <algorithm>
#include <set>

#include "platform/files.hpp"
#include "snapshot/readings.hpp"

namespace gpuscope::sources::drm {
namespace {

bool has_node(const std::vector<std::string>& nodes, const std::string& node) {
  return std::find(nodes.begin(), nodes.end(), node) != nodes.end();
}

std::optional<Client> client_of(const Card& card, const Descriptor& descriptor, std::string_view fdinfo,
                                const DescriptorScanner& scanner) {
  const bool on_our_node = has_node(card.nodes, descriptor.node);
  std::optional<Client> client = parse_fdinfo(fdinfo);
  // Either the driver keeps no statistics, or the number now belongs to another file.
  if (!client) return on_our_node && scanner.still_open(descriptor) ? std::optional(Client{}) : std::nullopt;
  const bool ours = client->pci_address.empty() ? on_our_node || client->driver == card.driver
                                                : client->pci_address == card.pci_address;
  return ours ? client : std::nullopt;
}

void note_kind_of_work(const Client& client, Process& process) {
  for (const EngineCounter& engine : client.engines) {
    const bool computes = engine.name == "compute" || engine.name == "ccs" || engine.name == "csd";
    if (engine.busy > 0) (computes ? process.compute : process.graphics) = true;
  }
}

bool has_engines(const Client& client) { return !client.engines.empty(); }

}  // namespace

Clients read_clients(const Card& card, DescriptorScanner& scanner, Time now) {
  Descriptors descriptors = scanner.scan(now);
  std::stable_partition(descriptors.open.begin(), descriptors.open.end(),
                        [](const Descriptor& descriptor) { return !descriptor.held_for_others; });
  Clients clients{{}, descriptors.complete};
  std::set<std::uint64_t> ids;
  for (const Descriptor& descriptor : descriptors.open) {
    // Another card's fdinfo is not even opened: that card may be asleep.
    if (has_node(card.other_nodes, descriptor.node)) continue;
    const Reading<std::string> fdinfo = platform::read_small_file(scanner.fdinfo_path(descriptor));
    if (fdinfo.reason() == Reason::no_permission) clients.complete = false;
    std::optional<Client> client = fdinfo ? client_of(card, descriptor, *fdinfo, scanner) : std::nullopt;
    if (!client || (client->id && !ids.insert(*client->id).second)) continue;
    client->pid = descriptor.pid;
    clients.all.push_back(*std::move(client));
  }
  return clients;
}

bool ClientUsage::needed_for(const MetricSet& wanted) const {
  return wanted.intersects({Metric::processes, Metric::process_busy, Metric::process_command, Metric::encoder_percent,
                            Metric::decoder_percent}) ||
         (wanted.contains(Metric::busy_percent) && !traits_.reports_busy) ||
         (wanted.contains(Metric::memory_used_bytes) && traits_.lives_in_system_memory);
}

bool ClientUsage::read(const Clients& clients, Time now, Gpu& gpu) {
  counts_time_ = counts_time_ || std::any_of(clients.all.begin(), clients.all.end(), has_engines);
  const std::optional<Loads> loads = meter_.measure(clients.all, now);
  gpu.processes = processes_of(clients, loads);
  if (!clients.complete) gpu.lower_bounds.add(Metric::processes);
  fill_loads(clients, loads, gpu);

  if (traits_.lives_in_system_memory) {
    gpu.memory_used_bytes = clients.all_hidden() ? Reason::no_permission : Reading(std::uint64_t{0});
    for (const Process& process : *gpu.processes) {
      gpu.memory_used_bytes = sum_of(gpu.memory_used_bytes, process.memory_bytes);
    }
    if (gpu.memory_used_bytes && !clients.complete) gpu.lower_bounds.add(Metric::memory_used_bytes);
  }
  // With unified memory, the used figure is either this same sum or covers another pool, so no remainder is known.
  if (traits_.memory_kind == MemoryKind::unified) gpu.unattributed_memory_bytes = Reason::not_supported;
  return loads && loads->device.busiest().value_or(0) > 0;
}

Reading<std::uint64_t> ClientUsage::memory_of(const Client& client) const {
  if (traits_.memory_kind == MemoryKind::dedicated) {
    return client.device_bytes ? Reading(*client.device_bytes) : Reason::not_supported;
  }
  if (!client.system_bytes) return Reason::not_supported;
  return *client.system_bytes + client.device_bytes.value_or(0);
}

std::vector<Process> ClientUsage::processes_of(const Clients& clients, const std::optional<Loads>& loads) const {
  std::map<std::uint32_t, Process> by_pid;
  for (const Client& client : clients.all) {
    const auto [entry, is_new] = by_pid.try_emplace(client.pid);
    Process& process = entry->second;
    process.memory_bytes = is_new ? memory_of(client) : sum_of(process.memory_bytes, memory_of(client));
    note_kind_of_work(client, process);
    if (has_engines(client) || (counts_time_ && traits_.omits_unused_engines)) {
      const bool measured = loads && loads->processes.contains(client.pid);
      process.busy_percent = measured ? loads->processes.at(client.pid).busiest() : Reason::needs_window;
    }
  }
  std::vector<Process> processes;
  for (auto& [pid, process] : by_pid) {
    process.pid = pid;
    process.graphics = process.graphics || !process.compute;
    processes.push_back(std::move(process));
  }
  return processes;
}

void ClientUsage::fill_loads(const Clients& clients, const std::optional<Loads>& loads, Gpu& gpu) const {
  // An old kernel, or one with profiling off, lists clients without their time.
  const bool untimed = !traits_.omits_unused_engines && !clients.all.empty() &&
                       std::none_of(clients.all.begin(), clients.all.end(), has_engines);
  const auto fill = [&](Metric metric, Reading<double>& reading, auto percent_of) {
    if (untimed || !counts_time_) {
      reading = Reason::not_supported;
    } else if (clients.all_hidden()) {
      reading = Reason::no_permission;
    } else {
      reading = loads ? percent_of(loads->device) : Reason::needs_window;
    }
    if (reading && !clients.complete) gpu.lower_bounds.add(metric);
  };
  if (!traits_.reports_busy) {
    fill(Metric::busy_percent, gpu.busy_percent, [](const EngineLoads& engines) { return engines.busiest(); });
  }
  if (!traits_.has_video_engines) return;
  // Intel's video engines do both jobs.
  fill(Metric::encoder_percent, gpu.encoder_percent,
       [](const EngineLoads& engines) { return engines.busiest_of({"enc", "enc_1", "video", "vcs"}); });
  fill(Metric::decoder_percent, gpu.decoder_percent,
       [](const EngineLoads& engines) { return engines.busiest_of({"dec", "jpeg", "video", "vcs"}); });
}

}  // namespace gpuscope::sources::drm
