#pragma once

#include "sources/nvml/query.hpp"

// The reads that keep nothing from one sample to the next.
namespace gpuscope::nvml {

/// Name, UUID, PCI address and driver version. False where a temporary failure makes another try worthwhile.
bool read_identity(Query& query, Gpu& gpu);
Reading<std::string> driver_version(const Api& api);
/// On Jetsons up to Orin, NVML knows the name. For the rest it answers nothing, or succeeds with zeros and junk.
bool is_tegra(const Gpu& gpu);

struct MemoryFigures {
  Reading<std::uint64_t> total;
  Reading<std::uint64_t> used;
  Reading<std::uint64_t> free;
  Reading<std::uint64_t> reserved;
};

MemoryFigures read_memory(Query& query);
Reading<double> chip_temperature(Query& query);
/// All but power and `fan_percent`.
void read_gauges(Query& query, Gpu& gpu);
void read_error_counts(Query& query, Gpu& gpu);

}  // namespace gpuscope::nvml
