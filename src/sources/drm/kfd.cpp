#include "sources/drm/kfd.hpp"

#include <algorithm>

#include "platform/files.hpp"
#include "platform/processes.hpp"
#include "sources/drm/sysfs.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace gpuscope::sources::drm {
namespace {

bool node_is_on(const Card& card, std::string_view properties) {
  const auto location = to_integer<std::uint32_t>(value_of(properties, "location_id", ' '));
  const auto domain = to_integer<std::uint32_t>(value_of(properties, "domain", ' '));
  if (!location) return false;
  // Compare without the PCI function number: partitions put their own number in its bits.
  return card.pci_address.starts_with(
      format_text("{:04x}:{:02x}:{:02x}.", domain.value_or(0), *location >> 8U, (*location >> 3U) & 0x1FU));
}

}  // namespace

KfdProcesses::KfdProcesses(const Card& card) : folder_(card.root + "/sys/class/kfd/kfd/") {
  const std::string nodes = folder_ + "topology/nodes/";
  for (const std::string& node : platform::list_folder(nodes).value_or({})) {
    if (!node_is_on(card, read_text(nodes + node + "/properties").value_or(""))) continue;
    const std::uint64_t id = read_counter(nodes + node + "/gpu_id").value_or(0);
    if (id != 0) gpu_ids_.push_back(std::to_string(id));
  }
  pids_are_foreign_ = !gpu_ids_.empty() && !platform::in_host_pid_namespace(card.root);
}

void KfdProcesses::merge_into(std::vector<Process>& processes) const {
  if (gpu_ids_.empty()) return;
  for (const std::string& name : platform::list_folder(folder_ + "proc").value_or({})) {
    const auto pid = to_integer<std::uint32_t>(name);
    std::uint64_t bytes = 0;
    for (const std::string& id : gpu_ids_) bytes += read_bytes(folder_ + "proc/" + name + "/vram_" + id).value_or(0);
    // Each process has a file for every GPU, used or not.
    if (!pid || bytes == 0) continue;
    auto process = std::find_if(processes.begin(), processes.end(), [&](const Process& known) {
      return known.pid == *pid && known.foreign_pid == pids_are_foreign_;
    });
    if (process == processes.end())
      process = processes.insert(process, {.pid = *pid, .foreign_pid = pids_are_foreign_});
    process->compute = true;
    // The two figures may count the same buffers.
    process->memory_bytes = std::max(bytes, process->memory_bytes.value_or(0));
    // Its kernels run through KFD, so a 0 from fdinfo does not mean that it is idle.
    if (process->busy_percent.value_or(0) > 0) continue;
    process->busy_percent = Reason::not_supported;
    process->graphics = false;
  }
}

}  // namespace gpuscope::sources::drm
