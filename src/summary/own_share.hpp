#pragma once

#include <cstdint>
#include <gpuscope/summary.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace gpuscope::recording {

/// Follows what one process and its descendants hold on each GPU, and who else is there.
class OwnShare {
 public:
  explicit OwnShare(std::uint32_t root_pid);

  void add(const Snapshot& snapshot);
  /// Fills in `own_peak_memory_bytes` and `other_processes`.
  void complete(GpuSummary& gpu) const;

 private:
  struct Share {
    Reading<std::uint64_t> peak_bytes;
    Reading<std::uint64_t> others;
    bool saw_own = false;
    Reason doubt = Reason::none;  ///< Why a peak of 0 might be wrong.
    std::set<std::uint32_t> foreign_at_start;
  };
  struct Verdict {
    std::uint64_t start_time = 0;
    bool own = false;
  };
  using Verdicts = std::map<std::uint32_t, Verdict>;

  void add_processes(const std::vector<Process>& processes, Share& share, Verdicts& verdicts) const;
  /// Nothing for a process that ended before we could look.
  std::optional<Verdict> judge(std::uint32_t pid) const;

  std::uint32_t root_pid_;
  std::string system_root_;
  bool started_ = false;
  Verdicts verdicts_;
  std::map<std::string, Share> shares_;
};

}  // namespace gpuscope::recording
