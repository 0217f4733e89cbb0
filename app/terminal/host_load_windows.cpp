#include "platform/win32.hpp"
#include "terminal/host_load.hpp"

namespace gpuscope::terminal {

std::optional<CpuTimes> host_cpu_times() {
  FILETIME idle{};
  FILETIME kernel_and_idle{};
  FILETIME user{};
  if (::GetSystemTimes(&idle, &kernel_and_idle, &user) == 0) return std::nullopt;
  const auto ticks = [](FILETIME time) { return std::uint64_t{time.dwHighDateTime} << 32U | time.dwLowDateTime; };
  const std::uint64_t total = ticks(kernel_and_idle) + ticks(user);
  return CpuTimes{total - ticks(idle), total};
}

}  // namespace gpuscope::terminal
