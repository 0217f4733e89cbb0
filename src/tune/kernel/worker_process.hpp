#pragma once

#include <functional>

#include "platform/child_process.hpp"
#include "tune/kernel/worker_protocol.hpp"
#include "tune/search.hpp"

namespace gpuscope::tuning {

/// The worker faulted, died, overran its limit or was no longer waited for. It cannot be used again.
class WorkerLost : public std::runtime_error {
 public:
  WorkerLost(TuneStatus status, const std::string& message) : std::runtime_error(message), status_(status) {}
  TuneStatus status() const { return status_; }

 private:
  TuneStatus status_;
};

/// The parent's end of serve_as_worker(). The worker dies with this object, or with the thread that made it.
class WorkerProcess {
 public:
  using Cancelled = std::function<bool()>;

  /// `uuid` chooses the GPU; without one it is CUDA's first.
  WorkerProcess(const std::string& program, const std::string& uuid);

  /// These throw WorkerLost, or std::invalid_argument where the worker finds a mistake of the user's.
  void check_version(Milliseconds limit, const Cancelled& cancelled);
  WorkerMessage receive(Milliseconds limit, const Cancelled& cancelled);
  WorkerMessage ask(const WorkerMessage& request, Milliseconds limit, const Cancelled& cancelled);
  /// Ends it without waiting for the driver to clean up, which would only delay the report.
  static void dismiss(std::unique_ptr<WorkerProcess> worker) noexcept;

 private:
  [[noreturn]] void report_fault(const std::string& cause) const;

  std::string program_;
  platform::ChildProcess child_;
  std::string chatter_;
};

}  // namespace gpuscope::tuning
