#pragma once

#include <chrono>

#include "sources/nvml/query.hpp"

namespace gpuscope::nvml {

/// Settings, the record of wear and the NVLinks' states are slow to read and rarely change, so an answer is kept
/// for a few seconds. So is the answer that a card has no fan.
class Settings {
 public:
  void read(Query& query, Gpu& gpu);
  /// After read(), where instances or processes are wanted.
  const Reading<bool>& mig_enabled() const { return kept_.mig_enabled; }

 private:
  void read_fan(Query& query, Gpu& gpu);
  void read_limits(Query& query);
  void read_modes(Query& query);
  void read_versions(Query& query);
  void read_wear(Query& query);
  void read_nvlinks(Query& query);

  Readings kept_;
  std::chrono::steady_clock::time_point kept_until_;
};

}  // namespace gpuscope::nvml
