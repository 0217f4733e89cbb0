#pragma once

#include <cstdint>
#include <gpuscope/snapshot.hpp>
#include <map>
#include <optional>
#include <string>

namespace gpuscope::recording {

/// NVIDIA's busy and power readings look back up to a second, so the first ones of a measurement can be those of the
/// job before it. This makes them `needs_window`, on a GPU that had just worked and that nobody else is using.
class EarlierLoad {
 public:
  /// `own_pid` is the measured process, where that may be on a GPU already.
  explicit EarlierLoad(std::optional<std::uint32_t> own_pid) : own_pid_(own_pid) {}

  /// Takes each snapshot in turn, from the one before the start.
  void remove_from(Snapshot& snapshot);

 private:
  struct Lingering {
    bool busy = false;
    bool power = false;
  };

  bool is_shared(const Gpu& gpu) const;
  void note_first_reading(const Gpu& gpu);

  std::optional<std::uint32_t> own_pid_;
  std::optional<double> start_seconds_;
  std::map<std::string, Lingering> gpus_;
};

}  // namespace gpuscope::recording
