#pragma once

#include <gpuscope/system.hpp>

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

}  // namespace gpuscope
