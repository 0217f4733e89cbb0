#include "profile/session.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "cuda/driver.hpp"
#include "platform/environment.hpp"
#include "platform/processes.hpp"
#include "platform/threads.hpp"
#include "profile/causes.hpp"
#include "profile/completeness.hpp"
#include "profile/tracing/tracer.hpp"
#include "report/saved_work.hpp"
#include "support/phrase.hpp"
#include "support/pimpl.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope {
namespace profiling {
namespace {

constexpr const char* nvtx_injection_variable = "NVTX_INJECTION64_PATH";

bool is_set(const char* variable) { return !platform::environment(variable).value_or("").empty(); }

std::optional<Problem> outer_profiler() {
  if (!is_set(cuda_injection_variable)) return std::nullopt;
  return Problem{"profile", "other_profiler",
                 is_set(TracingRequest::variable)
                     ? phrase("An outer 'gpuscope profile' traces this process, and gets its kernels.")
                     : phrase("Another profiler, such as Nsight, is already in place (CUDA_INJECTION64_PATH is {}), "
                              "and CUPTI serves only one.",
                              in_quotes(*platform::environment(cuda_injection_variable)))};
}

Problem cannot_trace(const std::system_error& error) {
  return {"profile", "cannot_trace", phrase("Nothing was traced: {}.", error.what())};
}

GpuSummary& summary_of(Summary& summary, const TracedGpu::Card& card) {
  const auto later = std::find_if(summary.gpus.begin(), summary.gpus.end(),
                                  [&](const GpuSummary& gpu) { return gpu.index >= card.index; });
  if (later != summary.gpus.end() && later->index == card.index) return *later;
  // CUDA can work where NVML does not, as in some containers.
  return *summary.gpus.insert(later,
                              {.index = card.index, .id = card.uuid, .name = card.name, .host = platform::host_name()});
}

bool has_started(const cuda::Driver& driver) {
  int devices = 0;
  return driver.api().cuDeviceGetCount(&devices) != cuda::error_not_initialized;
}

/// Held by the one Profiler that is running.
class SoleProfiler {
 public:
  SoleProfiler() {
    if (holder.exchange(platform::own_pid()) == platform::own_pid()) {
      throw std::invalid_argument("this process is being profiled already: end that profile before starting another");
    }
  }
  ~SoleProfiler() { holder = 0; }
  SoleProfiler(const SoleProfiler&) = delete;
  SoleProfiler& operator=(const SoleProfiler&) = delete;

