#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "profile/tallies.hpp"
#include "profile/trace_file.hpp"

namespace gpuscope::profiling {

/// All that the traced processes did on one GPU.
class TracedGpu {
 public:
  struct Card {
    int index = 0;
    std::string uuid, name;
    ComputeCapability capability;
    std::uint64_t sm_count = 0;
  };

  /// `trace` may be null.
  TracedGpu(Card card, const NameTable& symbols, TraceFile* trace)
      : card_(std::move(card)), symbols_(&symbols), trace_(trace) {}

  /// `work` says whose it is, and whether it is a first use. `kernel.name` is the id in `symbols`.
  void add(const event::Kernel& kernel, Work work);
  void add(const event::Copy& copy, Work work);
  void add(const event::Wait& wait, Work work);
  AllocationTally& allocations() { return allocations_; }

  /// Adds the GPU, its kernels and its copies, unless nothing happened on it.
  void finish(Profile& profile, Time origin);
  const Card& card() const { return card_; }
  const Timeline& timeline() const { return timeline_; }

 private:
  struct CopyTally : Tally {
    std::uint64_t bytes = 0;
  };

  void queue(const Work& work);
  void use_in_order(const Work& work);

  Card card_;
  const NameTable* symbols_;
  TraceFile* trace_;
  std::unordered_map<std::uint32_t, KernelTally> kernels_;
  std::map<std::pair<Direction, bool>, CopyTally> copies_;  ///< By direction, and whether pageable.
  AllocationTally allocations_;
  TimeOrdered<Work> work_;
  Timeline timeline_;
};

}  // namespace gpuscope::profiling
