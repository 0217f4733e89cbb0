#include "platform/files.hpp"
#include "support/strings.hpp"
#include "terminal/host_load.hpp"

namespace gpuscope::terminal {

std::optional<CpuTimes> host_cpu_times() {
  constexpr std::size_t idle = 3;
  constexpr std::size_t waiting_for_io = 4;
  constexpr std::size_t counted = 8;  // The guests' times that follow are part of the user times already.
  const std::string first_lines = platform::read_small_file(platform::system_root() + "/proc/stat", 256).value_or("");
  std::vector<std::uint64_t> ticks;
  for (const std::string_view word : split(value_of(first_lines, "cpu", ' '), ' ')) {
    if (const auto number = to_integer<std::uint64_t>(word)) ticks.push_back(*number);
  }
  if (ticks.size() < counted) return std::nullopt;
  CpuTimes times;
  for (std::size_t i = 0; i < counted; ++i) times.total += ticks[i];
  times.busy = times.total - ticks[idle] - ticks[waiting_for_io];
  return times;
}

}  // namespace gpuscope::terminal
