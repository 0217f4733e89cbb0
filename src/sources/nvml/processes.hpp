#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "sources/nvml/mig.hpp"
#include "sources/nvml/query.hpp"

namespace gpuscope::nvml {

/// The compute, graphics and MPS lists as one, from the GPU itself or else from each of its MIG instances.
void read_processes(Query& query, const std::vector<MigInstance>& instances, Gpu& gpu);

/// Each process's busy share, from the driver's buffer of samples: since the last read, or over the last second.
class ProcessLoad {
 public:
  /// `gpu` already has its processes and its busy figure.
  void read(Query& query, Gpu& gpu);

 private:
  Status fetch_samples(Query& query);

  std::optional<std::chrono::system_clock::time_point> last_read_;
  std::vector<ProcessSample> samples_;
};

}  // namespace gpuscope::nvml
