#include "top/sample_thread.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

#include "platform/threads.hpp"
#include "support/timestamps.hpp"
#include "top/probe.hpp"

namespace gpuscope::app::top {
namespace {

constexpr std::size_t longest_backlog = 128;
/// The demo opens with this much of its past already in the graphs.
constexpr int demo_head_start = 102;

std::chrono::milliseconds recorded_pace(double seconds) {
  if (seconds >= 0.01 && seconds < 1) return std::chrono::milliseconds(static_cast<std::int64_t>(seconds * 1000));
  return default_interval;
}

}  // namespace

struct SampleThread::Shared {
  using Clock = std::chrono::steady_clock;

  std::mutex mutex;
  std::condition_variable arrived;
  std::condition_variable steered;
  News news;
  std::exception_ptr failure;
  std::function<void()> wake;
  bool paused = false;
  bool with_facts = false;
  bool closed = false;

  template <class Change>
  void publish(Change change) {
    const std::lock_guard lock(mutex);
    change();
    arrived.notify_one();
    if (wake) wake();
  }

  /// False once the thread is to end.
  bool rest_until(Clock::time_point time) {
    std::unique_lock lock(mutex);
    steered.wait_until(lock, time, [&] { return closed; });
    steered.wait(lock, [&] { return closed || (!paused && news.samples.size() < longest_backlog); });
    return !closed;
  }

  bool wants_facts() {
    const std::lock_guard lock(mutex);
    return with_facts;
  }

  void run(Options options, std::optional<std::chrono::milliseconds> interval) {
    int head_start = options.demo ? demo_head_start : 0;
    options.on_notice = [this](const std::string& notice) {
      publish([&] {
        if (news.notices.size() < longest_backlog) news.notices.push_back(notice);
      });
    };
    Probe probe(std::move(options));
    Clock::time_point tick = Clock::now();
    std::optional<double> last_seconds;
    for (bool more = true; more;) {
      Sample sample = probe.read(wants_facts());
      const double step = sample.snapshot.monotonic_seconds - last_seconds.value_or(0);
      const bool keeps_pace = sample.snapshot.replay && !interval && last_seconds;
      last_seconds = sample.snapshot.monotonic_seconds;
      more = !sample.last;
      publish([&] { news.samples.push_back(std::move(sample)); });
      if (head_start > 0) {
        --head_start;
      } else {
        tick = next_tick(tick, keeps_pace ? recorded_pace(step) : interval.value_or(default_interval));
      }
      more = more && rest_until(tick);
    }
  }
};

SampleThread::SampleThread(Options options, std::optional<std::chrono::milliseconds> interval)
    : shared_(std::make_shared<Shared>()) {
  platform::start_in_background([shared = shared_, options = std::move(options), interval] {
    try {
      shared->run(options, interval);
    } catch (...) {
      shared->publish([&] { shared->failure = std::current_exception(); });
    }
  });
}

SampleThread::~SampleThread() {
  const std::lock_guard lock(shared_->mutex);
  shared_->closed = true;
  shared_->wake = nullptr;
  shared_->steered.notify_one();
}

SampleThread::News SampleThread::take(std::chrono::milliseconds patience) {
  std::unique_lock lock(shared_->mutex);
  if (patience.count() > 0) {
    shared_->arrived.wait_for(lock, patience, [&] { return shared_->failure || !shared_->news.samples.empty(); });
  }
  if (shared_->failure) std::rethrow_exception(shared_->failure);
  if (shared_->news.samples.size() >= longest_backlog) shared_->steered.notify_one();
  return std::exchange(shared_->news, {});
}

void SampleThread::on_news(std::function<void()> wake) {
  const std::lock_guard lock(shared_->mutex);
  shared_->wake = std::move(wake);
}

void SampleThread::steer(bool paused, bool with_facts) {
  const std::lock_guard lock(shared_->mutex);
  shared_->with_facts = with_facts;
  if (std::exchange(shared_->paused, paused) && !paused) shared_->steered.notify_one();
}

}  // namespace gpuscope::app::top
