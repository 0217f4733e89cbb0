#pragma once

#include <atomic>
#include <initializer_list>
#include <mutex>

#include "cuda/driver.hpp"
#include "profile/tracing/outbox.hpp"
#include "toolkit/cupti.hpp"

namespace gpuscope::profiling {

/// Learns from CUPTI's callbacks what its records do not say. A process can have only one subscriber to these, so
/// while we hold the place, a profiler of the program's own is refused.
class DriverCalls {
 public:
  DriverCalls(const cuda::Driver& driver, const cupti::Library& cupti, Outbox& outbox)
      : driver_(driver), cupti_(cupti), outbox_(outbox) {}

  bool another_has_subscribed();
  /// Ending a context frees its memory, and makes no record of that. False if it cannot be followed.
  bool follow_contexts();
  /// Keeps last_launch() up to date.
  void follow_launches();
  bool follows_launches() const { return follows_launches_; }
  std::uint32_t last_launch() const { return last_launch_; }

  /// Even with nothing enabled, CUPTI slows each launch by a tenth. This takes it out of the process at the
  /// program's next launch or wait, which is where that is safe.
  void detach_at_next_call();
  /// Gives up the place, and any detaching that is still to come.
  void unsubscribe();

 private:
  bool listen_to(std::initializer_list<cupti::DriverCall> calls);
  static void on_callback(void* self, cupti::Domain domain, std::uint32_t id, const void* data);
  void note_first_launch(std::uint32_t launch);
  void on_launch_or_wait(cupti::DriverCall call, const cupti::CallbackData& data);
  bool may_be_capturing(cupti::DriverCall call, const cupti::CallbackData& data) const;

  const cuda::Driver& driver_;
  const cupti::Library& cupti_;
  Outbox& outbox_;

  std::mutex subscribing_;
  cupti::Subscriber subscriber_ = nullptr;
  std::atomic<bool> follows_launches_{false}, saw_a_launch_{false}, detaching_{false};
  std::atomic<std::uint32_t> last_launch_{0};
};

}  // namespace gpuscope::profiling
