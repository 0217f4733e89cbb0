#include "sources/windows_counters.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "snapshot/readings.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace gpuscope::sources::windows {
namespace {

/// Takes `label`, the number after it and the underscore after that off the front, or leaves `text` alone.
std::optional<std::uint32_t> take_field(std::string_view& text, std::string_view label, int base = 10) {
  if (!text.starts_with(label)) return std::nullopt;
  const std::string_view rest = text.substr(label.size());
  const std::size_t end = rest.find('_');
  const auto number = to_integer<std::uint32_t>(rest.substr(0, end), base);
  if (number) text = end == std::string_view::npos ? std::string_view{} : rest.substr(end + 1);
  return number;
}

std::string_view without_repeat_mark(std::string_view text) {
  const std::size_t mark = text.rfind('#');
  const bool repeated = mark != std::string_view::npos && to_integer<std::uint32_t>(text.substr(mark + 1));
  return repeated ? text.substr(0, mark) : text;
}

struct Engine {
  std::string_view type;
  Reading<double> percent = Reason::needs_window;
};

/// By chip and number, never by type: one card has six engines called Copy.
using Engines = std::map<std::pair<std::uint32_t, std::uint32_t>, Engine>;
using EngineTypes = std::initializer_list<std::string_view>;

struct Client {
  Engines engines;
  Reading<std::uint64_t> dedicated = std::uint64_t{0};
  Reading<std::uint64_t> shared = std::uint64_t{0};
};

struct Tally {
  Engines engines;
  std::map<std::uint32_t, Client> clients;
};

void add_load(Engines& engines, const CounterValue& counter) {
  Engine& engine = engines[{counter.name.physical, *counter.name.engine}];
  engine.type = counter.name.engine_type;
  if (std::isfinite(counter.value) && counter.value >= 0) engine.percent = engine.percent.value_or(0) + counter.value;
}

Reading<std::uint64_t> as_bytes(double value) {
  constexpr double more_than_any_gpu = 0x1p48;
  if (value >= 0 && value < more_than_any_gpu) return static_cast<std::uint64_t>(value);
  return Reason::driver_error;
}

template <class Visitor>
void for_adapter(const CounterValues& counters, std::uint64_t luid, Visitor visit) {
  if (!counters) return;
  for (const CounterValue& counter : *counters) {
    if (counter.name.luid == luid) visit(counter);
  }
}

Reading<std::uint64_t> adapter_bytes(const CounterValues& counters, std::uint64_t luid) {
  if (!counters) return counters.reason();
  std::optional<Reading<std::uint64_t>> sum;
  for_adapter(counters, luid, [&](const CounterValue& counter) {
    sum = sum_of<std::uint64_t>(sum.value_or(std::uint64_t{0}), as_bytes(counter.value));
  });
  return sum.value_or(Reason::not_supported);
}

Tally tally_adapter(const Collection& counters, std::uint64_t luid) {
  Tally tally;
  for_adapter(counters.engine_percent, luid, [&](const CounterValue& counter) {
    if (!counter.name.engine) return;
    add_load(tally.engines, counter);
    if (counter.name.pid) add_load(tally.clients[*counter.name.pid].engines, counter);
  });
  const auto add_memory = [&](const CounterValues& values, Reading<std::uint64_t> Client::* kind) {
    for_adapter(values, luid, [&](const CounterValue& counter) {
      if (!counter.name.pid) return;
      Reading<std::uint64_t>& sum = tally.clients[*counter.name.pid].*kind;
      sum = sum_of(sum, as_bytes(counter.value));
    });
  };
  add_memory(counters.process_dedicated_bytes, &Client::dedicated);
  add_memory(counters.process_shared_bytes, &Client::shared);
  for (auto& [pid, client] : tally.clients) {
    if (!counters.process_dedicated_bytes) client.dedicated = counters.process_dedicated_bytes.reason();
    if (!counters.process_shared_bytes) client.shared = counters.process_shared_bytes.reason();
  }
  return tally;
}

/// Among the engines whose type has one of `words` in it. The empty word matches all.
Reading<double> busiest(const Engines& engines, EngineTypes words) {
  Reading<double> most = Reason::not_supported;
  for (const auto& entry : engines) {
    const Engine& engine = entry.second;
    const auto in_type = [&](std::string_view word) { return engine.type.find(word) != std::string_view::npos; };
    if (std::none_of(words.begin(), words.end(), in_type)) continue;
    if (engine.percent) {
      most = std::min(100.0, std::max(most.value_or(0), *engine.percent));
    } else if (!most) {
      most = engine.percent;
    }
  }
  return most;
}

/// Engines are listed only for processes that have the adapter open, so none at all means idle.
Reading<double> busy_share(const Collection& counters, const Engines& engines) {
  if (!counters.engine_percent) return counters.engine_percent.reason();
  return engines.empty() ? Reading<double>(0.0) : busiest(engines, {""});
}

std::vector<Process> list_clients(const Collection& counters, const Tally& tally, MemoryKind kind) {
  std::vector<Process> processes;
  for (const auto& [pid, client] : tally.clients) {
    Process process;
    process.pid = pid;
    process.busy_percent = busy_share(counters, client.engines);
    process.memory_bytes = kind == MemoryKind::unified ? sum_of(client.dedicated, client.shared) : client.dedicated;
    process.compute = busiest(client.engines, {"compute", "cuda"}).value_or(0) > 0;
    process.graphics = busiest(client.engines, {"3d", "graphics"}).value_or(0) > 0;
    // A program that merely listed the adapters has counters on each of them.
    const bool uses_it = process.busy_percent.value_or(0) > 0 || process.memory_bytes.value_or(1) > 0;
    if (pid != 0 && uses_it) processes.push_back(std::move(process));
  }
  return processes;
}

Reading<std::uint64_t> what_is_left(const Reading<std::uint64_t>& whole, const Reading<std::uint64_t>& part) {
  if (!whole || !part) return whole ? part : whole;
  return *whole - std::min(*whole, *part);
}

}  // namespace

