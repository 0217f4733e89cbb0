#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gpuscope::terminal {

struct SignalChoice {
  int number = 0;
  std::string_view name;
  std::string_view effect;
};

/// What can be sent on this system, the usual one first.
std::vector<SignalChoice> signal_choices();

/// The present moment, on the clock that dates the start of processes.
std::uint64_t process_clock();

/// A hold on one process, which a later process with the same pid cannot inherit.
/// Failures throw std::runtime_error with the cause, such as "it has ended".
class SignalTarget {
 public:
  /// Holds the process that had `pid` at `seen_at`, a value of process_clock(). A younger one is refused.
  SignalTarget(std::uint32_t pid, std::uint64_t seen_at);
  ~SignalTarget();
  SignalTarget(const SignalTarget&) = delete;
  SignalTarget& operator=(const SignalTarget&) = delete;

  void send(const SignalChoice& signal) const;

 private:
  /// Empty while the pid still means the process that was seen.
  std::string_view objection() const;

  std::uint32_t pid_;
  std::uint64_t seen_at_;
  std::intptr_t handle_;
};

}  // namespace gpuscope::terminal
