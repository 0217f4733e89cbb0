#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <thread>

namespace gpuscope {

/// A thread for calls that cannot be cancelled. It runs one job at a time, so a hung call costs one thread and no more.
class Worker {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  /// The thread keeps `owned` alive for its jobs, and lets go of it when it ends.
  explicit Worker(std::shared_ptr<void> owned);
  /// Leaves the thread behind unless finish() saw it end.
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  bool busy() const;
  /// Only while not busy. The job must not throw.
  void start(std::function<void()> job);
  /// Whether the job ended in time.
  bool wait_until(Deadline deadline) const;

  /// Asks the thread to end after its job.
  void dismiss();
  /// Waits for a dismissed thread to end, unless it is stuck in a job.
  void finish(Deadline deadline);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace gpuscope
