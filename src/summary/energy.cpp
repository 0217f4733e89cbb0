#include "summary/energy.hpp"

#include <algorithm>

#include "summary/tallies.hpp"

namespace gpuscope::recording {
namespace {

using EnergyPieces = std::span<const EnergyTally::Piece>;

/// The counter moves in steps, and is read a moment after the clock.
constexpr double counter_lag_seconds = 1;

double total(EnergyPieces pieces, double EnergyTally::Piece::* figure) {
  double sum = 0;
  for (const EnergyTally::Piece& piece : pieces) sum += piece.*figure;
  return sum;
}

// Power readings miss what happens between them, so the ceiling comes from the card's limit, and the floor is low.
bool power_explains(const EnergyTally::Run& run, EnergyPieces pieces, double joules) {
  constexpr double limit_if_unknown = 1000;
  const double most_watts = 1.5 * std::max(run.peak_watts, run.limit_watts > 0 ? run.limit_watts : limit_if_unknown);
  const double most = most_watts * (total(pieces, &EnergyTally::Piece::seconds) + counter_lag_seconds);
  const double least = (total(pieces, &EnergyTally::Piece::least_joules) - run.peak_watts * counter_lag_seconds) / 4;
  return std::max(0.0, least) <= joules && joules <= most;
}

EnergyTally::Piece piece_of(const SampleStep& step, const Reading<double>& before, const Reading<double>& after) {
  EnergyTally::Piece piece{step.from, step.to, step.seconds, step.joined && (before || after)};
  if (!piece.has_power) return piece;
  const double first = before ? *before : *after;
  const double second = after.value_or(first);
  piece.joules = (first + second) / 2 * step.seconds;
  // A reading is a mean over a second at most.
  piece.least_joules = std::min(first, second) * std::min(step.seconds, 1.0);
  return piece;
}

void append_piece(EnergyTally::Run& run, const EnergyTally::Piece& piece) {
  constexpr std::size_t most_pieces = 64;
  if (run.pieces.size() > run.pieces_before_doubt) {
    EnergyTally::Piece& last = run.pieces.back();
    if ((last.to == piece.from && last.has_power == piece.has_power) || run.pieces.size() >= most_pieces) {
      last = {last.from,
              piece.to,
              last.seconds + piece.seconds,
              last.has_power || piece.has_power,
              last.joules + piece.joules,
              last.least_joules + piece.least_joules};
      return;
    }
  }
  run.pieces.push_back(piece);
}

void start_from(EnergyTally::Run& run, std::optional<double> counter) {
  run.believed = counter;
  run.doubted.reset();
  run.pieces.clear();
  run.pieces_before_doubt = 0;
}

}  // namespace

void EnergyTally::add(Run& run, const SampleStep& step, const Readings& readings) {
  for (const Reading<double>* reading : {&readings.counter, &readings.watts})
    why_none_ = more_specific(why_none_, *reading ? Reason::needs_window : reading->reason());
  run.peak_watts = std::max(run.peak_watts, readings.watts.value_or(0));
  run.limit_watts = std::max(run.limit_watts, readings.limit_watts.value_or(0));
  if (step.seconds > 0) append_piece(run, piece_of(step, run.watts, readings.watts));
  run.watts = readings.watts;
  run.stands_still = readings.counter && run.believed == *readings.counter;
  if (!run.believed) {
    add_estimated(run.pieces);
    start_from(run, readings.counter ? std::optional(*readings.counter) : std::nullopt);
  } else if (readings.counter) {
    read_counter(run, *readings.counter);
  }
}

void EnergyTally::read_counter(Run& run, double counter) {
  // A counter that stands still says nothing yet: it may catch up, or be stuck.
  if (run.stands_still || counter == run.doubted || run.pieces.empty()) return;
  const EnergyPieces pieces = run.pieces;
  const EnergyPieces since_doubt = pieces.subspan(run.pieces_before_doubt);
  if (power_explains(run, pieces, counter - *run.believed)) {
    add_counted(pieces, *run.believed, counter);
    start_from(run, counter);
  } else if (run.doubted && !since_doubt.empty() && power_explains(run, since_doubt, counter - *run.doubted)) {
    is_estimate_ = true;
    add_estimated(pieces.first(run.pieces_before_doubt));
    add_counted(since_doubt, *run.doubted, counter);
    start_from(run, counter);
  } else if (constexpr std::size_t most_doubts = 16; run.pieces_before_doubt >= most_doubts) {
    is_estimate_ = true;
    add_estimated(pieces);
    start_from(run, counter);
  } else {
    run.doubted = counter;
    run.pieces_before_doubt = pieces.size();
  }
}

void EnergyTally::end(Run& run) {
  const bool lags = total(run.pieces, &Piece::seconds) <= counter_lag_seconds;
  const bool has_power =
      std::any_of(run.pieces.begin(), run.pieces.end(), [](const Piece& one) { return one.has_power; });
  if (run.stands_still && (lags || has_power) && power_explains(run, run.pieces, 0)) {
    add_counted(run.pieces, *run.believed, *run.believed);
  } else {
    is_estimate_ = is_estimate_ || run.doubted;
    add_estimated(run.pieces);
  }
  start_from(run, std::nullopt);
}

void EnergyTally::add_counted(std::span<const Piece> pieces, double from, double to) {
  const double watts = pieces.empty() ? 0 : (to - from) / total(pieces, &Piece::seconds);
  Coverage::Stretch whole{.counter_to = from};
  for (auto piece = pieces.begin(); piece != pieces.end();) {
    // Only a jump of the clock keeps pieces apart.
    whole = {piece->from, piece->from, whole.counter_to, whole.counter_to};
    for (; piece != pieces.end() && piece->from == whole.to; ++piece) {
      whole.to = piece->to;
      whole.counter_to += watts * piece->seconds;
    }
    if (piece == pieces.end()) whole.counter_to = to;
    // The counter is the device's. Where another run left off, its reading is better than a share of the time.
    const auto counter_at = [&](double time, double read) {
      if (whole.counter_from <= read && read <= whole.counter_to) return read;
      return whole.counter_from +
             (whole.counter_to - whole.counter_from) * (time - whole.from) / (whole.to - whole.from);
    };
    for (const Coverage::Stretch& part : counted_.claim_parts(whole)) {
      joules_ +=
          part.share * std::max(0.0, counter_at(part.to, part.counter_to) - counter_at(part.from, part.counter_from));
      has_joules_ = true;
    }
  }
}

void EnergyTally::add_estimated(std::span<const Piece> pieces) {
  for (const Piece& piece : pieces) {
    const double share = piece.has_power ? counted_.claim(piece.from, piece.to) : 0;
    if (share == 0) continue;
    joules_ += share * piece.joules;
    has_joules_ = is_estimate_ = true;
  }
}

Reading<double> EnergyTally::joules() const { return has_joules_ ? Reading<double>(joules_) : why_none_; }

}  // namespace gpuscope::recording
