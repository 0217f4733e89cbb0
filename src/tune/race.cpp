#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/median.hpp"
#include "tune/statistics.hpp"
#include "tune/trials.hpp"

namespace gpuscope::tuning {
namespace {

/// The share by which one run may be behind, on a perfectly quiet GPU, and still get a second.
constexpr double least_margin = 0.03;
/// Milliseconds by which any launch may vary, however short it is.
constexpr double launch_jitter = 0.005;
constexpr std::size_t noise_runs = 3;
constexpr std::size_t most_finalists = 6;
constexpr std::size_t baseline_rounds = 3;
constexpr std::size_t least_rounds = 5;
constexpr std::size_t most_rounds = 40;
constexpr std::size_t exhaustive_rounds = 10;
constexpr double wanted_precision = 0.0025;
constexpr Milliseconds least_race_time{200};
/// Brief kernels scatter most and cost least, so their rounds go on until they have run for this long in all.
constexpr double cheap_milliseconds = 50;
constexpr double cheap_exhaustive_milliseconds = 200;
constexpr std::size_t most_cheap_rounds = 30;

std::vector<double> all_times(const Entry& entry) {
  std::vector<double> times = entry.times;
  times.push_back(entry.first_look);
  return times;
}

class Race {
 public:
  Race(Trials& trials, double drift)
      : trials_(trials),
        contenders_(trials.having(TuneStatus::ok)),
        noise_margin_(drift),
        run_cost_(trials.elapsed() / std::max<std::size_t>(1, trials.progress.tried)),
        deadline_(trials.elapsed() + std::max(least_race_time, trials.elapsed())) {
    for (const auto& baseline : quickest_baselines(trials, std::nullopt)) {
      if (baseline) baselines_.push_back(*baseline);
    }
  }

  std::vector<std::size_t> run() {
    const bool exhaustive = trials_.options.exhaustive;
    if (!exhaustive && !contenders_.empty()) measure_noise();
    for (; !contenders_.empty() && !trials_.ended(); ++rounds_) {
      if (!exhaustive) drop_losers();
      if (exhaustive ? rounds_ >= exhaustive_rounds && !cheap_so_far(cheap_exhaustive_milliseconds) : decided()) break;
      run_round();
    }
    return contenders_;
  }

 private:
  /// Repeats the leader, and widens the margin by twice the spread of its runs.
  void measure_noise() {
    const std::size_t leader = *quickest(trials_, contenders_);
    std::vector<double> times{trials_[leader].first_look};
    for (std::size_t repeat = 1; repeat <= noise_runs; ++repeat) {
      if (const auto trial = trials_.run(leader, repeat, false)) times.push_back(trial->milliseconds);
    }
    const auto [least, most] = std::minmax_element(times.begin(), times.end());
    if (*least > 0) noise_margin_ += 2 * (*most - *least) / *least;
    trials_[leader].first_look = low_median(times);
    drop_failures();
  }

  bool cheap_so_far(double milliseconds) const { return spent_ < milliseconds && rounds_ < most_cheap_rounds; }

  void drop_failures() {
    std::erase_if(contenders_,
                  [&](std::size_t configuration) { return trials_[configuration].status != TuneStatus::ok; });
  }

  /// Two thirds go on, or all while runs are cheap, but no more than the budget can pay for.
  std::size_t places_in_next_round() const {
    std::size_t places = cheap_so_far(cheap_milliseconds) ? contenders_.size() : contenders_.size() * 2 / 3;
    if (const auto& budget = trials_.options.budget; budget && run_cost_.count() > 0) {
      const double runs_left = std::max(0.0, (*budget - trials_.elapsed()) / run_cost_);
      places = std::min(places, static_cast<std::size_t>(runs_left / least_rounds));
    }
    return std::max(most_finalists, places);
  }

