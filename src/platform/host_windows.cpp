#include <windows.h>

#include <cstring>
#include <vector>

#include "platform/host.hpp"
#include "platform/win32.hpp"

namespace gpuscope::platform {
namespace {

std::optional<std::uint64_t> count_cores() {
  using Record = SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX;
  DWORD size = 0;
  ::GetLogicalProcessorInformationEx(RelationProcessorCore, nullptr, &size);
  std::vector<char> records(size);
  if (!::GetLogicalProcessorInformationEx(RelationProcessorCore, reinterpret_cast<Record*>(records.data()), &size)) {
    return std::nullopt;
  }
  std::uint64_t cores = 0;
  for (DWORD at = 0, length = 1; at < size && length > 0; at += length, ++cores) {
    std::memcpy(&length, records.data() + at + offsetof(Record, Size), sizeof length);
  }
  return cores;
}

}  // namespace

HostFacts host_facts() {
  HostFacts facts{.cpu_cores = count_cores()};
  if (const DWORD threads = ::GetActiveProcessorCount(ALL_PROCESSOR_GROUPS); threads > 0) facts.cpu_threads = threads;
  if (const auto total = system_memory("").total_bytes) facts.memory_bytes = *total;
  return facts;
}

SystemMemory system_memory(const std::string& /*root*/) {
  MEMORYSTATUSEX memory{.dwLength = sizeof memory};
  if (!::GlobalMemoryStatusEx(&memory)) return {};
  return {memory.ullTotalPhys, memory.ullAvailPhys};
}

std::chrono::system_clock::time_point precise_now() {
  using Ticks = std::chrono::duration<std::int64_t, std::ratio<1, 10'000'000>>;
  constexpr std::chrono::seconds from_1601_to_1970{11'644'473'600};
  FILETIME time{};
  ::GetSystemTimePreciseAsFileTime(&time);
  const Ticks since_1601(static_cast<std::int64_t>(ticks_of(time)));
  return std::chrono::system_clock::time_point(since_1601 - from_1601_to_1970);
}

}  // namespace gpuscope::platform
