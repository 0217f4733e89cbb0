#include "tune/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "support/phrase.hpp"
#include "tune/output_checker.hpp"
#include "tune/statistics.hpp"

namespace gpuscope::tuning {
namespace {

/// Shares of a budget. The rest is kept for the finalists.
constexpr double first_look_share = 0.7;
constexpr double second_look_share = 0.05;
/// Runs shorter than this many milliseconds are cheap to repeat and easy to disturb.
constexpr double brief_run = 1;
constexpr double cold_start_milliseconds = 5;
constexpr Milliseconds most_second_look_time{100};
/// A difference under this share does not survive a change of input, clocks or temperature.
constexpr double negligible_share = 0.005;
constexpr double noisy_share = 0.03;

// By value. The public enums only ever grow at their end.
constexpr std::array status_names{"ok",      "wrong",   "faulted",     "timed_out", "failed", "compile_failed",
                                  "skipped", "not_run", "inconclusive"};
constexpr std::array end_names{"finished", "budget", "interrupted", "fault", "no_gpu"};
constexpr std::array check_names{"automatic", "exact", "close", "statistical", "none"};

template <class Enum>
std::string_view name_in(std::span<const char* const> names, Enum value) {
  return static_cast<std::size_t>(value) < names.size() ? names[static_cast<std::size_t>(value)] : "unknown";
}

template <class Enum>
std::optional<Enum> value_in(std::span<const char* const> names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

void take_first_look(Trials& trials, OutputChecker& checker, std::size_t configuration) {
  const std::optional<Trial> trial = checker.run_checked(configuration);
  if (!trial) return;
  Entry& entry = trials[configuration];
  entry = {TuneStatus::ok, {}, trial->milliseconds, {}};
  const bool may_win = entry.first_look < *trials.progress.best_milliseconds * 1.25 + cold_start_milliseconds;
  int repeats = trial->cold && may_win ? 1 : 0;
  if (entry.first_look < brief_run) repeats = 2;
  for (; repeats > 0 && entry.status == TuneStatus::ok; --repeats) {
    if (const auto again = trials.run(configuration, 0, false)) {
      entry.first_look = std::min(entry.first_look, again->milliseconds);
    }
  }
}

/// False if the budget did not reach all.
bool look_at_each(Trials& trials, OutputChecker& checker) {
  bool has_reference = false;
  const auto& budget = trials.options.budget;
  for (const std::size_t configuration : trials.plan.order) {
    if (trials.ended() || (has_reference && budget && trials.elapsed() > *budget * first_look_share)) return false;
    if (has_reference) {
      take_first_look(trials, checker, configuration);
    } else {
      has_reference = checker.adopt(configuration);
      if (!has_reference && (!checker.can_judge() || trials.plan.reference_is_trusted)) break;
    }
    ++trials.progress.tried;
    const Entry& entry = trials[configuration];
    std::optional<double>& best = trials.progress.best_milliseconds;
    if (entry.status == TuneStatus::ok) best = std::min(entry.first_look, best.value_or(entry.first_look));
  }
  return true;
}

/// How much quicker the reference, which ran first, has become since. GPU clocks rise under load.
double clock_drift(Trials& trials, std::size_t reference) {
  const std::optional<Trial> again = trials.run(reference, 0, false);
  if (!again || again->milliseconds <= 0) return 0;
  return std::max(0.0, trials[reference].first_look / again->milliseconds - 1);
}

/// A stalled host or another process can add milliseconds to a run, and the race would drop it for good. So those
/// behind the leader run once more, the nearest first, while that is cheap.
void take_second_looks(Trials& trials) {
  std::vector<std::size_t> behind = trials.having(TuneStatus::ok);
  std::ranges::stable_sort(behind, {}, [&](std::size_t configuration) { return trials[configuration].first_look; });
  const auto& budget = trials.options.budget;
  const Milliseconds end = trials.elapsed() + (budget ? std::min(most_second_look_time, *budget * second_look_share)
                                                      : most_second_look_time);
  for (std::size_t place = 1; place < behind.size(); ++place) {
    double& first_look = trials[behind[place]].first_look;
    if (first_look < brief_run) continue;  // It was repeated at once.
    if (trials.elapsed() + Milliseconds(first_look) > end) return;
    if (const auto again = trials.run(behind[place], 0, false)) first_look = std::min(first_look, again->milliseconds);
  }
}

std::optional<std::size_t> find_winner(Trials& trials, OutputChecker& checker) {
  if (trials.having(TuneStatus::ok).empty() || !checker.resolve_disagreement()) return std::nullopt;
  const double drift = clock_drift(trials, *checker.reference());
  if (!trials.options.exhaustive) take_second_looks(trials);
  while (!trials.having(TuneStatus::ok).empty()) {
    const std::optional<std::size_t> winner = quickest(trials, race(trials, drift));
    if (!winner) continue;
    if (checker.confirm(*winner) || trials[*winner].status == TuneStatus::ok) return winner;
  }
  return std::nullopt;
}

Timing timing_of(const Entry& entry) {
  Timing timing;
  timing.status = entry.status;
  timing.message = entry.message;
  if (entry.status != TuneStatus::ok) return timing;
  const Estimate estimate = estimate_of(entry.times.empty() ? std::vector{entry.first_look} : entry.times);
  timing.milliseconds = estimate.value;
  timing.uncertainty_milliseconds = estimate.uncertainty;
  timing.runs = std::max<std::size_t>(1, entry.times.size());
  return timing;
}

void mark_ties(std::vector<Timing>& timings, const Timing& best) {
  const double best_uncertainty = best.uncertainty_milliseconds.value_or(0);
  for (Timing& other : timings) {
    if (other.status != TuneStatus::ok || &other == &best) continue;
    // An interval from a few runs is too wide to mean much; the winner's scatter is a better guide.
    const double uncertainty = other.runs >= best.runs ? other.uncertainty_milliseconds.value_or(0) : best_uncertainty;
    const double reach = std::max(*best.milliseconds * negligible_share, std::hypot(best_uncertainty, uncertainty));
    other.tied_with_best = *other.milliseconds - *best.milliseconds <= reach;
  }
}

}  // namespace

std::string_view check_name(OutputCheck check) { return name_in(check_names, check); }
std::optional<OutputCheck> check_named(std::string_view name) { return value_in<OutputCheck>(check_names, name); }
std::optional<TuneStatus> status_named(std::string_view name) { return value_in<TuneStatus>(status_names, name); }
std::optional<TuneEnd> end_named(std::string_view name) { return value_in<TuneEnd>(end_names, name); }

// 31 bits, so that a seed fits any type that a kernel is likely to take it in.
std::uint64_t seed_of_repeat(std::size_t repeat) { return scramble(repeat) >> 33U; }

std::optional<std::string> launch_obstacle(const Limits& limits, const KernelResources& kernel, const Launch& launch) {
  const LaunchCheck check = check_launch(limits, kernel, launch);
  if (check.fits()) return std::nullopt;
  const Violation& first = check.violations.front();
  return phrase("{}: it asks for {}, and the limit is {}", first.limit, first.asked, first.allowed);
}

std::optional<std::string> launch_obstacle(const Limits& limits, const cuda::Driver& driver, cuda::Handle kernel,
                                           const Launch& launch) {
  KernelResources resources;
  resources.registers = driver.kernel_attribute(kernel, cuda::function_attribute::num_regs);
  resources.static_shared_bytes = driver.kernel_attribute(kernel, cuda::function_attribute::shared_size_bytes);
  resources.architecture_specific = true;  // It has loaded, so its static shared memory is allowed.
  if (auto found = launch_obstacle(limits, resources, launch)) return found;
  // The driver's largest block reflects registers as well as __launch_bounds__, so it is judged second.
  resources.launch_bound = driver.kernel_attribute(kernel, cuda::function_attribute::max_threads_per_block);
  return launch_obstacle(limits, resources, launch);
}

std::vector<std::size_t> SearchResult::ranking() const {
  std::vector<std::size_t> ranked;
  for (std::size_t i = 0; i < timings.size(); ++i) {
    if (timings[i].status != TuneStatus::not_run) ranked.push_back(i);
  }
  const auto key = [&](std::size_t i) {
    const Timing& timing = timings[i];
    return std::tuple(i != best, timing.status != TuneStatus::ok, timing.status, timing.milliseconds.value_or(0), i);
  };
  std::sort(ranked.begin(), ranked.end(), [&](std::size_t left, std::size_t right) { return key(left) < key(right); });
  return ranked;
}

std::optional<double> SearchResult::speedup_over(std::size_t baseline) const {
  if (!best || baseline >= baselines.size() || !baselines[baseline] || *timings[*best].milliseconds <= 0) {
    return std::nullopt;
  }
  return *timings[*baselines[baseline]].milliseconds / *timings[*best].milliseconds;
}

SearchResult search(Runner& runner, const SearchPlan& plan, const SearchOptions& options) {
  Trials trials(runner, plan, options);
  OutputChecker checker(trials);
  const bool saw_all = look_at_each(trials, checker);

  SearchResult result;
  result.best = find_winner(trials, checker);
  result.reference = checker.reference();
  result.baselines = quickest_baselines(trials, result.best);
  result.end = trials.end() == TuneEnd::finished && !saw_all ? TuneEnd::budget : trials.end();
  result.warnings = std::move(trials.warnings);
  result.timings.reserve(plan.order.size());
  for (std::size_t i = 0; i < plan.order.size(); ++i) result.timings.push_back(timing_of(trials[i]));
  if (plan.reference_is_trusted && !result.reference && result.end == TuneEnd::finished) {
    result.warnings.emplace_back(phrase("the reference did not run, so no other configuration was tried"));
  }
  if (!checker.advice().empty()) result.warnings.push_back(checker.advice());
  if (!result.best) return result;

  const Timing& best = result.timings[*result.best];
  mark_ties(result.timings, best);
  if (best.runs >= 5 && *best.uncertainty_milliseconds > *best.milliseconds * noisy_share) {
    result.warnings.push_back(phrase("the timings are noisy: the best is known only to within {:.0f} %",
                                     100 * *best.uncertainty_milliseconds / *best.milliseconds));
  }
  return result;
}

}  // namespace gpuscope::tuning

std::string_view gpuscope::to_string(TuneStatus status) noexcept {
  return tuning::name_in(tuning::status_names, status);
}
std::string_view gpuscope::to_string(TuneEnd end) noexcept { return tuning::name_in(tuning::end_names, end); }
