#include "tune/output_checker.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/phrase.hpp"
#include "tune/scatter.hpp"

namespace gpuscope::tuning {
namespace {

constexpr std::size_t statistical_runs = 16;
constexpr std::size_t other_seeds = 3;
constexpr double warm_up_milliseconds = 20;
constexpr std::size_t most_warm_up_runs = 50;
/// Times within this ratio count as equal when one side is suspected of skipping work.
constexpr double same_speed = 1.05;

Outputs tallies_of(const Outputs& outputs) {
  Outputs tallies;
  for (const OutputArray& array : outputs) tallies.push_back(binned(array, statistical_bins));
  return tallies;
}

}  // namespace

std::optional<std::string> OutputChecker::difference(const Outputs& expected, const Outputs& found) const {
  if (statistical()) return statistical_difference(answers_by_seed_, {tallies_of(found)});
  if (&expected == &found) return std::nullopt;
  const SearchOptions& options = trials_.options;
  return first_difference(expected, found,
                          {options.check == OutputCheck::close ? options.tolerance : 0,
                           options.check == OutputCheck::exact ? 0 : options.tolerance});
}

bool OutputChecker::adopt(std::size_t configuration) {
  const bool checked = trials_.options.check != OutputCheck::none;
  const std::size_t least_runs = statistical() ? statistical_runs : 2;
  answer_.reset();
  answers_by_seed_.clear();
  double spent = 0;
  for (std::size_t run = 0; run < least_runs || (spent < warm_up_milliseconds && run < most_warm_up_runs); ++run) {
    const std::optional<Trial> trial = trials_.run(configuration, statistical() ? run : 0, checked && run < least_runs);
    if (!trial) return false;
    spent += std::max(trial->milliseconds, trial->wall_milliseconds);
    reference_ = configuration;
    trials_[configuration] = {TuneStatus::ok, {}, trial->milliseconds, {}};
    if (!trial->outputs) continue;
    if (!answer_) answer_ = trial->outputs;
    if (statistical()) {
      answers_by_seed_.push_back(tallies_of(*trial->outputs));
    } else if (const auto change = difference(*answer_, *trial->outputs)) {
      give_up_on(configuration, *change, *trial->outputs);
      return false;
    }
  }
  return true;
}

void OutputChecker::give_up_on(std::size_t configuration, const std::string& change, const Outputs& again) {
  const std::optional<double> deviation = slight_deviation(*answer_, again);
  trials_.set_status(configuration, deviation ? TuneStatus::inconclusive : TuneStatus::wrong,
                     phrase("two runs of it differ: {:<}", change));
  can_judge_ = false;
  advice_ =
      phrase("the outputs change {:s}from run to run, so nothing can be compared: {:s}",
             deviation ? phrase("by {:.2g} % ", 100 * std::abs(*deviation)) : "", trials_.plan.remedy_for_scatter);
}

/// Not where the user asked for equal values, nor where the statistical test knows the scatter already.
bool OutputChecker::may_be_scatter() const {
  if (!statistical()) return trials_.options.check != OutputCheck::exact;
  return !trials_.plan.takes_seed && answers_by_seed_.front() == answers_by_seed_.back();
}

std::optional<double> OutputChecker::deviation_between_seeds() {
  if (!trials_.plan.takes_seed) return std::nullopt;
  double largest = 0;
  for (std::size_t repeat = 1; repeat <= other_seeds; ++repeat) {
    const std::optional<Trial> trial = trials_.run(*reference_, repeat, true);
    if (!trial) return std::nullopt;
    if (!difference(*answer_, *trial->outputs)) continue;
    // A seed that changes the result altogether makes the input, and says nothing of the scatter.
    const std::optional<double> deviation = slight_deviation(*answer_, *trial->outputs);
    if (!deviation) return std::nullopt;
    largest = std::max(largest, std::abs(*deviation));
  }
  return largest;
}

/// Marks those that are off by chance as inconclusive. True if there are any.
bool OutputChecker::excuse_scatter() {
  const std::size_t agreeing = trials_.having(TuneStatus::ok).size();
  if (agreeing > deviations_.size()) return false;
  const std::vector<std::size_t> excused = off_by_chance(deviations_, agreeing, deviation_between_seeds());
  if (excused.empty()) return false;
  double largest = 0;
  for (const std::size_t configuration : excused) {
    trials_.set_status(configuration, TuneStatus::inconclusive, phrase("its output differs a little, as if at random"));
    largest = std::max(largest, std::abs(deviations_[configuration]));
  }
  advice_ = phrase(
      "the outputs differ from the reference's by {:.2g} % at most, and as if at random, so {} of {} configurations "
      "could not be judged and may be faster: {:s}",
      100 * largest, excused.size(), trials_.progress.tried, trials_.plan.remedy_for_scatter);
  return true;
}

std::optional<Trial> OutputChecker::run_checked(std::size_t configuration) {
  std::optional<Trial> trial = trials_.run(configuration, 0, trials_.options.check != OutputCheck::none);
  if (!trial || !answer_ || !trial->outputs) return trial;
  std::optional<std::string> mistake = difference(*answer_, *trial->outputs);
  if (!mistake) return trial;
  if (const auto deviation = may_be_scatter() ? slight_deviation(*answer_, *trial->outputs) : std::nullopt) {
    deviations_[configuration] = *deviation;
  }
  trials_[configuration] = {TuneStatus::wrong, std::move(*mistake), trial->milliseconds, {}};
  return std::nullopt;
}

bool OutputChecker::confirm(std::size_t configuration) {
  if (!run_checked(configuration)) return false;
  if (!answer_ || configuration == reference_) return true;
  std::optional<std::string> mistake;
  if (statistical()) {
    std::vector<Outputs> runs;
    while (runs.size() < statistical_runs) {
      const std::optional<Trial> trial = trials_.run(configuration, runs.size(), true);
      if (!trial) return false;
      runs.push_back(tallies_of(*trial->outputs));
    }
    mistake = statistical_difference(answers_by_seed_, runs);
  } else if (const std::optional<Trial> expected = trials_.run(*reference_, 1, true)) {
    const std::optional<Trial> found = trials_.run(configuration, 1, true);
    if (!found) return false;
    mistake = difference(*expected->outputs, *found->outputs);
  }
  if (mistake) trials_.set_status(configuration, TuneStatus::wrong, *mistake);
  return !mistake;
}

std::vector<std::size_t> OutputChecker::agreeing_with_reference(const std::vector<std::size_t>& configurations) {
  std::vector<std::size_t> agreeing;
  for (const std::size_t configuration : configurations) {
    if (configuration == reference_ || run_checked(configuration)) agreeing.push_back(configuration);
  }
  return agreeing;
}

double OutputChecker::fastest_of(const std::vector<std::size_t>& configurations) {
  double fastest = std::numeric_limits<double>::infinity();
  for (const std::size_t configuration : configurations) fastest = std::min(fastest, trials_[configuration].first_look);
  return fastest;
}

// Wrong answers tend to be fast, because they skip work. So a faster group never replaces the reference, however
// large it is.
bool OutputChecker::resolve_disagreement() {
  // Those that scatter around the reference bear it out.
  if (excuse_scatter()) return true;
  const std::vector<std::size_t> agreeing = trials_.having(TuneStatus::ok);
  std::vector<std::size_t> differing = trials_.having(TuneStatus::wrong);
  // Count only those whose output differed. One that the caller's `verify` refused is wrong whatever the reference
  // says; it is known by having no timing.
  std::erase_if(differing, [&](std::size_t configuration) { return trials_[configuration].first_look == 0; });
  if (trials_.plan.reference_is_trusted || differing.empty() || differing.size() < agreeing.size()) return true;

  const std::string name = trials_.plan.describe(*reference_);
  std::vector<Entry> saved_entries;
  saved_entries.reserve(differing.size());
  for (const std::size_t configuration : differing) saved_entries.push_back(trials_[configuration]);
  OutputChecker second(trials_);
  const std::vector<std::size_t> agreeing_with_second = second.adopt(differing[differing.size() / 2])
                                                            ? second.agreeing_with_reference(differing)
                                                            : std::vector<std::size_t>{};
  if (agreeing_with_second.size() > agreeing.size() &&
      fastest_of(agreeing_with_second) * same_speed >= fastest_of(agreeing)) {
    for (const std::size_t member : agreeing_with_second) trials_.set_status(member, TuneStatus::ok, {});
    for (const std::size_t member : agreeing) {
      trials_.set_status(member, TuneStatus::wrong, phrase("its output differs from that of most configurations"));
    }
    reference_ = second.reference_;
    answer_ = second.answer_;
    answers_by_seed_ = second.answers_by_seed_;
    return true;
  }
  for (std::size_t i = 0; i < differing.size(); ++i) trials_[differing[i]] = saved_entries[i];
  const bool has_most_votes = agreeing_with_second.size() < agreeing.size() && !trials_.ended();
  const bool decided = has_most_votes || fastest_of(agreeing) * same_speed >= fastest_of(differing);
  trials_.warnings.push_back(phrase("{} of {} configurations disagree with the reference ({:<}), {:s}",
                                    differing.size(), differing.size() + agreeing.size(), name,
                                    decided ? phrase("which was taken to be right")
                                            : phrase("and are slower: there is no telling which answer is right")));
  return decided;
}

}  // namespace gpuscope::tuning