std::optional<CounterName> parse_counter_name(std::string_view text) {
  const std::string lower = ascii_lower(without_repeat_mark(text));
  std::string_view rest = lower;
  CounterName name;
  name.pid = take_field(rest, "pid_");
  const auto high = take_field(rest, "luid_0x", 16);
  const auto low = take_field(rest, "0x", 16);
  const auto physical = take_field(rest, "phys_");
  if (!high || !low || !physical) return std::nullopt;
  name.luid = (std::uint64_t{*high} << 32U) | *low;
  name.physical = *physical;
  name.engine = take_field(rest, "eng_");
  constexpr std::string_view type_label = "engtype_";
  if (name.engine && rest.starts_with(type_label)) {
    name.engine_type = rest.substr(type_label.size());
  } else if (!rest.empty()) {
    return std::nullopt;
  }
  return name;
}

std::string luid_text(std::uint64_t luid) { return format_text("0x{:08x}_0x{:08x}", luid >> 32U, luid & 0xFFFFFFFFU); }

void read_adapter_use(const Collection& counters, std::uint64_t luid, Gpu& gpu) {
  const Tally tally = tally_adapter(counters, luid);
  const Reading<std::uint64_t> dedicated = adapter_bytes(counters.adapter_dedicated_bytes, luid);
  gpu.shared_memory_used_bytes = adapter_bytes(counters.adapter_shared_bytes, luid);
  gpu.memory_used_bytes = gpu.memory_total_bytes ? dedicated : Reason::not_supported;
  gpu.memory_free_bytes = what_is_left(gpu.memory_total_bytes, gpu.memory_used_bytes);

  // An adapter that no counter mentions is not idle: its driver does not report.
  if (!dedicated && tally.engines.empty() && tally.clients.empty()) {
    gpu.busy_percent = gpu.encoder_percent = gpu.decoder_percent = dedicated.reason();
    gpu.processes = dedicated.reason();
    return;
  }
  gpu.busy_percent = busy_share(counters, tally.engines);
  if (counters.engine_percent) {
    gpu.encoder_percent = busiest(tally.engines, {"encode", "codec"});
    gpu.decoder_percent = busiest(tally.engines, {"decode", "codec"});
  } else {
    gpu.encoder_percent = gpu.decoder_percent = gpu.busy_percent;
  }
  if (!counters.engine_percent && !counters.process_dedicated_bytes) {
    gpu.processes = counters.process_dedicated_bytes.reason();
    return;
  }
  gpu.processes = list_clients(counters, tally, gpu.memory_kind);
  if (gpu.memory_kind == MemoryKind::unified) {
    // A process's figure includes shared memory here and the adapter's does not, so subtract only the dedicated part.
    Reading<std::uint64_t> explained = std::uint64_t{0};
    for (const auto& entry : tally.clients) explained = sum_of(explained, entry.second.dedicated);
    gpu.unattributed_memory_bytes = what_is_left(gpu.memory_used_bytes, explained);
  }
}

}  // namespace gpuscope::sources::windows
