#include "monitor/worker.hpp"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "platform/threads.hpp"

namespace gpuscope {

struct Worker::Shared {
  std::mutex mutex;
  std::condition_variable posted;
  std::condition_variable answered;
  std::function<void()> job;
  std::shared_ptr<void> owned;
  bool busy = false;
  bool dismissed = false;
  bool ended = false;

  bool run_next_job() {
    std::unique_lock lock(mutex);
    posted.wait(lock, [&] { return busy || dismissed; });
    if (!busy) return false;
    lock.unlock();
    std::exchange(job, nullptr)();
    announce(busy, false);
    return true;
  }

  void announce(bool& flag, bool value) {
    {
      const std::lock_guard lock(mutex);
      flag = value;
    }
    answered.notify_all();
  }

  void serve() {
    while (run_next_job()) {
    }
    owned.reset();
    announce(ended, true);
  }
};

Worker::Worker(std::shared_ptr<void> owned) : shared_(std::make_shared<Shared>()) {
  shared_->owned = std::move(owned);
  thread_ = platform::start_quiet_thread([shared = shared_] { shared->serve(); });
}

Worker::~Worker() {
  dismiss();
  if (thread_.joinable()) platform::leave_running(std::move(thread_));
}

bool Worker::busy() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->busy;
}

void Worker::start(std::function<void()> job) {
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->job = std::move(job);
    shared_->busy = true;
  }
  shared_->posted.notify_one();
}

bool Worker::wait_until(Deadline deadline) const {
  std::unique_lock lock(shared_->mutex);
  return shared_->answered.wait_until(lock, deadline, [&] { return !shared_->busy; });
}

void Worker::dismiss() {
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->dismissed = true;
  }
  shared_->posted.notify_one();
}

void Worker::finish(Deadline deadline) {
  std::unique_lock lock(shared_->mutex);
  if (shared_->busy || !shared_->answered.wait_until(lock, deadline, [&] { return shared_->ended; })) return;
  lock.unlock();
  if (thread_.joinable()) thread_.join();
}

}  // namespace gpuscope
