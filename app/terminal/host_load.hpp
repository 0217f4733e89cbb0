#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "platform/files.hpp"
#include "platform/host.hpp"

namespace gpuscope::terminal {

/// Of all cores since boot, in the system's own unit.
struct CpuTimes {
  std::uint64_t busy = 0;
  std::uint64_t total = 0;
};

struct HostMemory {
  std::uint64_t used_bytes = 0;  ///< Without caches that the system would give up.
  std::uint64_t total_bytes = 0;
};

std::optional<CpuTimes> host_cpu_times();

inline std::optional<HostMemory> host_memory() {
  const auto [total, available] = platform::system_memory(platform::system_root());
  if (total.value_or(0) == 0 || !available) return std::nullopt;
  return HostMemory{*total - std::min(*total, *available), *total};
}

}  // namespace gpuscope::terminal
