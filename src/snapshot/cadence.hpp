#pragma once

#include <array>
#include <cstddef>
#include <gpuscope/snapshot.hpp>
#include <string>

namespace gpuscope::recording {

/// What lies between a sample and the one before it.
struct Step {
  bool same_run = false;   ///< Counters can be compared.
  bool joined = false;     ///< No gap: readings stand for the time between.
  double seconds = 0;      ///< 0 unless joined.
  double gap_seconds = 0;  ///< The length of a gap within one run.
};

/// The one rule for what is a gap: a new run, or a pause far longer than the recent time between samples.
class Cadence {
 public:
  Step advance(const Snapshot& snapshot);
  /// The median of the latest steps; 0 before there is one.
  double usual_seconds() const;

 private:
  bool started_ = false;
  std::string run_id_;
  double monotonic_seconds_ = 0;
  double epoch_seconds_ = 0;
  std::array<double, 5> latest_{};
  std::size_t steps_ = 0;
};

double epoch_seconds(std::chrono::system_clock::time_point time);
/// The same for one GPU in every snapshot, whichever machines a recording was joined from.
std::string gpu_key(const Snapshot& snapshot, const Gpu& gpu);

}  // namespace gpuscope::recording
