#include "sources/drm/intel_memory.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "sources/drm/intel_abi.hpp"
#include "sources/drm/sysfs.hpp"

namespace gpuscope::sources::drm {
namespace {

constexpr std::uint32_t longest_answer = 1U << 16U;

class DeviceFile {
 public:
  explicit DeviceFile(const std::string& path) : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) failure_ = errno == EACCES || errno == EPERM ? Reason::no_permission : Reason::not_supported;
  }
  ~DeviceFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }
  DeviceFile(const DeviceFile&) = delete;
  DeviceFile& operator=(const DeviceFile&) = delete;

  Reason failure() const { return failure_; }
  bool ask(unsigned long request, void* argument) const { return ::ioctl(descriptor_, request, argument) == 0; }

 private:
  int descriptor_;
  Reason failure_ = Reason::none;
};

Reading<std::string> ask_i915(const DeviceFile& file) {
  abi::I915QueryItem item{.id = abi::i915_memory_regions};
  abi::I915Query query{.item_count = 1, .items = &item};
  if (!file.ask(abi::i915_query, &query) || item.length <= 0) return Reason::not_supported;
  if (static_cast<std::uint32_t>(item.length) > longest_answer) return Reason::driver_error;
  std::string answer(static_cast<std::size_t>(item.length), '\0');
  item.data = answer.data();
  if (!file.ask(abi::i915_query, &query) || item.length <= 0) return Reason::driver_error;
  return answer;
}

Reading<std::string> ask_xe(const DeviceFile& file) {
  abi::XeQuery query{.id = abi::xe_memory_regions};
  if (!file.ask(abi::xe_query, &query)) return Reason::not_supported;
  if (query.size > longest_answer) return Reason::driver_error;
  std::string answer(query.size, '\0');
  query.data = answer.data();
  if (!file.ask(abi::xe_query, &query)) return Reason::driver_error;
  return answer;
}

std::uint64_t used_in(const abi::I915Region& region) { return region.total - region.free; }
std::uint64_t used_in(const abi::XeRegion& region) { return region.used; }

template <class Header, class Region>
VideoMemory decode_regions(std::string_view answer) {
  const VideoMemory broken{Reason::driver_error, Reason::driver_error};
  Header header{};
  if (answer.size() < sizeof header) return broken;
  answer.copy(reinterpret_cast<char*>(&header), sizeof header);
  if (header.count > (answer.size() - sizeof header) / sizeof(Region)) return broken;

  std::uint64_t total = 0;
  std::uint64_t used = 0;
  bool used_is_possible = true;
  for (std::size_t i = 0; i < header.count; ++i) {
    Region region{};
    answer.copy(reinterpret_cast<char*>(&region), sizeof region, sizeof header + i * sizeof region);
    if (region.memory_class != abi::device_memory_class) continue;
    if (region.total > most_memory_bytes - total) return broken;
    total += region.total;
    used += used_in(region);
    used_is_possible = used_is_possible && used_in(region) <= region.total;
  }
  if (total == 0) return {Reason::not_supported, Reason::not_supported};
  if (!used_is_possible) return {total, Reason::driver_error};
  // Without CAP_PERFMON the driver says that all memory is free. That is never true, since it holds some itself.
  if (used == 0) return {total, Reason::no_permission};
  return {total, used};
}

}  // namespace

VideoMemory decode_i915_regions(std::string_view answer) {
  return decode_regions<abi::I915RegionsHeader, abi::I915Region>(answer);
}

VideoMemory decode_xe_regions(std::string_view answer) {
  return decode_regions<abi::XeRegionsHeader, abi::XeRegion>(answer);
}

VideoMemory query_intel_memory(const Card& card) {
  // Whoever opens a primary node first becomes the display's master, so only the render node will do.
  if (!card.nodes.back().starts_with("render")) return {Reason::not_supported, Reason::not_supported};
  const DeviceFile file(card.root + "/dev/dri/" + card.nodes.back());
  if (file.failure() != Reason::none) return {file.failure(), file.failure()};
  const bool is_xe = card.driver == "xe";
  const Reading<std::string> answer = is_xe ? ask_xe(file) : ask_i915(file);
  if (!answer) return {answer.reason(), answer.reason()};
  return is_xe ? decode_xe_regions(*answer) : decode_i915_regions(*answer);
}

}  // namespace gpuscope::sources::drm
