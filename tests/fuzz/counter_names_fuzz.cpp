#include <limits>

#include "fuzz/targets.hpp"
#include "sources/windows_counters.hpp"
#include "support/strings.hpp"

// Each line is an instance name, a tab and its value.
void fuzz_counter_names(std::string_view input) {
  using namespace gpuscope;
  using namespace gpuscope::sources::windows;
  std::vector<CounterValue> values;
  for (const std::string_view line : split(input, '\n')) {
    const std::vector<std::string_view> cells = split(line, '\t');
    if (const auto name = cells.empty() ? std::nullopt : parse_counter_name(cells.front())) {
      const auto again = parse_counter_name("luid_" + luid_text(name->luid) + "_phys_0");
      fuzz_require(again && again->luid == name->luid, "a LUID reads back from its text");
      values.push_back({*name, to_number(cells.back()).value_or(std::numeric_limits<double>::quiet_NaN())});
    }
  }
  if (values.empty()) return;

  Gpu gpu;
  gpu.memory_total_bytes = std::uint64_t{1} << 33U;
  gpu.memory_kind = input.size() % 2 == 0 ? MemoryKind::unified : MemoryKind::dedicated;
  read_adapter_use({values, values, values, values, values}, values.front().name.luid, gpu);
  const double busy = gpu.busy_percent.value_or(0);
  fuzz_require(busy >= 0 && busy <= 100, "busy is a percentage");
  fuzz_require(gpu.memory_free_bytes.value_or(0) <= *gpu.memory_total_bytes, "no more is free than there is");
  for (const Process& process : gpu.processes.value_or({})) {
    fuzz_require(process.busy_percent.value_or(0) <= busy, "no process is busier than its adapter");
  }
}
