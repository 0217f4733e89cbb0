#pragma once

#include <atomic>
#include <mutex>

#include "profile/tracing/outbox.hpp"
#include "toolkit/cupti.hpp"

namespace gpuscope::profiling {

/// Learns from CUPTI's callbacks what its records do not say. A process can have only one subscriber to these, so
/// while we hold the place, a profiler of the program's own is refused.
class DriverCalls {
 public:
  DriverCalls(const cupti::Library& cupti, Outbox& outbox) : cupti_(cupti), outbox_(outbox) {}

  bool another_has_subscribed();
  /// Ending a context frees its memory, and makes no record of that. False if it cannot be followed.
  bool follow_contexts();
  /// Keeps last_launch() up to date.
  void follow_launches(bool follow);
  bool follows_launches() const { return follows_launches_; }
  std::uint32_t last_launch() const { return last_launch_; }
  void unsubscribe();

 private:
  bool subscribe();
  static void on_callback(void* self, cupti::Domain domain, std::uint32_t id, const void* data);
  void note_first_launch(std::uint32_t launch);
  void note_launch(std::uint32_t launch);

  const cupti::Library& cupti_;
  Outbox& outbox_;

  std::mutex subscribing_;
  cupti::Subscriber subscriber_ = nullptr;
  std::atomic<bool> follows_launches_{false}, saw_a_launch_{false};
  std::atomic<std::uint32_t> last_launch_{0};
};

}  // namespace gpuscope::profiling
