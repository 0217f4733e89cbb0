#include "cuda/driver.hpp"

#include <algorithm>

#include "catalog/limits.hpp"
#include "catalog/versions.hpp"
#include "platform/environment.hpp"
#include "support/format.hpp"
#include "support/phrase.hpp"
#include "support/unicode.hpp"

namespace gpuscope::cuda {
namespace {

/// The nearest earlier row, without what cannot be carried over.
Limits borrowed_limits(ComputeCapability capability) {
  const std::vector<Limits> all = all_limits();
  const auto earlier =
      std::find_if(all.rbegin(), all.rend(), [&](const Limits& row) { return row.compute_capability < capability; });
  Limits borrowed = earlier != all.rend() ? *earlier : all.front();
  if (borrowed.compute_capability.major != capability.major) borrowed.architecture.clear();
  borrowed.compute_capability = capability;
  borrowed.fp32_cores_per_sm = borrowed.fp64_cores_per_sm = borrowed.barriers_per_sm = std::nullopt;
  borrowed.first_cuda = borrowed.last_cuda = std::nullopt;
  borrowed.shared_carveouts_kib.clear();
  borrowed.unverified = {"architecture"};
  for (const catalog::LimitField& field : catalog::limit_fields) borrowed.unverified.emplace_back(field.key);
  return borrowed;
}

}  // namespace

std::string uuid_text(const Uuid& id) {
  std::string text = "GPU";
  for (std::size_t i = 0; i < id.bytes.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += format_text("{:02x}", unsigned{id.bytes[i]});
  }
  return text;
}

Driver::Driver() : library_(platform::SharedLibrary::open_first(platform::cuda_driver_candidates(), "cuInit")) {
#define CUDA_FUNCTION(name, ...) api_.name.bind(library_, #name);
#include "cuda/functions.def"
#undef CUDA_FUNCTION
  // Drivers before CUDA 11.4 have only the older name.
  if (api_.cuDeviceGetUuid_v2.address == nullptr) api_.cuDeviceGetUuid_v2.bind(library_, "cuDeviceGetUuid");
}

void Driver::require(Result result) const {
  if (result != success) throw Error(error_text(result));
}

Result Driver::start() const { return api_.cuInit(0U); }

std::string Driver::error_name(Result result) const {
  const char* text = nullptr;
  const bool known = api_.cuGetErrorName(result, &text) == success && text != nullptr;
  return known ? plain_text(text) : "CUDA error " + std::to_string(result);
}

std::string Driver::error_text(Result result) const {
  const char* text = nullptr;
  const bool known = api_.cuGetErrorString(result, &text) == success && text != nullptr;
  return known ? plain_text(text) + " (" + error_name(result) + ")" : error_name(result);
}

std::string Driver::start_failure(Result result) const {
  if (platform::is_macos()) return no_cuda_on_macos;
  if (!library_) return phrase("NVIDIA's CUDA driver could not be loaded: {}.", library_.attempts().front().error);
  if (result == error_stub_library) {
    return phrase("{} is the toolkit's stub, not the driver. Take its folder off the library path.",
                  plain_text(library_.path()));
  }
  std::string message = phrase("CUDA did not start: {}.", error_text(result));
  constexpr int system_not_ready = 802;
  if (static_cast<int>(result) == system_not_ready)
    message += phrase(" With NVSwitches, Fabric Manager must be running.");
  const std::optional<std::string> visible = platform::environment("CUDA_VISIBLE_DEVICES");
  if (visible && (result == error_no_device || result == error_invalid_device)) {
    message += phrase(" CUDA_VISIBLE_DEVICES is {}.", in_quotes(*visible));
  }
  return message;
}

std::optional<CudaVersion> Driver::version() const {
  int number = 0;
  if (api_.cuDriverGetVersion(&number) != success || number <= 0) return std::nullopt;
  return catalog::cuda_version_of(number);
}

std::vector<Device> Driver::devices() const {
  int count = 0;
  std::vector<Device> found;
  if (api_.cuDeviceGetCount(&count) != success) return found;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    Device device = 0;
    if (api_.cuDeviceGet(&device, ordinal) != success) break;
    found.push_back(device);
  }
  return found;
}

