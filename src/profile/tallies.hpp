#pragma once

#include <algorithm>
#include <deque>
#include <gpuscope/profile.hpp>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "profile/time_ordered.hpp"
#include "profile/timeline.hpp"

// Sums of events that stay the same size however long a program runs.
namespace gpuscope::profiling {

/// Numbers the names that all processes send. 0 stands for those past the limit.
class NameTable {
 public:
  explicit NameTable(std::uint32_t most) : most_(most) {}
  std::uint32_t id_of(std::string_view name);
  std::string_view name_of(std::uint32_t id) const { return id == 0 ? "other" : std::string_view(names_[id - 1]); }

 private:
  std::uint32_t most_;
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, std::uint32_t> ids_;
};

struct Tally {
  std::uint64_t count = 0;
  Time time = 0;

  void add(Time duration) {
    ++count;
    time = std::min(time, INT64_MAX / 2) + duration;  // Ranges that overlap have no other bound.
  }
};

/// One kernel on one GPU.
struct KernelTally {
  static constexpr std::size_t most_shapes = 64;

  /// The index of its shape; `most_shapes` for one that is not kept.
  std::size_t add(const event::Kernel& kernel);
  /// Without a name, a GPU or a share. Occupancy needs `limits`.
  KernelProfile describe(const std::optional<Limits>& limits, std::uint64_t sm_count) const;

  Tally all;
  Time shortest = INT64_MAX, longest = 0;
  std::vector<std::pair<event::Shape, Tally>> shapes;
};

Occupancy occupancy_of(const LaunchShape& shape, const Limits& limits);

/// The peak of the memory that several processes hold on one GPU.
class AllocationTally {
 public:
  static constexpr std::uint32_t every_context = UINT32_MAX;

  void add(std::uint32_t process, const event::Memory& change);
  std::uint64_t finish();

 private:
  struct Change {
    Time start;
    std::uint64_t bytes;
    std::uint32_t process, context;
    event::Memory::Change what;
  };
  void apply(const Change& change);

  TimeOrdered<Change> changes_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> held_by_context_;
  std::uint64_t held_ = 0, peak_ = 0;
};

/// The NVTX ranges of one name.
struct RangeTally {
  Tally wall;
  Time in_kernels = 0;
  bool launches_known = true;
};

/// Gives one process's ranges the time of the kernels that were launched in them, which ends and arrives later.
class RangeAttribution {
 public:
  struct Ended {
    std::uint32_t name;
    std::uint64_t thread;
    Time start;
    bool nested;  ///< No range that its thread began later is still open.
  };

  explicit RangeAttribution(std::unordered_map<std::uint32_t, RangeTally>& by_name) : by_name_(&by_name) {}

  /// `begin.name` is the id in `by_name`.
  void begin(const event::RangeBegin& begin);
  std::optional<Ended> end(const event::RangeEnd& end);
  void add_kernel(std::uint32_t launch, Time duration);
  /// Kernels that were launched before this one are in no range.
  void follow_from(std::uint32_t launch);
  /// The end of the innermost range that is still open.
  std::optional<event::RangeEnd> missing_end(Time time) const;
  void finish();

 private:
  /// A range's begin or end.
  struct Boundary {
    std::uint32_t last_launch, name;
    Time kernels_before;  ///< Since the boundary before it.
    std::uint64_t range;
    bool is_end;
  };
  void add_boundary(const Boundary& boundary);
  void settle_oldest();

  std::unordered_map<std::uint32_t, RangeTally>* by_name_;
  std::map<std::uint64_t, event::RangeBegin> open_;
  std::deque<Boundary> boundaries_;
  Time kernels_after_last_ = 0, kernels_settled_ = 0;
  std::unordered_map<std::uint64_t, Time> settled_at_begin_;
  bool follows_launches_ = false;
};

}  // namespace gpuscope::profiling
