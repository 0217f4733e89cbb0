#include "platform/ticker.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

#include "platform/threads.hpp"
#include "support/timestamps.hpp"

namespace gpuscope::platform {

struct Ticker::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  std::exception_ptr failure;
  bool stepped = false;
  bool paused = false;
  bool stopping = false;

  /// Wakes the other side only for a real change.
  template <class T>
  void set(T& field, const T& value) {
    const std::lock_guard lock(mutex);
    if (std::exchange(field, value) != value) changed.notify_all();
  }

  void run(std::chrono::milliseconds first_wait, const std::function<Wait()>& step) {
    const auto take_step = [&] {
      const Wait wait = step();
      set(stepped, true);
      return wait;
    };
    Wait wait = first_wait.count() > 0 ? first_wait : take_step();
    for (auto tick = std::chrono::steady_clock::now(); wait; wait = take_step()) {
      tick = next_tick(tick, *wait);
      std::unique_lock lock(mutex);
      changed.wait_until(lock, tick, [&] { return stopping; });
      changed.wait(lock, [&] { return stopping || !paused; });
      if (stopping) return;
    }
  }
};

Ticker::Ticker(std::chrono::milliseconds first_wait, std::function<Wait()> step, std::function<void()> on_failure)
    : shared_(std::make_shared<Shared>()) {
  thread_ = start_quiet_thread([shared = shared_, first_wait, step = std::move(step), tell = std::move(on_failure)] {
    try {
      shared->run(first_wait, step);
    } catch (...) {
      shared->set(shared->failure, std::current_exception());
      if (tell) tell();
    }
  });
}

void Ticker::stop() {
  shared_->set(shared_->stopping, true);
  if (thread_.joinable()) thread_.join();
}

void Ticker::leave() {
  if (thread_.joinable()) leave_running(std::move(thread_));
  stop();
}

void Ticker::pause(bool paused) { shared_->set(shared_->paused, paused); }

void Ticker::wait_for_first_step(std::chrono::milliseconds patience) const {
  std::unique_lock lock(shared_->mutex);
  shared_->changed.wait_for(lock, patience, [&] { return shared_->stepped || shared_->failure; });
}

void Ticker::check() const {
  const std::lock_guard lock(shared_->mutex);
  if (shared_->failure) std::rethrow_exception(shared_->failure);
}

}  // namespace gpuscope::platform
