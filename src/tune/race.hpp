#pragma once

#include "tune/trials.hpp"

namespace gpuscope::tuning {

/// Of the interleaved runs, or else the first look.
double time_of(const Entry& entry);
/// The quickest of these that is ok.
std::optional<std::size_t> quickest(Trials& trials, const std::vector<std::size_t>& configurations);
/// The quickest of each of the plan's baselines. The winner stands for any that it belongs to.
std::vector<std::optional<std::size_t>> quickest_baselines(Trials& trials, std::optional<std::size_t> winner);

/// Measures, in turns, whatever may be the best, and drops those that fall behind. Returns those left at the end.
/// `drift` is the share by which the earliest first looks may be too slow.
std::vector<std::size_t> race(Trials& trials, double drift);

}  // namespace gpuscope::tuning
