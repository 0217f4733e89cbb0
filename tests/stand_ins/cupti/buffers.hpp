#pragma once

#include <list>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "toolkit/cupti_api.hpp"

namespace stand_in_cupti {

namespace cupti = gpuscope::cupti;

/// The bytes that a record of this kind takes in a buffer: always more than gpuscope declares.
std::size_t record_bytes(cupti::ActivityKind kind);

/// Activity records, in the buffers that a profiler lends. Each thread fills its own.
class Buffers {
 public:
  /// The buffers of an earlier profiler never go back to it.
  void register_callbacks(cupti::BufferRequested* requested, cupti::BufferCompleted* completed);
  void enable(cupti::ActivityKind kind, bool enabled);
  bool is_enabled(cupti::ActivityKind kind);

  /// If its kind is enabled, or if it is made `regardless`. A `queued` kernel holds its buffer back until
  /// finish_queued().
  template <class Record>
  void add(cupti::ActivityKind kind, const Record& record, bool queued = false, bool regardless = false) {
    if (regardless || is_enabled(kind)) add_bytes(kind, &record, sizeof record, queued);
  }
  void finish_queued();
  void lose(std::size_t records);
  std::size_t take_lost();

  /// Closes the open buffers, and delivers those that are complete. False if no profiler has registered.
  bool flush(bool forced);
  bool any_is_lent();

 private:
  struct Buffer {
    std::thread::id writer;  ///< Nobody once it is closed.
    std::uint8_t* data = nullptr;
    std::size_t bytes = 0, used = 0;
    std::vector<cupti::KernelRecord*> queued = {};
  };

  void add_bytes(cupti::ActivityKind kind, const void* record, std::size_t bytes, bool queued);
  void deliver(bool forced);

  /// Taken first, and held while a profiler reads a buffer.
  std::mutex delivering_;
  std::mutex mutex_;
  cupti::BufferRequested* requested_ = nullptr;
  cupti::BufferCompleted* completed_ = nullptr;
  std::set<cupti::ActivityKind> enabled_;
  std::list<Buffer> lent_, abandoned_;
  std::size_t lost_ = 0;
};

}  // namespace stand_in_cupti
