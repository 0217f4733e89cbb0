#pragma once

#include <chrono>
#include <gpuscope/system.hpp>
#include <map>
#include <optional>

#include "top/model.hpp"

namespace gpuscope::app::top {

/// Each process's share costs the driver more than all the rest together, so it is read only every few seconds, and
/// sooner when a process appears or its GPU starts or stops working.
class ProcessBusyCache {
 public:
  bool due(std::chrono::steady_clock::time_point now) const;
  /// Keeps the shares of a snapshot that has them, and fills them into one that has not.
  void apply(Snapshot& snapshot, bool was_read, std::chrono::steady_clock::time_point now);

 private:
  struct Shares {
    bool working = false;
    std::optional<double> busy_when_read;
    std::map<std::uint32_t, Reading<double>> by_pid;
  };

  std::map<std::string, Shares> by_gpu_;
  std::optional<std::chrono::steady_clock::time_point> read_at_;
  bool any_process_ = true;
  bool outdated_ = false;
  /// Each GPU has one process at most, and is as busy as at the last read, so no share can have changed.
  bool settled_ = false;
};

/// Reads what the screen shows, and no more.
class SampleReader {
 public:
  explicit SampleReader(Options options);

  static MetricSet metrics();
  /// `with_facts` adds what only the view of one GPU shows.
  Sample read(bool with_facts);

 private:
  void read_host(Sample& sample);

  bool replays_;
  System& system_;
  ProcessBusyCache process_busy_;
  std::optional<terminal::CpuTimes> cpu_times_;
  std::optional<double> cpu_percent_;
};

}  // namespace gpuscope::app::top
