#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <thread>

namespace gpuscope::platform {

/// A thread that repeats a step without drifting. An exception from the step ends it, and is kept for check().
class Ticker {
 public:
  /// The time from one step's tick to the next, or nothing to end.
  using Wait = std::optional<std::chrono::milliseconds>;

  /// With a `first_wait` of 0 the first step always runs. `on_failure` is called on the thread, and must not throw.
  /// Throws std::system_error if no thread can be started.
  Ticker(std::chrono::milliseconds first_wait, std::function<Wait()> step, std::function<void()> on_failure = {});
  ~Ticker() { stop(); }
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

  /// Waits for a step that is under way.
  void stop();
  /// Stops without waiting, for a step that may hang in a driver. That step must own all that it uses.
  void leave();
  /// A paused thread does not wake.
  void pause(bool paused);
  /// Returns once the first step has ended, even by failing, or after `patience`.
  void wait_for_first_step(std::chrono::milliseconds patience) const;
  /// Throws what a step threw, if any did.
  void check() const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace gpuscope::platform
