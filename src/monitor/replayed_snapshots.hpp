#pragma once

#include <memory>

#include "monitor/snapshot_source.hpp"

namespace gpuscope {

/// Plays `options.replay_file`, or the demo. Throws std::invalid_argument for a file without a sample.
std::unique_ptr<SnapshotSource> open_replayed_snapshots(const Options& options);

}  // namespace gpuscope