std::optional<std::string> Driver::name(Device device) const {
  constexpr int capacity = 256;
  std::array<char, capacity + 1> text{};
  if (api_.cuDeviceGetName(text.data(), capacity, device) != success) return std::nullopt;
  return plain_text(text.data());
}

std::optional<std::string> Driver::uuid(Device device) const {
  Uuid id{};
  if (api_.cuDeviceGetUuid_v2(&id, device) != success) return std::nullopt;
  return uuid_text(id);
}

std::optional<std::string> Driver::pci_bus_id(Device device) const {
  const std::optional<int> domain = attribute(device, attribute::pci_domain_id);
  const std::optional<int> bus = attribute(device, attribute::pci_bus_id);
  const std::optional<int> slot = attribute(device, attribute::pci_device_id);
  if (!domain || !bus || !slot) return std::nullopt;
  return format_text("{:04x}:{:02x}:{:02x}.0", *domain, *bus, *slot);
}

std::optional<std::uint64_t> Driver::total_memory_bytes(Device device) const {
  std::size_t bytes = 0;
  // A 32-bit size_t cannot hold a card's memory.
  if (platform::is_32_bit || api_.cuDeviceTotalMem_v2(&bytes, device) != success) return std::nullopt;
  return bytes;
}

std::optional<int> Driver::attribute(Device device, int id) const {
  int value = 0;
  if (api_.cuDeviceGetAttribute(&value, id, device) != success) return std::nullopt;
  return value;
}

std::optional<bool> Driver::can_access_peer(Device device, Device peer) const {
  int can = 0;
  if (api_.cuDeviceCanAccessPeer(&can, device, peer) != success) return std::nullopt;
  return can != 0;
}

std::optional<ComputeCapability> Driver::compute_capability(Device device) const {
  const std::optional<int> major = attribute(device, attribute::compute_capability_major);
  const std::optional<int> minor = attribute(device, attribute::compute_capability_minor);
  if (!major || !minor) return std::nullopt;
  return ComputeCapability{*major, *minor};
}

std::optional<Limits> Driver::limits(Device device) const {
  const std::optional<ComputeCapability> capability = compute_capability(device);
  if (!capability) return std::nullopt;
  const std::optional<Limits> row = gpuscope::limits(*capability);
  Limits live = row ? *row : borrowed_limits(*capability);
  for (const catalog::LimitField& field : catalog::limit_fields) {
    const std::optional<int> value = field.cuda_attribute != 0 ? attribute(device, field.cuda_attribute) : std::nullopt;
    // Only the reserve can be zero. Old drivers report 0 for the opt-in size of a card that has no opt-in.
    const int least = field.member == &Limits::reserved_shared_bytes_per_block ? 0 : 1;
    if (!value || *value < least) continue;
    live.*field.member = static_cast<std::uint64_t>(*value);
    std::erase(live.unverified, field.key);
  }
  live.max_warps_per_sm = live.max_threads_per_sm / live.warp_size;
  std::erase(live.unverified, "max_warps_per_sm");
  if (live.shared_carveouts_kib.empty()) {
    live.shared_carveouts_kib = {live.shared_bytes_per_sm / 1024};
    live.unverified.emplace_back("shared_carveouts_kib");
  }
  return live;
}

std::optional<std::uint64_t> Driver::kernel_attribute(Handle kernel, int id) const {
  int value = 0;
  return api_.cuFuncGetAttribute(&value, id, kernel) == success ? std::optional<std::uint64_t>(value) : std::nullopt;
}

Result Driver::launch(Handle kernel, const Dim3& grid, const Dim3& block, std::uint64_t shared_bytes, void** arguments,
                      void** extra) const {
  const auto narrow = [](std::uint64_t value) { return static_cast<unsigned>(value); };
  return api_.cuLaunchKernel(kernel, narrow(grid.x), narrow(grid.y), narrow(grid.z), narrow(block.x), narrow(block.y),
                             narrow(block.z), narrow(shared_bytes), nullptr, arguments, extra);
}

}  // namespace gpuscope::cuda
