#pragma once

#include <gpuscope/snapshot.hpp>
#include <string>

#include "support/phrase.hpp"

namespace gpuscope {

/// Whether someone must step in. A sleeping GPU is well.
inline bool is_faulty(State state) {
  return state == State::lost || state == State::unresponsive || state == State::needs_reset;
}

/// The readings which say that no program can compute on it.
inline MetricSet barring_metrics(const Gpu& gpu) {
  MetricSet barring;
  if (gpu.compute_mode.value_or("") == "prohibited") barring.add(Metric::compute_mode);
  if (!gpu.fabric_ready.value_or(true)) barring.add(Metric::fabric_ready);
  return barring;
}

/// Why a GPU in this state gave no reading.
inline Reason reason_for_state(State state) {
  switch (state) {
    case State::asleep: return Reason::asleep;
    case State::lost: return Reason::lost;
    case State::unresponsive: return Reason::timed_out;
    case State::needs_reset: return Reason::needs_reset;
    default: return Reason::not_supported;
  }
}

/// What follows "GPU 0" in a sentence: "is lost", "needs a reset".
inline std::string state_clause(State state) {
  if (state == State::needs_reset) return phrase("needs a reset");
  if (state == State::lost) return phrase("is lost");
  return state == State::unresponsive ? phrase("is unresponsive") : "is " + std::string(to_string(state));
}

/// An illegal instruction or address, and the clearing up that follows any error.
constexpr bool is_mostly_a_programs_xid(std::uint64_t code) {
  return code == 13 || code == 31 || code == 43 || code == 45;
}

}  // namespace gpuscope
