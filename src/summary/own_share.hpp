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
  struct Owner {
    std::uint64_t start_time = 0;  ///< Tells a reused pid from the earlier process.
    bool own = false;
  };
  using Owners = std::map<std::uint32_t, Owner>;

  void add_processes(const std::vector<Process>& processes, Share& share, Owners& owners) const;
  /// Nothing for a process that ended before we could look.
  std::optional<Owner> owner_of(std::uint32_t pid) const;

  std::uint32_t root_pid_;
  std::string system_root_;
  bool started_ = false;
  Owners owners_;
  std::map<std::string, Share> shares_;
};

}  // namespace gpuscope::recording
