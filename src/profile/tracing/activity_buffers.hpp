#pragma once

#include <atomic>
#include <cstdlib>
#include <limits>
#include <memory>
#include <unordered_map>
#include <vector>

#include "profile/tracing/outbox.hpp"
#include "toolkit/cupti.hpp"

namespace gpuscope::profiling {

/// Lends CUPTI the buffers that it writes records into, and turns those that come back into events.
class ActivityBuffers {
 public:
  ActivityBuffers(const cupti::Library& cupti, Outbox& outbox)
      : cupti_(cupti), outbox_(outbox), may_refuse_(cupti.cuda_version() >= CudaVersion{12, 9}) {}

  /// Before the first record.
  void compare_clocks();
  /// Null when too much is lent already. CUPTI then counts the records as dropped.
  std::uint8_t* lend(std::size_t& bytes);
  void take_back(cuda::Handle context, std::uint32_t stream, std::uint8_t* buffer, std::size_t bytes,
                 std::size_t used_bytes);

  /// Keeps the buffers that come back from being freed, until `keep` is false again. A precaution for the end of
  /// tracing, when a call that is under way may not have finished its record.
  void keep_returned(bool keep);

  /// CUPTI 13.0 goes on recording a graph that was instantiated while it traced, and gives a launch that is under way
  /// at the end a false time. So in a process with graphs, work that ends from now on is left out. The buffers that are
  /// lent until resume() are late: neither read, kept nor waited for.
  void end() { end_ = time_now(); }
  void resume();

  /// Rises with every buffer that is asked for or given back.
  std::uint64_t traffic() const { return traffic_; }
  bool all_are_back() const { return lent_bytes_ == 0; }
  bool all_but_late_are_back() const { return awaited_bytes_ == 0; }

 private:
  using Buffer = std::unique_ptr<std::uint8_t, decltype(&std::free)>;

  /// The GPU time that the record stands for.
  Time post(const cupti::Activity& record, Outbox::Batch& batch);
  Time post_kernel(const cupti::KernelRecord& kernel, Outbox::Batch& batch);
  Time post_copy(const cupti::MemcpyRecord& copy, Outbox::Batch& batch);
  void post_memory(const cupti::MemoryRecord& memory, Outbox::Batch& batch);
  Time time_of(std::uint64_t timestamp) const { return static_cast<Time>(timestamp) + clock_offset_; }
  bool is_from_before_resuming(const cupti::Activity& record) const;
  bool is_past_the_end(std::uint64_t timestamp) const { return has_graphs_ && time_of(timestamp) > end_; }

  static constexpr std::size_t smallest_buffer = 2U << 10U, largest_buffer = 256U << 10U;
  static constexpr Time never = std::numeric_limits<Time>::max();
  /// A late buffer is known by this size.
  static constexpr std::size_t late_buffer = largest_buffer + 8;

  const cupti::Library& cupti_;
  Outbox& outbox_;
  bool may_refuse_;
  Time clock_offset_ = 0;
  std::atomic<std::size_t> next_bytes_{smallest_buffer};
  std::atomic<std::size_t> lent_bytes_{0}, awaited_bytes_{0};
  std::atomic<std::uint64_t> traffic_{0};
  std::atomic<Time> end_{never}, resumed_{0};
  // The outbox's lock guards the rest.
  bool keeps_returned_ = false;
  bool has_graphs_ = false;
  std::vector<Buffer> returned_;
  /// A wait's record names only its context.
  std::unordered_map<std::uint32_t, std::uint32_t> device_of_context_;
  /// CUPTI 11 names no device when memory is unmapped.
  std::unordered_map<std::uint64_t, std::uint32_t> device_of_mapping_;
};

}  // namespace gpuscope::profiling
