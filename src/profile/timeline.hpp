#pragma once

#include <gpuscope/profile.hpp>
#include <map>
#include <unordered_map>
#include <vector>

#include "profile/events.hpp"

namespace gpuscope::profiling {

inline double seconds_of(Time nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

/// A kernel or a copy, or the end of a wait for them.
struct Work {
  enum class Kind : std::uint8_t { kernel, copy, wait };

  Time start = 0, end = 0;
  std::uint64_t bytes_or_shape = 0;  ///< For a kernel, the index of its shape.
  std::uint32_t kernel = 0;
  std::uint32_t pid = 0, stream = 0;
  Kind kind = Kind::kernel;
  Direction direction = {};
  bool pageable = false;
  bool in_graph : 1 = false;
  /// Its process had not done this before. The pause that leads up to it is loading or compiling, and does not recur.
  bool first_use : 1 = false;
};

/// What a GPU did over a stretch of time.
struct Activity {
  Time span = 0;
  Time in_kernels = 0;
  Time busy = 0;
  Time in_host_copies = 0;      ///< With no kernel running.
  Time in_pageable_copies = 0;  ///< Likewise.
  Time in_one_off_pauses = 0;
  Time in_long_gaps = 0;
  Time in_short_gaps = 0;  ///< Without what tracing added to them.
  Time in_tracing = 0;
  std::int64_t long_gaps = 0;
  std::int64_t launches = 0, graph_kernels = 0;
  std::int64_t synchronisations = 0, blocking_reads = 0;

  /// One wait often makes both a copy's record and a synchronisation's.
  std::int64_t waits() const { return std::max(synchronisations, blocking_reads); }
  /// The span as it would be without tracing, and without pauses that happen only once.
  Time recurring_span() const { return span - in_tracing - in_one_off_pauses; }
};

/// Divides one GPU's time among kernels, copies and kinds of idleness, in constant memory.
class Timeline {
 public:
  /// In order of start. Work that comes late is allowed for only as well as the slices resolve.
  void add(const Work& work);

  Activity whole() const { return since({}); }
  /// After the warm-up.
  Activity steady() const;
  /// Fills in the times. `origin` is the start of the profile.
  void describe(GpuProfile& gpu, Time origin) const;

 private:
  /// The union of intervals that arrive in order of start.
  struct Coverage {
    Time edge = 0;
    /// The start of the part that is new; `end` if none is.
    Time extend(Time start, Time end, Time& total);
  };
  struct Slice {
    Time in_kernels = 0, busy = 0;
  };
  struct KernelHistory {
    Activity before_first_launch;
    std::int64_t launches = 0;
  };
  struct Gap {
    Time offset, length;
  };

  void add_gap(Time length, const Work& next);
  void add_late_part(const Work& work, Time end);
  void widen_slices();
  /// Calls `visit(slice, its start, the time that it shares with the interval)`.
  template <class Visit>
  void for_each_slice(Time start, Time end, Visit visit);
  Activity since(const Activity& earlier) const;

  Activity totals_;
  Time first_start_ = 0, last_start_ = 0;
  Coverage kernels_, all_, kernels_and_host_copies_, kernels_and_pageable_copies_;
  Time kernels_and_host_copies_total_ = 0, kernels_and_pageable_copies_total_ = 0;
  Time late_busy_ = 0;
  std::unordered_map<std::uint32_t, KernelHistory> histories_;
  std::vector<Gap> longest_gaps_;  ///< Longest first.
  int slice_bits_ = 8;
  std::map<Time, Slice> slices_;  ///< By start, shifted by `slice_bits_`.
};

}  // namespace gpuscope::profiling
