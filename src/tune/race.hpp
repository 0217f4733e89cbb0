#pragma once

#include "tune/trials.hpp"

namespace gpuscope::tuning {

/// The estimate from the race's rounds; before the race, the first timing.
double time_of(const Entry& entry);
/// The quickest of these that is ok.
std::optional<std::size_t> quickest(Trials& trials, const std::vector<std::size_t>& configurations);
/// The quickest of each of the plan's baselines. Where the winner is in a baseline, it is that one's quickest.
std::vector<std::optional<std::size_t>> quickest_baselines(Trials& trials, std::optional<std::size_t> winner);

/// Measures, in turns, whatever may be the best, and drops those that fall behind. Returns those left at the end.
/// `drift` is the share by which the earliest timings may be too slow, because the clocks were still rising.
std::vector<std::size_t> race(Trials& trials, double drift);

}  // namespace gpuscope::tuning
