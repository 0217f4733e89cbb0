#pragma once

#include <atomic>
#include <initializer_list>
#include <map>
#include <mutex>
#include <unordered_map>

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
  /// Memory that is made with cuMemCreate, or freed by ending its context. False if it cannot be followed.
  bool follow_memory();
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
  /// It is freed once it has been released and has no mapping left.
  struct PhysicalMemory {
    std::uint64_t bytes;
    std::uint32_t device;
    std::uint64_t references = 1;
  };

  bool listen_to(std::initializer_list<cupti::DriverCall> calls);
  static void on_callback(void* self, cupti::Domain domain, std::uint32_t id, const void* data);
  void on_launch_or_wait(cupti::DriverCall call, const cupti::CallbackData& data);
  bool may_be_capturing(cupti::DriverCall call, const cupti::CallbackData& data) const;
  void on_memory_call(cupti::DriverCall call, const void* parameters);
  void drop_reference(std::uint64_t number, Outbox::Batch& batch);

  const cuda::Driver& driver_;
  const cupti::Library& cupti_;
  Outbox& outbox_;

  std::mutex subscribing_;
  cupti::Subscriber subscriber_ = nullptr;
  std::atomic<bool> follows_launches_{false}, detaching_{false}, refusal_reported_{false};
  std::atomic<std::uint32_t> last_launch_{0};

  // The outbox's lock guards these. The driver reuses a released handle while its memory is still mapped, so each
  // piece of memory has a number of its own.
  std::uint64_t pieces_made_ = 0;
  std::unordered_map<std::uint64_t, PhysicalMemory> pieces_;
  std::unordered_map<std::uint64_t, std::uint64_t> piece_of_handle_;
  std::map<cuda::DevicePointer, std::uint64_t> piece_at_address_;
};

}  // namespace gpuscope::profiling
