#pragma once

#include <gpuscope/system.hpp>
#include <memory>
#include <string>
#include <vector>

#include "sources/source.hpp"

namespace gpuscope {

/// Where a System's snapshots come from: this machine, or a recording. Calls never overlap.
class SnapshotSource {
 public:
  SnapshotSource() = default;
  virtual ~SnapshotSource() = default;
  SnapshotSource(const SnapshotSource&) = delete;
  SnapshotSource& operator=(const SnapshotSource&) = delete;

  virtual Snapshot next(const MetricSet& wanted) = 0;
  virtual bool finished() const = 0;
  virtual Holders holders() = 0;
};

/// Starts the sources side by side, and waits for them up to `init_timeout`.
std::unique_ptr<SnapshotSource> open_live_snapshots(const Options& options,
                                                    const std::vector<sources::Source>& sources);

/// Plays `options.replay_file`, or the demo. Throws std::invalid_argument for a file without a sample.
std::unique_ptr<SnapshotSource> open_replayed_snapshots(const Options& options);

/// The other processes that hold one of `device_files`. With `every_nvidia_file`, any /dev/nvidia* counts too: that
/// works even where the driver no longer starts, which is when people look for holders.
Holders find_holders(const std::vector<std::string>& device_files, bool every_nvidia_file);

}  // namespace gpuscope
