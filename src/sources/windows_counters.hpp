#pragma once

#include <cstdint>
#include <gpuscope/snapshot.hpp>
#include <optional>
#include <string>
#include <string_view>

// The text and the arithmetic of Windows' GPU performance counters. It lies outside windows/ because it makes no system
// call, and so is built, tested and fuzzed on every system.
namespace gpuscope::sources::windows {

/// An instance such as "pid_18360_luid_0x00000000_0x0000B750_phys_0_eng_1_engtype_High Priority 3D".
/// Memory counters have no engine, and those of a whole adapter no pid.
struct CounterName {
  std::optional<std::uint32_t> pid;
  std::uint64_t luid = 0;
  std::uint32_t physical = 0;  ///< Which of an adapter's linked chips.
  std::optional<std::uint32_t> engine;
  std::string engine_type;  ///< In lower case; may be empty.
};

/// In any letter case, and with or without the "#1" of a repeated name.
std::optional<CounterName> parse_counter_name(std::string_view text);
/// "0x00000000_0x0000b750": the high part, then the low one.
std::string luid_text(std::uint64_t luid);

struct CounterValue {
  CounterName name;
  double value = 0;  ///< NaN where the system has none, as for a process that it sees for the first time.
};

using CounterValues = Reading<std::vector<CounterValue>>;

/// Every adapter's counters at one moment.
struct Collection {
  CounterValues engine_percent;
  CounterValues adapter_dedicated_bytes;
  CounterValues adapter_shared_bytes;
  CounterValues process_dedicated_bytes;
  CounterValues process_shared_bytes;
};

/// Fills in one adapter's load, memory in use and processes, as Task Manager works them out.
/// `gpu` comes with its memory kind and total.
void read_adapter_use(const Collection& counters, std::uint64_t luid, Gpu& gpu);

}  // namespace gpuscope::sources::windows
