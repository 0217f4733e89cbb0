#pragma once

#include <chrono>
#include <cstdint>
#include <gpuscope/launch.hpp>
#include <gpuscope/summary.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// Which kernels take the time, and why the GPU waits. It needs CUPTI, NVIDIA's tracing library, at run time.
namespace gpuscope {

/// The launches of one kernel that had the same block, grid and resources.
struct LaunchShape {
  Dim3 block;
  Dim3 grid;
  std::uint64_t registers = 0;
  std::uint64_t static_shared_bytes = 0;
  std::uint64_t dynamic_shared_bytes = 0;
  std::uint64_t launches = 0;
  double total_seconds = 0;
  /// As `plan` works them out. Nothing for a card that the tables do not have.
  std::optional<double> occupancy_percent;
  std::optional<double> waves;
};

struct KernelProfile {
  std::string name;        ///< With namespaces and template arguments. "other" for those past the 100,000th.
  std::string short_name;  ///< For a table. It need not be unique.
  std::string symbol;
  int gpu = 0;  ///< GpuSummary::index.
  std::uint64_t launches = 0;
  double total_seconds = 0;
  double shortest_seconds = 0;
  double longest_seconds = 0;
  double share_percent = 0;         ///< Of the time of all kernels on its GPU.
  std::vector<LaunchShape> shapes;  ///< The first 64 that were seen, the largest time first.
  std::uint64_t other_shapes_launches = 0;
  double other_shapes_seconds = 0;
};

struct CopyProfile {
  int gpu = 0;
  /// "host_to_device", "device_to_host", "device_to_device", "peer" or "host_to_host". An open set.
  std::string direction;
  bool pageable = false;  ///< Its host memory was not pinned.
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  double total_seconds = 0;
};

/// The NVTX ranges of one name. Both times include those of the ranges inside them.
struct RangeProfile {
  std::string name;
  std::uint64_t count = 0;
  double wall_seconds = 0;
  /// Of the kernels that any thread of the process launched meanwhile. Nothing where launches could not be followed.
  std::optional<double> kernel_seconds;
};

/// A stretch of the timeline: how much of it was in kernels, and how much in copies alone.
struct TimeSlice {
  double kernel_seconds = 0;
  double copy_seconds = 0;
};

/// Where one GPU's time went. Time in which several things ran counts once, for the kernel.
struct GpuProfile {
  int index = 0;             ///< GpuSummary::index.
  double start_seconds = 0;  ///< Of its first work, from the start of the profile.
  double span_seconds = 0;   ///< From its first work to its last. The next three add up to it.
  double kernel_seconds = 0;
  double copy_seconds = 0;  ///< Memsets included.
  double idle_seconds = 0;
  /// The start of the span, in which kernels that recur were still being launched for the first time.
  double warm_up_seconds = 0;
  double steady_idle_seconds = 0;               ///< The idle time after that.
  std::optional<double> steady_kernel_seconds;  ///< And the kernel time.
  double tracing_seconds = 0;                   ///< An estimate of the idle time that tracing itself added.
  double one_off_idle_seconds = 0;              ///< Pauses that do not recur, such as loading, or saving a result.
  std::uint64_t launches = 0;
  std::uint64_t waits = 0;  ///< Times that the host waited for it.
  std::uint64_t memsets = 0;
  /// The most that the program's processes had allocated together, without CUDA's own memory.
  std::optional<std::uint64_t> peak_allocated_bytes;
  bool peak_allocated_is_lower_bound = false;  ///< Some allocations were made while they could not be seen.
  /// At most 256 equal slices that cover the span. The first starts at `timeline_start_seconds`.
  std::vector<TimeSlice> timeline;
  double timeline_start_seconds = 0;
  double slice_seconds = 0;
};

struct Profile {
  /// What sampling saw. Its GPUs hold the findings, and its problems say what tracing missed.
  Summary summary;
  bool complete = false;  ///< All GPU work was traced, for as long as was asked.
  std::uint64_t dropped_records = 0;
  std::string cupti;  ///< The file that traced.
  double delay_seconds = 0;
  std::optional<double> duration_seconds;

  std::vector<GpuProfile> gpus;  ///< Those on which work or memory was traced.
  /// Each has the largest time first.
  std::vector<KernelProfile> kernels;
  std::vector<CopyProfile> copies;
  std::vector<RangeProfile> ranges;
};

struct ProfilerOptions {
  MeterOptions meter;
  /// Tracing starts this much later, and lasts no longer than `duration`.
  std::chrono::milliseconds delay{0};
  std::optional<std::chrono::milliseconds> duration;
  /// Where to write a timeline that Perfetto opens.
  std::string trace_file;
};

/// Profiles this process from its construction to finish(), as `gpuscope profile` does a command. Without a GPU or
/// CUPTI, or beside another profiler, the profile is not complete, and says why. Use it from one thread at a time.
class Profiler {
 public:
  /// The constructors throw as Meter does, std::system_error for a trace file that cannot be written, and
  /// std::invalid_argument while another Profiler runs.
  Profiler();
  explicit Profiler(ProfilerOptions options);
  ~Profiler();
  Profiler(Profiler&& other) noexcept;
  Profiler& operator=(Profiler&& other) noexcept;
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  /// Waits for the work of this thread's CUDA context. Later calls give the same profile.
  Profile finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gpuscope
