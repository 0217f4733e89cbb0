#pragma once

#include <gpuscope/properties.hpp>
#include <gpuscope/system.hpp>

#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "snapshot/selection.hpp"

// What every command that takes readings does first.
namespace gpuscope::app {

/// `--metrics LIST`, for a command's options.
Option metrics_option();

/// From -i, --timeout, --replay, --demo and --metrics. Notices go to standard error.
Options monitor_options(const Arguments& arguments, const MetricSet& default_metrics);

/// A System that is never destroyed: shutting a driver down only delays the exit.
System& open_leaked_system(Options options);

// In these, `Found` is a Snapshot or an Inventory.

/// Prints each problem on standard error.
template <class Found>
void notify_problems(const Found& found) {
  for (const Problem& problem : found.problems) notify(problem.message);
}

/// check_selection; then, unless a GPU is usable, throws a Failure with exit_no_gpu, the causes and the next step.
void require_usable_gpu(const Snapshot& snapshot);
void require_usable_gpu(const Inventory& inventory);
/// The same for a series of samples, which also takes a GPU that needs a reset: jobs may still be running on it.
void require_gpu_to_watch(const Snapshot& snapshot);
/// Whether a GPU is asleep, answers this user, or was described by CUDA.
bool has_usable_gpu(const Inventory& inventory);

Option command_lines_option();
/// Command lines can hold secrets, so `--metrics all` does not bring them. Asking for them by name does.
void choose_command_lines(const Arguments& arguments, MetricSet& metrics);

}  // namespace gpuscope::app
