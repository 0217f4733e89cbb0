#pragma once

#include <map>

#include "tune/trials.hpp"

namespace gpuscope::tuning {

/// Decides whose output is right, by comparing it with that of a reference configuration.
class OutputChecker {
 public:
  explicit OutputChecker(Trials& trials) : trials_(trials) {}

  /// Learns the right answer from this configuration, which also warms the GPU up. False if it failed to run.
  bool adopt(std::size_t configuration);
  std::optional<std::size_t> reference() const { return reference_; }
  /// False where the reference disagrees with itself, so that nothing can be judged.
  bool can_judge() const { return can_judge_; }
  /// What to do about outputs that differ at random; empty if none did.
  const std::string& advice() const { return advice_; }

  /// One run, judged. Nothing where it failed or was wrong, which is then noted in its entry.
  std::optional<Trial> run_checked(std::size_t configuration);
  /// A closer look at a winner: more runs, and other seeds.
  bool confirm(std::size_t configuration);
  /// Where at least half disagree with the reference, decides which side is right. False if that cannot be told.
  bool resolve_disagreement();

 private:
  bool statistical() const { return trials_.options.check == OutputCheck::statistical; }
  std::optional<std::string> difference(const Outputs& expected, const Outputs& found) const;
  void give_up_on(std::size_t configuration, const std::string& change, const Outputs& again);
  bool may_be_scatter() const;
  std::optional<double> deviation_between_seeds();
  bool excuse_scatter();
  std::vector<std::size_t> agreeing_with_reference(const std::vector<std::size_t>& configurations);
  double fastest_of(const std::vector<std::size_t>& configurations);

  Trials& trials_;
  std::optional<std::size_t> reference_;
  std::shared_ptr<const Outputs> answer_;
  std::vector<Outputs> answers_by_seed_;
  bool can_judge_ = true;
  /// Of the configurations that differ only slightly from the reference.
  std::map<std::size_t, double> deviations_;
  std::string advice_;
};

}  // namespace gpuscope::tuning
