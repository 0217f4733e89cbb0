#pragma once

#include <memory>
#include <vector>

#include "monitor/snapshot_source.hpp"
#include "sources/source.hpp"

namespace gpuscope {

/// Starts the sources side by side, and waits for them up to `init_timeout`.
std::unique_ptr<SnapshotSource> open_live_snapshots(const Options& options,
                                                    const std::vector<sources::Source>& sources);

}  // namespace gpuscope
