#include <condition_variable>
#include <gpuscope/sampler.hpp>
#include <mutex>
#include <utility>

#include "monitor/latest_load.hpp"
#include "platform/threads.hpp"
#include "platform/ticker.hpp"
#include "snapshot/readings.hpp"
#include "support/pimpl.hpp"
#include "support/quantities.hpp"
#include "support/unicode.hpp"

namespace gpuscope {
namespace {

Options frame_loop_options() {
  Options options;
  options.metrics = frame_loop_metrics();
  return options;
}

Load absent_load(Reason why) noexcept { return {{}, State::unknown, why, why, why, why, why, why, why, why}; }

Load load_of(const Gpu& gpu, std::chrono::steady_clock::time_point time) {
  return {time,
          gpu.state,
          gpu.busy_percent,
          gpu.sm_active_percent,
          gpu.memory_total_bytes,
          gpu.memory_used_bytes,
          gpu.memory_free_bytes,
          gpu.own_busy_percent,
          gpu.own_memory_bytes,
          gpu.own_memory_budget_bytes};
}

}  // namespace

struct Sampler::Impl {
  Impl(std::chrono::milliseconds every, Options options)
      : interval(every), metrics(options.metrics), system(std::move(options)) {
    for (LatestLoad& load : loads) load.post(absent_load(Reason::not_supported));
    publish(system.sample());
    first = latest;
    ticker.emplace(interval, [this] { return step(); });
  }

  platform::Ticker::Wait step() {
    if (system.finished()) return std::nullopt;
    try {
      publish(sample_or_explain());
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the last sample stays until there is memory
    }
    return interval;
  }

  /// Only a recording that turns bad half way, or a lack of memory, can throw here.
  Snapshot sample_or_explain() {
    try {
      return system.sample();
    } catch (const std::exception& error) {
      Snapshot snapshot;
      snapshot.time = std::chrono::system_clock::now();
      snapshot.problems.push_back({"gpuscope", "sampling_failed", plain_text(error.what())});
      return snapshot;
    }
  }

  void publish(Snapshot snapshot) {
    const auto now = std::chrono::steady_clock::now();
    std::bitset<most_gpus> present;
    for (const Gpu& gpu : snapshot.gpus) {
      const auto index = static_cast<std::size_t>(gpu.index);
      if (index >= most_gpus) continue;
      loads[index].post(load_of(gpu, now));
      present.set(index);
    }
    const std::bitset<most_gpus> gone = std::exchange(posted, present) & ~present;
    for (std::size_t index = 0; gone.any() && index < most_gpus; ++index) {
      if (gone[index]) loads[index].post(absent_load(Reason::not_supported));
    }
    auto shared = std::make_shared<const Snapshot>(std::move(snapshot));
    {
      const std::lock_guard lock(mutex);
      latest.swap(shared);
    }
    published.notify_all();
  }

  std::shared_ptr<const Snapshot> answer_in_child() const {
    return std::make_shared<const Snapshot>(forked_snapshot(first->gpus, metrics));
  }

  static constexpr std::size_t most_gpus = 256;

  platform::ForkWatch fork_watch;
  std::chrono::milliseconds interval;
  MetricSet metrics;
  System system;
  std::array<LatestLoad, most_gpus> loads;
  std::bitset<most_gpus> posted;
  std::shared_ptr<const Snapshot> first;
  std::mutex mutex;
  std::condition_variable published;
  std::shared_ptr<const Snapshot> latest;
  Impl* abandoned_before = nullptr;
  std::optional<platform::Ticker> ticker;  // Last, so that it stops before the rest is destroyed.
};

Sampler::Sampler(std::chrono::milliseconds interval) : Sampler(interval, frame_loop_options()) {}

Sampler::Sampler(std::chrono::milliseconds interval, Options options) {
  check_interval(interval);
  impl_ = std::make_unique<Impl>(interval, std::move(options));
}

Sampler::Sampler(Sampler&& other) noexcept = default;

Sampler::~Sampler() {
  if (impl_ && impl_->fork_watch.forked()) abandon(std::move(impl_));
}

Sampler& Sampler::operator=(Sampler&& other) noexcept {
  Sampler replaced(std::move(other));
  std::swap(impl_, replaced.impl_);
  return *this;
}

Load Sampler::load(int index) const noexcept {
  if (!impl_ || static_cast<std::size_t>(index) >= Impl::most_gpus) return absent_load(Reason::not_supported);
  if (impl_->fork_watch.forked()) return absent_load(Reason::forked);
  return impl_->loads[static_cast<std::size_t>(index)].read();
}

std::shared_ptr<const Snapshot> Sampler::latest() const { return wait_for_next(nullptr, {}); }

std::shared_ptr<const Snapshot> Sampler::wait_for_next(const std::shared_ptr<const Snapshot>& seen,
                                                       std::chrono::milliseconds patience) const {
  constexpr std::chrono::milliseconds without_overflow = std::chrono::hours(24 * 365);
  Impl& self = checked(impl_);
  if (self.fork_watch.forked()) return self.answer_in_child();
  std::unique_lock lock(self.mutex);
  self.published.wait_for(lock, std::min(patience, without_overflow), [&] { return self.latest != seen; });
  return self.latest;
}

}  // namespace gpuscope
