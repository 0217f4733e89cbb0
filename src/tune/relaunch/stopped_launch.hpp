#pragma once

#include <array>
#include <map>
#include <optional>

#include "tune/event_timer.hpp"
#include "tune/relaunch/buffer_check.hpp"
#include "tune/relaunch/messages.hpp"
#include "tune/relaunch/saved_memory.hpp"

namespace gpuscope::relaunch {

/// A call that launches a kernel, as the program made it.
struct LaunchCall {
  std::string_view symbol;
  cuda::Handle function = nullptr;
  Shape shape;
  cuda::Handle stream = nullptr;
  void** arguments = nullptr;
  void** extra = nullptr;
  bool cooperative = false, in_clusters = false;
};

/// Repeats a launch that the program is about to make, with other shapes, each time from the same memory. The GPU must
/// be idle. Its members throw Refusal, and cuda::Error after a fault; those that give JSON give a reply's fields.
class StoppedLaunch {
 public:
  /// Saves the memory.
  StoppedLaunch(const cuda::Driver& driver, const LaunchCall& call, const std::vector<Allocation>& allocations);

  /// Runs the launch as written, until it is known what is right.
  Json learn(OutputCheck check, double tolerance);
  Json run(const Shape& shape, bool checked);
  /// Puts back all that was saved.
  void restore();
  /// A try wrote where the launch as written does not, and so perhaps also where nothing was saved.
  bool saw_stray_writes() const { return saw_stray_writes_; }

 private:
  /// Milliseconds, or the driver's refusal.
  std::pair<double, cuda::Result> time(const Shape& shape);
  double time_as_written();
  std::optional<std::string> judge();
  std::optional<std::string> check_bounds(const Shape& shape);
  std::optional<std::string> obstacle(const Shape& shape) const;

  const cuda::Driver& driver_;
  const LaunchCall call_;
  const std::vector<Buffer> buffers_;
  const std::uint64_t allowed_shared_bytes_;
  MemoryKernels kernels_;
  SavedMemory memory_;
  tuning::EventTimer timer_;
  double timer_milliseconds_ = 0;
  OutputCheck check_ = OutputCheck::automatic;
  double tolerance_ = 0;
  std::map<std::size_t, BufferCheck> checks_;
  /// By axis, once it is known: whether threads past the last do nothing.
  std::array<std::optional<bool>, 3> ignores_extra_threads_;
  bool compares_ = true, saw_stray_writes_ = false;
};

}  // namespace gpuscope::relaunch
