#include <condition_variable>
#include <exception>
#include <gpuscope/summary.hpp>
#include <mutex>

#include "platform/processes.hpp"
#include "platform/threads.hpp"
#include "summary/own_share.hpp"
#include "support/pimpl.hpp"
#include "support/quantities.hpp"
#include "support/timestamps.hpp"

namespace gpuscope {

MeterOptions::MeterOptions() {
  system.metrics = {
      Metric::processes,           Metric::busy_percent,       Metric::sm_active_percent, Metric::tensor_active_percent,
      Metric::dram_active_percent, Metric::memory_total_bytes, Metric::memory_used_bytes, Metric::temperature_celsius,
      Metric::power_watts,         Metric::power_limit_watts,  Metric::throttle_reasons};
}

struct Meter::Impl {
  using Clock = std::chrono::steady_clock;

  explicit Impl(MeterOptions chosen)
      : options(std::move(chosen)), system(options.system), own(options.pid != 0 ? options.pid : platform::own_pid()) {}

  void sample(const MetricSet& metrics) {
    const Snapshot snapshot = system.sample(metrics);
    summarizer.add(snapshot);
    own.add(snapshot);
    if (options.on_sample) options.on_sample(snapshot);
  }

  void sample_with_energy() { sample(options.system.metrics | MetricSet{Metric::energy_joules}); }

  bool sleep_until(Clock::time_point tick) {
    std::unique_lock lock(mutex);
    return !wake.wait_until(lock, tick, [&] { return stopping; });
  }

  void keep_sampling() {
    try {
      for (auto tick = start; !system.finished() && sleep_until(tick = next_tick(tick, options.interval));) {
        sample(options.system.metrics);
      }
    } catch (...) {
      failure = std::current_exception();
    }
  }

  void stop() {
    {
      const std::lock_guard lock(mutex);
      stopping = true;
    }
    wake.notify_one();
    if (thread.joinable()) thread.join();
  }

  MeterOptions options;
  System system;
  Summarizer summarizer;
  recording::OwnShare own;
  Clock::time_point start;
  std::exception_ptr failure;
  std::optional<Summary> result;

  platform::ForkWatch fork_watch;
  std::mutex mutex;
  std::condition_variable wake;
  bool stopping = false;
  std::thread thread;
  Impl* abandoned_before = nullptr;
};

Meter::Meter() : Meter(MeterOptions{}) {}

Meter::Meter(MeterOptions options) {
  check_interval(options.interval);
  impl_ = std::make_unique<Impl>(std::move(options));
  impl_->sample_with_energy();
  impl_->start = Impl::Clock::now();
  impl_->thread = platform::start_quiet_thread([impl = impl_.get()] { impl->keep_sampling(); });
}

Meter::~Meter() {
  if (!impl_) return;
  if (impl_->fork_watch.forked()) {
    // Its thread stayed in the parent, perhaps in the middle of changing any of this.
    abandon(std::move(impl_));
  } else {
    impl_->stop();
  }
}

Meter::Meter(Meter&& other) noexcept = default;

Meter& Meter::operator=(Meter&& other) noexcept {
  Meter taken(std::move(other));
  impl_.swap(taken.impl_);
  return *this;
}

Summary Meter::finish() {
  Summary summary;
  if (checked(impl_).fork_watch.forked()) {
    summary.problems.push_back({"gpuscope", "forked", "This Meter was inherited through fork. Make a new one."});
    return summary;
  }
  if (impl_->result) return *impl_->result;
  const auto elapsed = Impl::Clock::now() - impl_->start;
  impl_->stop();
  if (impl_->failure) std::rethrow_exception(impl_->failure);
  if (!impl_->system.finished()) impl_->sample_with_energy();

  summary = impl_->summarizer.summary();
  summary.wall_seconds = std::chrono::duration<double>(elapsed).count();
  if (!summary.replay) summary.interval_seconds = std::chrono::duration<double>(impl_->options.interval).count();
  for (GpuSummary& gpu : summary.gpus) impl_->own.complete(gpu);
  impl_->result = summary;
  return summary;
}

}  // namespace gpuscope
