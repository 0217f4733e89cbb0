#pragma once

#include <map>

#include "summary/coverage.hpp"
#include "summary/load.hpp"
#include "summary/tallies.hpp"

namespace gpuscope::recording {

/// The part of the time that findings judge: from a GPU's first work to its last, without the program's start-up and
/// exit. It is found in constant memory, from steps in any order.
class TimeInUse {
 public:
  /// Each reading stands for the time before it, since all of them look back.
  void add(PendingSteps& pending, const SampleStep& step, const Load& load);
  /// Of no length where the GPU never worked.
  LoadSums sums() const;

 private:
  /// Bursts of load and the rests between them. Only the first and the last few are kept apart.
  class Bursts {
   public:
    void add(const Coverage::Stretch& when, bool loaded, const LoadSums& sums);
    LoadSums without_brief_ends() const;

   private:
    struct Phase {
      double to = 0;
      bool loaded = false;
      LoadSums sums;
    };
    using Phases = std::map<double, Phase>;  ///< By their start.

    void merge_next_into(Phases::iterator phase);
    void make_room();

    Phases phases_;
  };

  Coverage counted_;
  LoadSums totals_;
  Bursts of_any_load_;
  Bursts of_heavy_load_;
};

}  // namespace gpuscope::recording