  void drop_losers() {
    std::vector<std::pair<double, std::size_t>> standings;
    standings.reserve(contenders_.size());
    for (const std::size_t configuration : contenders_)
      standings.emplace_back(low_median(all_times(trials_[configuration])), configuration);
    std::sort(standings.begin(), standings.end());
    // A configuration stays while its fastest run is within a margin of the leader's median. After n runs each, the
    // margin is least_margin / n + noise_margin_ / sqrt(n): noise averages out as sqrt(n), and the fixed part, which
    // guards against one unlucky run, fades faster.
    const double shrink = std::sqrt(static_cast<double>(rounds_ + 1));
    const double cutoff =
        standings.front().first * (1 + (least_margin / shrink + noise_margin_) / shrink) + launch_jitter;
    const std::size_t places = places_in_next_round();
    contenders_.clear();
    for (const auto& [time, configuration] : standings) {
      const std::vector<double> times = all_times(trials_[configuration]);
      const bool in_reach = contenders_.size() < places && *std::min_element(times.begin(), times.end()) <= cutoff;
      const bool compared =
          rounds_ < baseline_rounds && std::count(baselines_.begin(), baselines_.end(), configuration) > 0;
      if (in_reach || compared) contenders_.push_back(configuration);
    }
    // Run them in the order of their indices, not of their times, so that the leader does not always run first.
    std::sort(contenders_.begin(), contenders_.end());
  }

  bool decided() {
    if (rounds_ < least_rounds || contenders_.size() > most_finalists || cheap_so_far(cheap_milliseconds)) return false;
    const Estimate lead = estimate_of(trials_[*quickest(trials_, contenders_)].times);
    return *lead.uncertainty <= lead.value * wanted_precision || rounds_ >= most_rounds ||
           trials_.elapsed() >= deadline_;
  }

  void run_round() {
    trials_.progress.finalists = contenders_.size();
    for (std::size_t turn = 0; turn < contenders_.size(); ++turn) {
      const std::size_t configuration = contenders_[(turn + rounds_) % contenders_.size()];
      const std::optional<Trial> trial = trials_.run(configuration, rounds_ + 1, false);
      if (!trial) continue;
      trials_[configuration].times.push_back(trial->milliseconds);
      spent_ += std::max(trial->milliseconds, trial->wall_milliseconds);
    }
    drop_failures();
  }

  Trials& trials_;
  std::vector<std::size_t> contenders_;
  std::vector<std::size_t> baselines_;
  double noise_margin_;  ///< A share of the leader's time.
  Milliseconds run_cost_;
  Milliseconds deadline_;
  std::size_t rounds_ = 0;
  double spent_ = 0;  ///< Milliseconds, in all rounds.
};

}  // namespace

double time_of(const Entry& entry) { return entry.times.empty() ? entry.first_look : estimate_of(entry.times).value; }

std::optional<std::size_t> quickest(Trials& trials, const std::vector<std::size_t>& configurations) {
  std::optional<std::size_t> found;
  double least = 0;
  for (const std::size_t configuration : configurations) {
    if (trials[configuration].status != TuneStatus::ok) continue;
    const double time = time_of(trials[configuration]);
    if (found && time >= least) continue;
    found = configuration;
    least = time;
  }
  return found;
}

std::vector<std::optional<std::size_t>> quickest_baselines(Trials& trials, std::optional<std::size_t> winner) {
  std::vector<std::optional<std::size_t>> found;
  for (const Baseline& baseline : trials.plan.baselines) {
    std::optional<std::size_t>& choice = found.emplace_back();
    for (const auto& [first, end] : baseline) {
      std::vector<std::size_t> members(end - first);
      std::iota(members.begin(), members.end(), first);
      choice = winner && *winner >= first && *winner < end ? winner : quickest(trials, members);
      if (choice) break;
    }
  }
  return found;
}

std::vector<std::size_t> race(Trials& trials, double drift) { return Race(trials, drift).run(); }

}  // namespace gpuscope::tuning
