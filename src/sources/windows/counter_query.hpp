#pragma once

#include <chrono>
#include <memory>
#include <mutex>

#include "sources/windows_counters.hpp"

namespace gpuscope::sources::windows {

/// The GPU performance counters, through PDH. All adapters share it, since one collection covers them all.
class CounterQuery {
 public:
  using Collected = std::shared_ptr<const Collection>;

  CounterQuery();
  ~CounterQuery();
  CounterQuery(const CounterQuery&) = delete;
  CounterQuery& operator=(const CounterQuery&) = delete;

  /// Why some or all of the counters are missing; empty if none is.
  const std::string& failure() const { return failure_; }

  /// A collection that is newer than `previous`: the latest, if another adapter has just read one, or else a new one.
  /// Load is a difference of two, so with `needs_load` the first call waits for a short window to pass.
  Collected collect_after(const Collected& previous, bool needs_load);

 private:
  struct Pdh;

  std::unique_ptr<Pdh> pdh_;
  std::string failure_;
  std::mutex lock_;
  Collected latest_;
  std::chrono::steady_clock::time_point collected_at_;
};

}  // namespace gpuscope::sources::windows
