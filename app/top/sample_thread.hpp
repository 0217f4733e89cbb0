#pragma once

#include <chrono>
#include <functional>
#include <gpuscope/system.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "top/model.hpp"

namespace gpuscope::app::top {

inline constexpr std::chrono::milliseconds default_interval{1000};

/// Takes samples on a thread of its own, so that nothing a driver does can hold up the keys.
class SampleThread {
 public:
  struct News {
    std::vector<Sample> samples;
    std::vector<std::string> notices;
  };

  /// Without an interval a replay keeps its recorded pace, but at least one sample a second.
  SampleThread(Options options, std::optional<std::chrono::milliseconds> interval);
  /// Does not wait for the thread, which may be inside a driver.
  ~SampleThread();
  SampleThread(const SampleThread&) = delete;
  SampleThread& operator=(const SampleThread&) = delete;

  /// Waits at most `patience` for a sample, then gives what has come. Throws what ended the sampling.
  News take(std::chrono::milliseconds patience = {});
  /// `wake` is called on the sampling thread whenever there is something to take.
  void on_news(std::function<void()> wake);
  void steer(bool paused, bool with_facts);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace gpuscope::app::top
