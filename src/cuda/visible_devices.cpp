#include "cuda/visible_devices.hpp"

#include <algorithm>
#include <variant>

#include "platform/environment.hpp"
#include "support/format.hpp"
#include "support/phrase.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::cuda {
namespace {

using Resolved = std::variant<VisibleDevice, ListEnd>;
using GpuList = std::vector<const Gpu*>;

GpuList gpus_in_pci_order(const Snapshot& snapshot) {
  GpuList gpus;
  for (const Gpu& gpu : snapshot.gpus) {
    // One that is only waiting to be drained still runs programs.
    const bool halted = gpu.state == State::needs_reset && gpu.recovery_action.value_or("") != "drain_and_reset";
    if (gpu.vendor == "nvidia" && gpu.state != State::lost && !halted) gpus.push_back(&gpu);
  }
  if (std::all_of(gpus.begin(), gpus.end(), [](const Gpu* gpu) { return gpu->pci_bus_id.has_value(); })) {
    std::stable_sort(gpus.begin(), gpus.end(),
                     [](const Gpu* a, const Gpu* b) { return *a->pci_bus_id < *b->pci_bus_id; });
  }
  return gpus;
}

/// Naming a GPU that MIG has split gives its first instance.
VisibleDevice device_on(const Gpu& gpu) {
  return {gpu.index, gpu.instances && !gpu.instances->empty() ? gpu.instances->front().uuid : ""};
}

/// Text after the digits is ignored, as CUDA does.
std::optional<std::size_t> leading_number(std::string_view entry) {
  if (entry.starts_with('+')) entry.remove_prefix(1);
  return to_integer<std::size_t>(entry.substr(0, entry.find_first_not_of("0123456789")));
}

Resolved resolve_uuid(const GpuList& gpus, std::string_view entry) {
  const std::string prefix = ascii_lower(entry);
  std::vector<VisibleDevice> found;
  for (const Gpu* gpu : gpus) {
    const std::string uuid = ascii_lower(gpu->uuid.value_or(""));
    if (uuid.starts_with(prefix)) found.push_back(device_on(*gpu));
    for (const Instance& instance : gpu->instances.value_or({})) {
      const bool old_form =
          instance.gpu_instance_id && instance.compute_instance_id &&
          prefix == format_text("mig-{}/{}/{}", uuid, *instance.gpu_instance_id, *instance.compute_instance_id);
      if (old_form || ascii_lower(instance.uuid).starts_with(prefix)) found.push_back({gpu->index, instance.uuid});
    }
  }
  if (found.size() == 1) return found.front();
  return found.empty() ? ListEnd::no_such_device : ListEnd::ambiguous;
}

Resolved resolve_entry(const GpuList& gpus, std::string_view entry, bool by_number) {
  const std::optional<std::size_t> number = leading_number(entry);
  if (!number && !entry.starts_with("GPU-") && !entry.starts_with("MIG-")) return ListEnd::malformed;
  if (number.has_value() != by_number) return ListEnd::mixed_forms;
  if (!number) return resolve_uuid(gpus, entry);
  if (*number >= gpus.size()) return ListEnd::no_such_device;
  return device_on(*gpus[*number]);
}

void follow_list(const GpuList& gpus, std::string_view list, Visibility& visibility) {
  visibility.chosen_by_number = leading_number(trim(list)).has_value();
  if (list.ends_with(',')) list.remove_suffix(1);
  if (trim(list).empty()) return;
  for (const std::string_view entry : split(list, ',')) {
    const Resolved resolved = resolve_entry(gpus, trim(entry), visibility.chosen_by_number);
    const auto* const device = std::get_if<VisibleDevice>(&resolved);
    if (device == nullptr) {
      visibility.rejected = {std::string(entry), std::get<ListEnd>(resolved)};
      return;
    }
    if (std::any_of(visibility.devices.begin(), visibility.devices.end(), [&](const VisibleDevice& earlier) {
          return earlier.gpu_index == device->gpu_index && earlier.instance_uuid == device->instance_uuid;
        })) {
      visibility.devices.clear();
      visibility.rejected = {std::string(entry), ListEnd::duplicate};
      return;
    }
    visibility.devices.push_back(*device);
  }
}

/// Once any instance is visible, whole GPUs are not.
void apply_mig_rules(const GpuList& gpus, std::vector<VisibleDevice>& devices) {
  const auto is_whole = [](const VisibleDevice& device) { return device.instance_uuid.empty(); };
  if (std::all_of(devices.begin(), devices.end(), is_whole)) return;
  std::erase_if(devices, is_whole);
  if (!shows_several_instances(*gpus.front())) devices.resize(1);
}

}  // namespace

bool shows_several_instances(const Gpu& gpu) { return leading_number(gpu.driver_version.value_or("")) >= 570U; }

VisibilitySettings VisibilitySettings::from_environment() {
  return {platform::environment("CUDA_VISIBLE_DEVICES"), platform::environment("CUDA_DEVICE_ORDER")};
}

std::string RejectedEntry::explanation() const {
  const auto ends_list = [&](const char* what) {
    return phrase("{} {:s}, so CUDA ignores it and all that follows", in_quotes(text), what);
  };
  switch (cause) {
    case ListEnd::malformed: return ends_list(phrase("is neither a GPU's number nor a UUID"));
    case ListEnd::no_such_device: return ends_list(phrase("names no GPU here"));
    case ListEnd::ambiguous: return ends_list(phrase("is the start of several UUIDs"));
    case ListEnd::mixed_forms: return ends_list(phrase("mixes numbers with UUIDs"));
    case ListEnd::duplicate: break;
  }
  return phrase("{} names a GPU for the second time, so CUDA sees none at all", in_quotes(text));
}

bool Visibility::shows(int gpu_index, const std::string& instance_uuid) const {
  return std::any_of(devices.begin(), devices.end(), [&](const VisibleDevice& device) {
    return device.gpu_index == gpu_index && device.instance_uuid == instance_uuid;
  });
}

std::optional<int> Visibility::ordinal_of(int gpu_index) const {
  const auto found = std::find_if(devices.begin(), devices.end(),
                                  [&](const VisibleDevice& device) { return device.gpu_index == gpu_index; });
  if (found == devices.end()) return std::nullopt;
  return static_cast<int>(found - devices.begin());
}

Visibility visible_devices(const Snapshot& snapshot, const VisibilitySettings& settings) {
  const GpuList gpus = gpus_in_pci_order(snapshot);
  Visibility visibility;
  if (settings.visible_devices) {
    follow_list(gpus, *settings.visible_devices, visibility);
  } else {
    for (const Gpu* gpu : gpus) visibility.devices.push_back(device_on(*gpu));
  }
  apply_mig_rules(gpus, visibility.devices);

  const bool alike = std::all_of(gpus.begin(), gpus.end(), [&](const Gpu* gpu) { return gpu->name == gpus[0]->name; });
  const bool numbers_matter = !settings.visible_devices || visibility.chosen_by_number;
  visibility.certain = alike || !numbers_matter || visibility.devices.empty() || settings.device_order == "PCI_BUS_ID";
  return visibility;
}

}  // namespace gpuscope::cuda
