#include "platform/files.hpp"
#include "platform/host.hpp"
#include "support/strings.hpp"

namespace gpuscope::platform {
namespace {

/// From the kernel's "0-3,8".
std::vector<std::uint16_t> cpus_listed_in(const std::string& path) {
  const std::string list = read_small_file(path, 4096).value_or("");
  std::vector<std::uint16_t> cpus;
  for (const std::string_view range : split(trim(list), ',')) {
    const auto first = to_integer<std::uint16_t>(range.substr(0, range.find('-')));
    const auto last = to_integer<std::uint16_t>(range.substr(range.find('-') + 1));
    if (!first || !last || (!cpus.empty() && *first <= cpus.back())) return {};
    for (unsigned cpu = *first; cpu <= *last; ++cpu) cpus.push_back(static_cast<std::uint16_t>(cpu));
  }
  return cpus;
}

std::optional<std::uint64_t> count_cores(const std::string& folder, const std::vector<std::uint16_t>& cpus) {
  std::vector<bool> counted(std::size_t{1} << 16U);
  std::uint64_t cores = 0;
  for (const std::uint16_t cpu : cpus) {
    if (counted[cpu]) continue;
    const auto siblings = cpus_listed_in(folder + "/cpu" + std::to_string(cpu) + "/topology/thread_siblings_list");
    if (siblings.empty()) return std::nullopt;
    for (const std::uint16_t sibling : siblings) counted[sibling] = true;
    ++cores;
  }
  return cores;
}

Reading<std::uint64_t> meminfo_bytes(std::string_view meminfo, std::string_view key) {
  constexpr std::uint64_t most_kibibytes = std::uint64_t{1} << 40U;
  const std::string_view value = value_of(meminfo, key, ':');
  if (value.empty()) return Reason::not_supported;
  const auto kibibytes = to_integer<std::uint64_t>(value.substr(0, value.find(" kB")));
  if (!kibibytes || *kibibytes > most_kibibytes) return Reason::driver_error;
  return *kibibytes * 1024;
}

}  // namespace

HostFacts host_facts() {
  const std::string root = system_root();
  const std::string folder = root + "/sys/devices/system/cpu";
  HostFacts facts;
  if (const auto total = system_memory(root).total_bytes) facts.memory_bytes = *total;
  if (const std::vector<std::uint16_t> cpus = cpus_listed_in(folder + "/online"); !cpus.empty()) {
    facts.cpu_threads = cpus.size();
    facts.cpu_cores = count_cores(folder, cpus);
  }
  return facts;
}

SystemMemory system_memory(const std::string& root) {
  const Reading<std::string> first_lines = read_small_file(root + "/proc/meminfo", 256);
  if (!first_lines) return {};
  return {meminfo_bytes(*first_lines, "MemTotal"), meminfo_bytes(*first_lines, "MemAvailable")};
}

std::chrono::system_clock::time_point precise_now() { return std::chrono::system_clock::now(); }

}  // namespace gpuscope::platform
