#pragma once

#include <gpuscope/system.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "platform/ticker.hpp"

namespace gpuscope::tuning {

/// Watches, while a search runs, for what would distort its timings: throttling, and other processes on the GPU.
class DisturbanceWatch {
 public:
  /// `gpu` is a selector. Without one it watches a machine's only GPU, or those that this process's children use.
  explicit DisturbanceWatch(std::string gpu);

  /// Takes a last look, and gives a sentence for each kind of disturbance, and one if the watching itself failed.
  std::vector<std::string> finish();

 private:
  void look();
  void inspect(const Gpu& gpu, bool surely_in_use);

  std::string gpu_;
  std::optional<System> system_;
  ThrottleReasons throttle_;
  std::set<std::string> strangers_;
  std::string failure_;
  std::optional<platform::Ticker> ticker_;  // Last, so that it stops before the rest is destroyed.
};

}  // namespace gpuscope::tuning
