#include <algorithm>

#include "platform/files.hpp"
#include "support/strings.hpp"
#include "terminal/host_load.hpp"

namespace gpuscope::terminal {
namespace {

/// The numbers that follow `label` on its line, near the start of a file in /proc.
std::vector<std::uint64_t> numbers_labelled(std::string_view text, std::string_view label) {
  std::vector<std::uint64_t> numbers;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with(label)) continue;
    for (const std::string_view word : split(line.substr(label.size()), ' ')) {
      if (const auto number = to_integer<std::uint64_t>(word)) numbers.push_back(*number);
    }
    break;
  }
  return numbers;
}

std::string start_of_proc_file(const char* name) {
  return platform::read_small_file(platform::system_root() + name, 256).value_or("");
}

}  // namespace

std::optional<CpuTimes> host_cpu_times() {
  constexpr std::size_t idle = 3;
  constexpr std::size_t waiting_for_io = 4;
  constexpr std::size_t counted = 8;  // The guests' times that follow are part of the user times already.
  const std::vector<std::uint64_t> ticks = numbers_labelled(start_of_proc_file("/proc/stat"), "cpu ");
  if (ticks.size() < counted) return std::nullopt;
  CpuTimes times;
  for (std::size_t i = 0; i < counted; ++i) times.total += ticks[i];
  times.busy = times.total - ticks[idle] - ticks[waiting_for_io];
  return times;
}

std::optional<HostMemory> host_memory() {
  const std::string text = start_of_proc_file("/proc/meminfo");
  const std::vector<std::uint64_t> total = numbers_labelled(text, "MemTotal:");
  const std::vector<std::uint64_t> available = numbers_labelled(text, "MemAvailable:");
  if (total.empty() || available.empty() || total[0] == 0) return std::nullopt;
  return HostMemory{(total[0] - std::min(total[0], available[0])) * 1024, total[0] * 1024};
}

}  // namespace gpuscope::terminal
