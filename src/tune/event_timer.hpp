#pragma once

#include <optional>

#include "cuda/driver.hpp"
#include "tune/search.hpp"

namespace gpuscope::tuning {

/// Times work on one stream of the current context. Its members throw cuda::Error.
class EventTimer {
 public:
  EventTimer(const cuda::Driver& driver, cuda::Handle stream);
  ~EventTimer();
  EventTimer(const EventTimer&) = delete;
  EventTimer& operator=(const EventTimer&) = delete;

  void start();
  /// The milliseconds since start(), once the stream has caught up. Nothing if it has not within `limit`.
  std::optional<double> stop(Milliseconds limit);

 private:
  const cuda::Driver& driver_;
  cuda::Handle stream_;
  cuda::Handle start_ = nullptr;
  cuda::Handle stop_ = nullptr;
};

}  // namespace gpuscope::tuning