 private:
  /// A pid, so that a parent's Profiler does not count in its forked child.
  static inline std::atomic<std::uint32_t> holder{0};
};

std::unique_ptr<TraceFile> start_trace_file(const std::string& path, Time origin) {
  if (path.empty()) return nullptr;
  spare_saved_work("the trace", path);
  return std::make_unique<TraceFile>(path, origin);
}

}  // namespace

Session::Session(ProfilerOptions options)
    : options_(std::move(options)), trace_(start_trace_file(options_.trace_file, origin_)), collector_(trace_.get()) {
  MeterOptions meter = options_.meter;
  meter.on_sample = [this](const Snapshot& snapshot) { on_sample(snapshot); };
  meter_.emplace(std::move(meter));
}

void Session::on_sample(const Snapshot& snapshot) {
  if (options_.meter.on_sample) options_.meter.on_sample(snapshot);
  const std::lock_guard lock(collecting_);
  if (!std::exchange(numbered_gpus_, true)) {
    collector_.number_gpus_as(snapshot, !options_.meter.system.devices.empty());
    std::vector<std::string> cards;
    for (const Gpu& gpu : snapshot.gpus) {
      if (gpu.vendor == "nvidia") cards.push_back(gpu.name);
    }
    request_.usable = cupti::releases_for(cards);
  }
  if (trace_ && !snapshot.replay) trace_->add_counters(snapshot);
}

void Session::observe_kernels(Collector::OnKernel on_kernel) {
  const std::lock_guard lock(collecting_);
  collector_.observe_kernels(std::move(on_kernel));
}

bool Session::listen() {
  obstacle_ = outer_profiler();
  if (platform::is_macos()) {
    obstacle_ = Problem{"profile", "no_cuda", phrase("Nothing was traced. {:s}", cuda::no_cuda_on_macos)};
  }
  if (obstacle_) return false;
  try {
    channel_.emplace([this](std::uint32_t stream, std::string_view bytes) {
      const std::lock_guard lock(collecting_);
      collector_.receive(stream, bytes);
    });
  } catch (const std::system_error& error) {
    obstacle_ = cannot_trace(error);
    return false;
  }
  const auto now = std::chrono::system_clock::now();
  request_.address = channel_->address();
  request_.from = to_time(now + options_.delay);
  if (options_.duration) request_.until = to_time(now + options_.delay + *options_.duration);
  began_with_cuda_ = options_.delay.count() == 0;
  return true;
}

Session::Variables Session::inject(std::string_view image, const std::vector<std::string>& command) {
  for (const std::string& word : command) command_ += (command_.empty() ? "" : " ") + shell_word(plain_text(word));
  if (!listen()) return {};
  try {
    library_.emplace(image);
  } catch (const std::system_error& error) {
    obstacle_ = cannot_trace(error);
    return {};
  }
  Variables variables{{cuda_injection_variable, library_->path()}, {TracingRequest::variable, to_text(request_)}};
  if (!is_set(nvtx_injection_variable)) variables.emplace_back(nvtx_injection_variable, library_->path());
  return variables;
}

void Session::trace_this_process() {
  const cuda::Driver driver;
  if (!driver.library()) {
    obstacle_ = Problem{"profile", "no_cuda", driver.start_failure(cuda::error_not_found)};
    return;
  }
  if (!listen()) return;
  began_with_cuda_ = began_with_cuda_ && !has_started(driver);
  traces_this_process_ = start_tracing(request_);
  if (!traces_this_process_) {
    obstacle_ =
        Problem{"profile", "forked",
                phrase("This process is a fork of one that was profiled, and CUPTI does not survive a fork. Start it "
                       "afresh (multiprocessing's \"spawn\"), or profile both with 'gpuscope profile'.")};
  }
}

void Session::stop_tracing_this_process() {
  if (!std::exchange(traces_this_process_, false)) return;
  stop_tracing();
  if (!has_started(cuda::Driver())) {
    obstacle_ =
        Problem{"profile", "no_cuda", phrase("This process did not start CUDA, so there was nothing to trace.")};
  }
}

bool Session::expects_more() {
  const std::lock_guard lock(collecting_);
  return collector_.expects_more();
}

Profile Session::finish() {
  stop_tracing_this_process();
  Profile profile{.summary = meter_->finish(), .delay_seconds = std::chrono::duration<double>(options_.delay).count()};
  if (options_.duration) profile.duration_seconds = std::chrono::duration<double>(*options_.duration).count();
  // A process that was killed together with the command needs a moment to go.
  for (int waits = 0; waits < 20 && expects_more(); ++waits) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  if (channel_) channel_->finish();
  const StreamReport streams = collector_.finish(profile, origin_);
  if (obstacle_) {
    profile.summary.problems.push_back(*obstacle_);
  } else {
    judge_completeness(profile, streams, request_.from, began_with_cuda_);
  }
  for (const auto& gpu : collector_.gpus()) {
    const auto is_this = [&](const GpuProfile& traced) { return traced.index == gpu->card().index; };
    if (std::none_of(profile.gpus.begin(), profile.gpus.end(), is_this)) continue;
    GpuSummary& summary = summary_of(profile.summary, gpu->card());
    // Work that was dropped would look like idle time.
    if (streams.dropped == 0) add_causes(summary, *gpu, profile, command_);
  }
  if (const auto failure = trace_ ? trace_->finish() : std::nullopt) {
    profile.summary.problems.push_back(
        {"profile", "trace_not_written", phrase("The timeline is cut short: {}.", *failure)});
  }
  return profile;
}

}  // namespace profiling

struct Profiler::Impl {
  explicit Impl(ProfilerOptions options) : session(std::move(options)) {}

  // First, so that a Profiler that is refused leaves the running one's trace file alone.
  std::optional<profiling::SoleProfiler> running{std::in_place};
  profiling::Session session;
  std::optional<Profile> result;
  platform::ForkWatch fork_watch;
  Impl* abandoned_before = nullptr;
};

Profiler::Profiler() : Profiler(ProfilerOptions{}) {}

Profiler::Profiler(ProfilerOptions options) : impl_(std::make_unique<Impl>(std::move(options))) {
  impl_->session.trace_this_process();
}

Profiler::~Profiler() {
  if (!impl_) return;
  if (impl_->fork_watch.forked()) {
    // Its threads stayed in the parent.
    abandon(std::move(impl_));
  } else {
    impl_->session.stop_tracing_this_process();
  }
}

Profiler::Profiler(Profiler&& other) noexcept = default;

Profiler& Profiler::operator=(Profiler&& other) noexcept {
  Profiler taken(std::move(other));
  impl_.swap(taken.impl_);
  return *this;
}

Profile Profiler::finish() {
  if (checked(impl_).fork_watch.forked()) {
    Profile nothing;
    nothing.summary.problems.push_back({"gpuscope", "forked", phrase("This Profiler was inherited through fork.")});
    return nothing;
  }
  impl_->session.stop_tracing_this_process();
  impl_->running.reset();
  if (!impl_->result) impl_->result = impl_->session.finish();
  return *impl_->result;
}

}  // namespace gpuscope
