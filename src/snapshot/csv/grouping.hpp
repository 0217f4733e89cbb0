#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <gpuscope/snapshot.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "snapshot/csv/row.hpp"

namespace gpuscope::recording::csv {

/// Gathers rows into snapshots, and gives each GPU the same identity in all of them.
class Grouping {
 public:
  /// The row must name its GPU. Returns whether that GPU's time went back within a run.
  /// Throws std::invalid_argument for too many GPUs, and for rows that share a time without seconds.
  bool add(Row&& row);
  void finish();
  /// The next whole snapshot, if there is one yet.
  std::optional<Snapshot> take();

 private:
  using Time = std::chrono::system_clock::time_point;

  struct KnownGpu {
    int index = 0;
    std::string id, uuid, bus_id, name;
    std::string given_id;
    std::string latest_run;
    Time latest;
    std::uint64_t latest_snapshot = 0;
    int in_this_second = 0;
    int in_second_before = 0;
  };

  KnownGpu& identify(Row& row);
  static Time spread_time(KnownGpu& known, const Stamp& stamp);

  std::map<std::string, std::vector<KnownGpu>> by_host_;
  std::size_t gpu_count_ = 0;
  Snapshot open_;
  std::uint64_t snapshots_ = 0;
  Time latest_row_;
  std::deque<Snapshot> whole_;
};

}  // namespace gpuscope::recording::csv
