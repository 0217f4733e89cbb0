#include "profile/saved/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

#include "support/format.hpp"
#include "support/phrase.hpp"

namespace gpuscope::profiling {
namespace {

using Side = std::optional<double> Change::*;

std::vector<const GpuSummary*> traced_summaries(const Profile& profile, std::string_view which) {
  std::vector<const GpuSummary*> traced;
  for (const GpuSummary& gpu : profile.summary.gpus) {
    if (find_traced(profile, gpu.index) != nullptr) traced.push_back(&gpu);
  }
  if (!traced.empty()) return traced;
  const std::vector<Problem>& problems = profile.summary.problems;
  throw std::invalid_argument(format_text("the {} profile has no traced GPU work to compare.{}", which,
                                          problems.empty() ? "" : '\n' + problems.back().message));
}

void enter_figures(GpuChange& change, Side side, const GpuProfile& gpu) {
  change.span_seconds.*side = gpu.span_seconds;
  change.kernel_seconds.*side = gpu.kernel_seconds;
  change.copy_seconds.*side = gpu.copy_seconds;
  change.idle_seconds.*side = gpu.idle_seconds;
  change.warm_up_seconds.*side = gpu.warm_up_seconds;
  change.steady_seconds.*side = gpu.span_seconds - gpu.warm_up_seconds;
  change.steady_idle_seconds.*side = gpu.steady_idle_seconds;
  change.launches.*side = static_cast<double>(gpu.launches);
  if (gpu.peak_allocated_bytes) change.peak_allocated_bytes.*side = static_cast<double>(*gpu.peak_allocated_bytes);
}

struct FindingsSeen {
  std::vector<Finding> findings;
  bool are_all = false;  ///< So a finding that is not among them did not apply.
};

std::vector<FindingChange> compare_findings(const FindingsSeen& before, const FindingsSeen& after) {
  // The others name a kernel only as an example, which may change while the cause stays.
  const auto key = [](const Finding& finding) {
    const bool of_one_kernel =
        finding.code == "grid_too_small" || finding.code == "low_occupancy" || finding.code == "generator_setup";
    return std::pair(finding.code, of_one_kernel ? finding.kernel : "");
  };
  std::map<std::pair<std::string, std::string>, const Finding*> unmatched;
  for (const Finding& finding : before.findings) unmatched.emplace(key(finding), &finding);
  std::vector<FindingChange> changes;
  for (const Finding& finding : after.findings) {
    FindingChange change{before.are_all ? "new" : "unknown", finding, {.after = finding.seconds_at_stake}};
    if (const auto earlier = unmatched.extract(key(finding))) {
      change.status = "remains";
      change.seconds_at_stake.before = earlier.mapped()->seconds_at_stake;
    }
    changes.push_back(std::move(change));
  }
  for (const Finding& finding : before.findings) {
    if (unmatched.contains(key(finding)))
      changes.push_back({after.are_all ? "cured" : "unknown", finding, {.before = finding.seconds_at_stake}});
  }
  return changes;
}

std::vector<GpuChange> compare_gpus(const Profile& before, const Profile& after) {
  const std::vector<const GpuSummary*> earlier = traced_summaries(before, "old");
  const std::vector<const GpuSummary*> later = traced_summaries(after, "new");
  std::vector<GpuChange> changes(std::max(earlier.size(), later.size()));
  for (std::size_t place = 0; place < changes.size(); ++place) {
    GpuChange& change = changes[place];
    FindingsSeen seen_before, seen_after;
    if (place < earlier.size()) {
      const GpuProfile& gpu = *find_traced(before, earlier[place]->index);
      change.index_before = gpu.index;
      change.name_before = earlier[place]->name;
      change.peak_was_lower_bound = gpu.peak_allocated_is_lower_bound;
      enter_figures(change, &Change::before, gpu);
      seen_before = {earlier[place]->findings, before.complete};
    }
    if (place < later.size()) {
      const GpuProfile& gpu = *find_traced(after, later[place]->index);
      change.index_after = gpu.index;
      change.name_after = later[place]->name;
      change.peak_is_lower_bound = gpu.peak_allocated_is_lower_bound;
      enter_figures(change, &Change::after, gpu);
      seen_after = {later[place]->findings, after.complete};
    }
    change.findings = compare_findings(seen_before, seen_after);
  }
  return changes;
}

std::vector<KernelChange> compare_kernels(const Profile& before, const Profile& after) {
  std::map<std::string_view, KernelChange> by_name;
  for (const auto& [profile, side] : {std::pair(&before, &Change::before), std::pair(&after, &Change::after)}) {
    for (const KernelProfile& kernel : profile->kernels) {
      KernelChange& change = by_name[kernel.name];
      change.name = kernel.name;
      change.short_name = kernel.short_name;
      const double seconds = (change.total_seconds.*side).value_or(0) + kernel.total_seconds;
      const double launches = (change.launches.*side).value_or(0) + static_cast<double>(kernel.launches);
      change.total_seconds.*side = seconds;
      change.launches.*side = launches;
      if (launches > 0) change.mean_seconds.*side = seconds / launches;
    }
  }
  std::vector<KernelChange> changes;
  changes.reserve(by_name.size());
  for (auto& [name, change] : by_name) changes.push_back(std::move(change));
  const auto rank = [](const KernelChange& kernel) {
    return std::pair(std::abs(kernel.added_seconds()), kernel.total_seconds.after);
  };
  std::stable_sort(changes.begin(), changes.end(),
                   [&](const KernelChange& left, const KernelChange& right) { return rank(left) > rank(right); });
  return changes;
}

void add_doubts(std::vector<std::string>& notes, const ProfiledRun& run, std::string_view which) {
  if (!run.profile.complete)
    notes.push_back(phrase("The {:s} profile is not complete, so its counts and times may be too low.", which));
  if (run.command && !run.command->status.succeeded())
    notes.push_back(phrase("The {:s} command {:s}.", which, run.command->status.text()));
  const auto was_shared = [&](const GpuSummary& gpu) {
    return gpu.other_processes.value_or(0) > 0 && find_traced(run.profile, gpu.index) != nullptr;
  };
  if (std::any_of(run.profile.summary.gpus.begin(), run.profile.summary.gpus.end(), was_shared))
    notes.push_back(phrase("The {:s} run shared a GPU with other processes.", which));
}

}  // namespace

std::optional<double> Change::difference() const {
  return before && after ? std::optional(*after - *before) : std::nullopt;
}

std::optional<double> Change::percent() const {
  return after && before > 0 ? std::optional(100 * (*after - *before) / *before) : std::nullopt;
}

std::string_view KernelChange::status() const {
  if (!launches.before) return "new";
  return launches.after ? "both" : "gone";
}

double KernelChange::added_seconds() const {
  return total_seconds.after.value_or(0) - total_seconds.before.value_or(0);
}

Comparison compare(const ProfiledRun& before, const ProfiledRun& after) {
  const Profile& earlier = before.profile;
  const Profile& later = after.profile;
  Comparison comparison{.complete = earlier.complete && later.complete,
                        .wall_seconds = {earlier.summary.wall_seconds, later.summary.wall_seconds},
                        .gpus = compare_gpus(earlier, later),
                        .kernels = compare_kernels(earlier, later)};
  std::vector<std::string>& notes = comparison.notes;
  add_doubts(notes, before, phrase("old"));
  add_doubts(notes, after, phrase("new"));
  if (earlier.delay_seconds != later.delay_seconds || earlier.duration_seconds != later.duration_seconds) {
    notes.emplace_back(
        phrase("The two were traced with a different delay or duration, so compare means and not totals."));
  } else if (later.duration_seconds) {
    notes.emplace_back(
        phrase("Both were traced for a fixed time, in which a faster program does more: compare launches."));
  }
  if (earlier.gpus.size() != later.gpus.size())
    notes.push_back(phrase("The number of GPUs went from {} to {}.", earlier.gpus.size(), later.gpus.size()));
  const auto other_model = std::find_if(comparison.gpus.begin(), comparison.gpus.end(), [](const GpuChange& gpu) {
    return gpu.index_before && gpu.index_after && gpu.name_before != gpu.name_after;
  });
  if (other_model != comparison.gpus.end())
    notes.push_back(phrase("The old run was on another model: {}.", other_model->name_before));
  return comparison;
}

}  // namespace gpuscope::profiling
