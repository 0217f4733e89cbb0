#include "sources/nvml/identity.hpp"

#include <array>

#include "snapshot/selection.hpp"
#include "support/format.hpp"

namespace gpuscope::nvml {
namespace {

std::string vendor_and_device(unsigned packed) { return format_text("{:04x}:{:04x}", packed & 0xFFFFU, packed >> 16U); }

Reason read_pci_identity(Query& query, Gpu& gpu) {
  PciInfo pci{};
  Status status = query.api.nvmlDeviceGetPciInfo_v3(query.handle, &pci);
  if (is_too_new(status)) status = query.api.nvmlDeviceGetPciInfo_v2(query.handle, &pci);
  if (status != success) {
    if (!gpu.pci_bus_id) gpu.pci_bus_id = query.check(status);
    return query.check(status);
  }
  // Only the text has the function number.
  gpu.pci_bus_id = normal_pci_address(driver_text(pci.bus_id, sizeof pci.bus_id))
                       .value_or(format_text("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device));
  gpu.pci_id = vendor_and_device(pci.device_and_vendor);
  gpu.pci_subsystem_id = vendor_and_device(pci.subsystem);
  return Reason::none;
}

}  // namespace

bool read_identity(Query& query, Gpu& gpu) {
  const Reading<std::string> name = query.text(query.api.nvmlDeviceGetName);
  if (name) gpu.name = *name;
  const Reading<std::string> uuid = query.text(query.api.nvmlDeviceGetUUID);
  if (uuid || !gpu.uuid) gpu.uuid = uuid;
  if (!gpu.driver_version) gpu.driver_version = driver_version(query.api);
  if (is_tegra(gpu)) gpu.memory_kind = MemoryKind::unified;
  const Reason pci = is_tegra(gpu) ? Reason::not_supported : read_pci_identity(query, gpu);
  const auto passing = [](Reason reason) { return reason == Reason::driver_error || reason == Reason::timed_out; };
  return !passing(name.reason()) && !passing(uuid.reason()) && !passing(pci);
}

Reading<std::string> driver_version(const Api& api) {
  constexpr unsigned capacity = 80;
  std::array<char, capacity> version{};
  if (api.nvmlSystemGetDriverVersion(version.data(), capacity) != success) return Reason::driver_error;
  return driver_text(version.data(), capacity);
}

bool is_tegra(const Gpu& gpu) { return gpu.name.ends_with("(nvgpu)"); }

}  // namespace gpuscope::nvml
