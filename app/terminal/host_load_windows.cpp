#include "platform/win32.hpp"
#include "terminal/host_load.hpp"

namespace gpuscope::terminal {

std::optional<CpuTimes> host_cpu_times() {
  FILETIME idle{};
  FILETIME kernel_and_idle{};
  FILETIME user{};
  if (::GetSystemTimes(&idle, &kernel_and_idle, &user) == 0) return std::nullopt;
  const std::uint64_t total = platform::ticks_of(kernel_and_idle) + platform::ticks_of(user);
  return CpuTimes{total - platform::ticks_of(idle), total};
}

}  // namespace gpuscope::terminal
