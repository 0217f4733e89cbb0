#pragma once

#include <chrono>
#include <cstdint>
#include <gpuscope/reading.hpp>
#include <optional>
#include <string>

#include "platform/environment.hpp"
#include "platform/files.hpp"

namespace gpuscope::platform {

/// The machine as a whole, whatever share of it a container or a job is given.
struct HostFacts {
  std::optional<std::uint64_t> cpu_cores;
  std::optional<std::uint64_t> cpu_threads;
  std::optional<std::uint64_t> memory_bytes;
};

HostFacts host_facts();

struct SystemMemory {
  Reading<std::uint64_t> total_bytes = Reason::not_supported;
  Reading<std::uint64_t> available_bytes = Reason::not_supported;  ///< With the caches that the system would give up.
};

/// `root` is system_root().
SystemMemory system_memory(const std::string& root);

/// 1 or 2 under WSL, and otherwise 0.
inline int wsl_version() {
  if (is_windows() || is_macos()) return 0;
  const std::string release = read_small_file(system_root() + "/proc/sys/kernel/osrelease").value_or("");
  if (trim(release).ends_with("-Microsoft")) return 1;
  return release.find("microsoft") != std::string::npos ? 2 : 0;
}

/// The system clock, to a microsecond or better. MinGW's own moves in steps of 16 ms.
std::chrono::system_clock::time_point precise_now();

}  // namespace gpuscope::platform
