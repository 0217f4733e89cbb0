#include <atomic>
#include <gpuscope/system.hpp>
#include <mutex>
#include <thread>

#include "monitor/snapshot_source.hpp"
#include "platform/threads.hpp"
#include "snapshot/readings.hpp"
#include "support/pimpl.hpp"

namespace gpuscope {

struct System::Impl {
  explicit Impl(const Options& options)
      : metrics(options.metrics), replays(options.demo || !options.replay_file.empty()) {
    constexpr std::chrono::hours longest_wait{24 * 365 * 10};
    for (const std::chrono::milliseconds wait : {options.timeout, options.init_timeout}) {
      if (wait.count() <= 0 || wait > longest_wait)
        throw std::invalid_argument("a timeout must be from 1 ms to ten years");
    }
    source = replays ? open_replayed_snapshots(options) : open_live_snapshots(options, sources::live_sources());
  }

  platform::ForkWatch fork_watch;
  MetricSet metrics;
  bool replays;
  std::mutex mutex;
  std::unique_ptr<SnapshotSource> source;
  /// Written once, so that a forked child can read it without the lock.
  std::vector<Gpu> first_gpus;
  std::atomic<bool> has_first_gpus{false};
  Impl* abandoned_before = nullptr;
};

System::System() : System(Options{}) {}
System::System(Options options) : impl_(std::make_unique<Impl>(options)) {}  // NOLINT(*-unnecessary-value-param)
System::System(System&& other) noexcept = default;

System::~System() {
  // In a forked child its threads are gone and its locks may be held, so it is left as it is.
  if (impl_ && impl_->fork_watch.forked()) abandon(std::move(impl_));
}

System& System::operator=(System&& other) noexcept {
  System replaced(std::move(other));
  std::swap(impl_, replaced.impl_);
  return *this;
}

Snapshot System::sample() { return sample(checked(impl_).metrics); }

Snapshot System::sample(const MetricSet& metrics) {
  Impl& self = checked(impl_);
  if (self.fork_watch.forked())
    return forked_snapshot(self.has_first_gpus ? self.first_gpus : std::vector<Gpu>{}, metrics);
  const std::lock_guard lock(self.mutex);
  Snapshot snapshot = self.source->next(metrics);
  if (!self.has_first_gpus && !snapshot.gpus.empty()) {
    self.first_gpus = snapshot.gpus;
    self.has_first_gpus = true;
  }
  return snapshot;
}

Snapshot System::sample_over(std::chrono::milliseconds window) {
  if (window.count() < 0) throw std::invalid_argument("a window cannot be negative");
  Snapshot opening = sample();
  if (impl_->replays || impl_->fork_watch.forked() || opening.gpus.empty()) return opening;
  std::this_thread::sleep_for(window);
  return sample();
}

bool System::finished() const {
  Impl& self = checked(impl_);
  if (!self.replays || self.fork_watch.forked()) return false;
  const std::lock_guard lock(self.mutex);
  return self.source->finished();
}

Holders System::holders() {
  Impl& self = checked(impl_);
  if (self.fork_watch.forked()) return {Reason::forked};
  const std::lock_guard lock(self.mutex);
  return self.source->holders();
}

}  // namespace gpuscope
