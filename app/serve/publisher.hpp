#pragma once

#include <chrono>
#include <gpuscope/system.hpp>
#include <memory>

#include "platform/ticker.hpp"
#include "serve/pages.hpp"

namespace gpuscope::app::serve {

/// Samples on a thread of its own, and keeps the pages of the last sample.
class Publisher {
 public:
  Publisher(Options options, const PageSettings& settings);
  /// A stop request must not wait for a driver that is starting.
  ~Publisher() { ticker_.leave(); }

  /// Never waits for a driver.
  std::shared_ptr<const Pages> pages() const;
  void wait_for_first_sample(std::chrono::milliseconds patience) const { ticker_.wait_for_first_step(patience); }
  /// Throws what ended the sampling, if anything has: a `-i` that matches nothing, or a bad recording.
  void check() const { ticker_.check(); }

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  platform::Ticker ticker_;
};

}  // namespace gpuscope::app::serve
