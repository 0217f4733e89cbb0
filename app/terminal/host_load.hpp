#pragma once

#include <cstdint>
#include <optional>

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
std::optional<HostMemory> host_memory();

}  // namespace gpuscope::terminal
