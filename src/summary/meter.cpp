#include <algorithm>
#include <gpuscope/summary.hpp>

#include "platform/processes.hpp"
#include "platform/threads.hpp"
#include "platform/ticker.hpp"
#include "snapshot/readings.hpp"
#include "summary/earlier_load.hpp"
#include "summary/own_share.hpp"
#include "support/pimpl.hpp"
#include "support/quantities.hpp"

namespace gpuscope {

MeterOptions::MeterOptions() {
  system.metrics = {Metric::processes,           Metric::busy_percent,
                    Metric::sm_active_percent,   Metric::tensor_active_percent,
                    Metric::dram_active_percent, Metric::memory_total_bytes,
                    Metric::memory_used_bytes,   Metric::temperature_celsius,
                    Metric::power_watts,         Metric::power_limit_watts,
                    Metric::throttle_reasons,    Metric::sm_occupancy_percent,
                    Metric::fp32_active_percent, Metric::default_power_limit_watts};
}

struct Meter::Impl {
  using Clock = std::chrono::steady_clock;

  explicit Impl(MeterOptions chosen)
      : options(std::move(chosen)),
        system(options.system),
        pid(options.pid != 0 ? options.pid : platform::own_pid()),
        own(pid),
        earlier_load(options.launcher ? std::nullopt : std::optional(pid)) {}

  void sample(const MetricSet& metrics) {
    Snapshot snapshot = system.sample(metrics);
    earlier_load.remove_from(snapshot);
    summarizer.add(snapshot);
    own.add(snapshot);
    if (options.on_sample) options.on_sample(snapshot);
  }

  void sample_with_energy() { sample(options.system.metrics | MetricSet{Metric::energy_joules}); }

  platform::Ticker::Wait step() {
    if (system.finished()) return std::nullopt;
    sample(options.system.metrics);
    return options.interval;
  }

  Reading<double> cpu_seconds_since_start() const {
    const Reading<platform::CpuUse> now = platform::cpu_use(pid);
    if (!now || !cpu_at_start) return now ? cpu_at_start.reason() : now.reason();
    // A descendant that leaves the tree takes its time along.
    const double of_descendants = std::max(0.0, now->descendants_seconds - cpu_at_start->descendants_seconds);
    return of_descendants + (options.launcher ? 0 : now->own_seconds - cpu_at_start->own_seconds);
  }

  MeterOptions options;
  System system;
  std::uint32_t pid;
  Summarizer summarizer;
  recording::OwnShare own;
  recording::EarlierLoad earlier_load;
  Reading<platform::CpuUse> cpu_at_start;
  Clock::time_point start;
  std::optional<Summary> result;
  platform::ForkWatch fork_watch;
  Impl* abandoned_before = nullptr;
  std::optional<platform::Ticker> ticker;  // Last, so that it stops before the rest is destroyed.
};

Meter::Meter() : Meter(MeterOptions{}) {}

Meter::Meter(MeterOptions options) {
  check_interval(options.interval);
  impl_ = std::make_unique<Impl>(std::move(options));
  impl_->sample_with_energy();
  if (impl_->options.launcher) platform::keep_descendants_cpu_use();
  impl_->cpu_at_start = platform::cpu_use(impl_->pid);
  impl_->start = Impl::Clock::now();
  impl_->ticker.emplace(impl_->options.interval, [impl = impl_.get()] { return impl->step(); });
}

Meter::~Meter() {
  // Its thread stayed in the parent, perhaps in the middle of changing the state.
  if (impl_ && impl_->fork_watch.forked()) abandon(std::move(impl_));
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
    summary.problems.push_back(
        problem_with_remedy("gpuscope", "forked", "This Meter was inherited through fork.", "Make a new one."));
    return summary;
  }
  if (impl_->result) return *impl_->result;
  const auto elapsed = Impl::Clock::now() - impl_->start;
  const Reading<double> cpu_seconds = impl_->cpu_seconds_since_start();
  impl_->ticker->stop();
  impl_->ticker->check();
  if (!impl_->system.finished()) impl_->sample_with_energy();

  summary = impl_->summarizer.summary();
  summary.wall_seconds = std::chrono::duration<double>(elapsed).count();
  summary.cpu_seconds = cpu_seconds;
  if (!summary.replay) summary.interval_seconds = std::chrono::duration<double>(impl_->options.interval).count();
  for (GpuSummary& gpu : summary.gpus) impl_->own.complete(gpu);
  impl_->result = summary;
  return summary;
}

}  // namespace gpuscope
