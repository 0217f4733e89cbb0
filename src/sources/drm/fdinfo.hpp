#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The kernel's DRM usage statistics, from /proc/PID/fdinfo/FD.
namespace gpuscope::sources::drm {

struct EngineCounter {
  std::string name;
  /// Nanoseconds; or cycles, where there is a `clock`.
  std::uint64_t busy = 0;
  /// The GPU's own time in cycles, which xe gives.
  std::optional<std::uint64_t> clock;
  /// How many like engines share the counter.
  std::uint64_t capacity = 1;
};

/// One open file description of a GPU's device file, which the kernel calls a client.
struct Client {
  std::uint32_t pid = 0;
  std::string driver;
  std::string pci_address;
  std::optional<std::uint64_t> id;
  std::vector<EngineCounter> engines;
  std::optional<std::uint64_t> device_bytes;  ///< In the card's own memory.
  std::optional<std::uint64_t> system_bytes;
};

/// Nothing unless the text names a DRM driver. An engine or a kind of memory with a bad line is left out.
std::optional<Client> parse_fdinfo(std::string_view text);

/// v3d's gpu_stats, which covers all users, as if it were one client. Nothing where it lists no queue.
std::optional<Client> parse_v3d_stats(std::string_view text);

}  // namespace gpuscope::sources::drm
