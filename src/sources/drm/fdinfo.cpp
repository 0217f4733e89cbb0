#include "sources/drm/fdinfo.hpp"

#include <algorithm>
#include <map>

#include "sources/drm/sysfs.hpp"
#include "support/strings.hpp"

namespace gpuscope::sources::drm {
namespace {

using Number = std::optional<std::uint64_t>;

struct EngineLines {
  Number nanoseconds;
  Number cycles;
  Number clock;
  Number capacity = 1;
};

/// Several lines give a region's size. Prefer the resident one, then amdgpu's older name for that, then the total.
struct RegionLine {
  int rank = 0;
  Number bytes;
};

struct Lines {
  std::map<std::string_view, EngineLines> engines;
  std::map<std::string_view, RegionLine> regions;
};

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

Number number_in(std::string_view unit, std::string_view value) {
  if (!value.ends_with(unit)) return std::nullopt;
  return to_integer<std::uint64_t>(trim(value.substr(0, value.size() - unit.size())));
}

Number size_in_bytes(std::string_view value) {
  unsigned shift = 0;
  for (const std::string_view unit : {"", "KiB", "MiB", "GiB"}) {
    const Number count = number_in(unit, value);
    if (count && *count <= most_memory_bytes >> shift) return *count << shift;
    shift += 10;
  }
  return std::nullopt;
}

void note_region(RegionLine& region, int rank, std::string_view value) {
  if (rank > region.rank) region = {rank, size_in_bytes(value)};
}

/// Longer prefixes come before the shorter ones that they start with.
void note_counter(Lines& lines, std::string_view key, std::string_view value) {
  if (take_prefix(key, "engine-capacity-")) {
    lines.engines[key].capacity = to_integer<std::uint64_t>(value);
  } else if (take_prefix(key, "engine-")) {
    lines.engines[key].nanoseconds = number_in("ns", value);
  } else if (take_prefix(key, "cycles-")) {
    lines.engines[key].cycles = to_integer<std::uint64_t>(value);
  } else if (take_prefix(key, "total-cycles-")) {
    lines.engines[key].clock = to_integer<std::uint64_t>(value);
  } else if (take_prefix(key, "resident-")) {
    note_region(lines.regions[key], 3, value);
  } else if (take_prefix(key, "memory-")) {
    note_region(lines.regions[key], 2, value);
  } else if (take_prefix(key, "total-")) {
    note_region(lines.regions[key], 1, value);
  }
}

std::vector<EngineCounter> engine_counters(const Lines& lines) {
  std::vector<EngineCounter> counters;
  for (const auto& [name, engine] : lines.engines) {
    if (engine.capacity.value_or(0) == 0) continue;
    if (engine.nanoseconds) {
      counters.push_back({std::string(name), *engine.nanoseconds, std::nullopt, *engine.capacity});
    } else if (engine.cycles && engine.clock) {
      counters.push_back({std::string(name), *engine.cycles, engine.clock, *engine.capacity});
    }
  }
  return counters;
}

Number bytes_in_regions(const Lines& lines, bool on_device) {
  Number sum;
  for (const auto& [name, region] : lines.regions) {
    // The first is memory that the GPU cannot reach, the second the firmware's own.
    if (name == "cpu" || name.starts_with("stolen")) continue;
    if ((name.starts_with("vram") || name.starts_with("local")) != on_device) continue;
    if (!region.bytes) return std::nullopt;
    sum = sum.value_or(0) + *region.bytes;
    if (*sum > most_memory_bytes) return std::nullopt;
  }
  return sum;
}

}  // namespace

std::optional<Client> parse_fdinfo(std::string_view text) {
  Client client;
  Lines lines;
  for (std::string_view line : split(text, '\n')) {
    if (!take_prefix(line, "drm-")) continue;
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    const std::string_view key = line.substr(0, colon);
    const std::string_view value = trim(line.substr(colon + 1));
    if (key == "driver") {
      client.driver = value;
    } else if (key == "pdev") {
      client.pci_address = ascii_lower(value);
    } else if (key == "client-id") {
      client.id = to_integer<std::uint64_t>(value);
    } else {
      note_counter(lines, key, value);
    }
  }
  if (client.driver.empty()) return std::nullopt;
  client.engines = engine_counters(lines);
  client.device_bytes = bytes_in_regions(lines, true);
  client.system_bytes = bytes_in_regions(lines, false);
  return client;
}

std::optional<Client> parse_v3d_stats(std::string_view text) {
  Client everyone;
  for (const std::string_view line : split(text, '\n')) {
    // Queue, timestamp, jobs, runtime. The heading has no numbers.
    const std::vector<std::string_view> cells = split(trim(line), '\t');
    if (cells.size() != 4) continue;
    const auto timestamp = to_integer<std::uint64_t>(cells[1]);
    const auto runtime = to_integer<std::uint64_t>(cells[3]);
    if (timestamp && runtime) everyone.engines.push_back({std::string(cells[0]), *runtime, timestamp});
  }
  if (everyone.engines.empty()) return std::nullopt;
  return everyone;
}

}  // namespace gpuscope::sources::drm
