#include "hosts/watched_host.hpp"

#include <algorithm>
#include <gpuscope/system.hpp>
#include <utility>

#include "hosts/faults.hpp"
#include "snapshot/readings.hpp"
#include "snapshot/selection.hpp"
#include "snapshot/states.hpp"

namespace gpuscope::hosts {
namespace {

/// The reading thread's own deadline comes this much sooner, since it knows more of the cause.
constexpr std::chrono::milliseconds deadline_slack{250};

/// One reading may be missed, and the next held up by a GPU that hangs.
Clock::duration freshness(const HostsOptions& options) {
  return 2 * options.interval + std::min(options.timeout, Options().timeout);
}

void keep_wanted(Snapshot& snapshot, const HostsOptions& options) {
  if (!options.devices.empty()) keep_selected(snapshot, options.devices);
  for (Gpu& gpu : snapshot.gpus) {
    // What bars a GPU is kept unasked, or it would pass for free.
    drop_unwanted(gpu, options.metrics | barring_metrics(gpu));
    mark_unread(gpu, options.metrics, Reason::not_supported);
  }
}

}  // namespace

WatchedHost::WatchedHost(std::string address, std::shared_ptr<const HostsOptions> options)
    : address_(std::move(address)),
      options_(std::move(options)),
      first_deadline_(Clock::now() + options_->window + options_->timeout + deadline_slack) {}

Host WatchedHost::latest() const {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  Host host{.address = address_, .problem = problem_, .snapshot = snapshot_, .reader = std::string(reader_)};
  if (!snapshot_) {
    if (!problem_)
      host.problem = now < first_deadline_ ? host_problem("connecting", "Connecting") : no_answer(options_->timeout);
    return host;
  }
  if (!problem_ && now - confirmed_at_ > freshness(*options_))
    host.problem = host_problem("late", "Its next reading is late");
  host.state = host.problem ? HostState::stale : HostState::ok;
  host.age_seconds = std::chrono::duration<double>(now - arrived_at_).count();
  return host;
}

bool WatchedHost::wait_for_answer(Clock::time_point until) const {
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, std::min(until, first_deadline_), [&] { return snapshot_ || problem_; }) ||
         Clock::now() >= first_deadline_;
}

void WatchedHost::stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  if (interrupt_) interrupt_();
  changed_.notify_all();
}

void WatchedHost::wait_for_end(Clock::time_point until) const {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, until, [&] { return ended_; });
}

void WatchedHost::answered(Answer answer, std::optional<Problem> problem) {
  keep_wanted(answer.snapshot, *options_);
  auto snapshot = std::make_shared<const Snapshot>(std::move(answer.snapshot));
  const std::lock_guard lock(mutex_);
  snapshot_.swap(snapshot);
  reader_ = answer.reader;
  problem_ = std::move(problem);
  arrived_at_ = confirmed_at_ = Clock::now();
  ++answers_;
  changed_.notify_all();
}

void WatchedHost::confirmed() {
  const std::lock_guard lock(mutex_);
  problem_.reset();
  confirmed_at_ = Clock::now();
}

void WatchedHost::failed(Problem problem) {
  const std::lock_guard lock(mutex_);
  problem_ = std::move(problem);
  changed_.notify_all();
}

void WatchedHost::ended() {
  const std::lock_guard lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

std::uint64_t WatchedHost::answers() const {
  const std::lock_guard lock(mutex_);
  return answers_;
}

bool WatchedHost::is_stopped() const {
  const std::lock_guard lock(mutex_);
  return stopped_;
}

bool WatchedHost::sleep_until(Clock::time_point until) const {
  std::unique_lock lock(mutex_);
  return !changed_.wait_until(lock, until, [&] { return stopped_; });
}

void WatchedHost::on_stop(std::function<void()> interrupt) {
  const std::lock_guard lock(mutex_);
  interrupt_ = std::move(interrupt);
  if (stopped_ && interrupt_) interrupt_();
}

}  // namespace gpuscope::hosts
