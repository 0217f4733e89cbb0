#pragma once

#include <functional>
#include <gpuscope/catalog.hpp>
#include <gpuscope/launch.hpp>
#include <gpuscope/snapshot.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "launch/compiler_report.hpp"
#include "plan/wording.hpp"
#include "support/json.hpp"

// Whether each kernel's launch runs on a card, and how well it fills it: `gpuscope plan`, and gpuscope_launch_check.
namespace gpuscope {

struct PlannedCard {
  std::string name;
  Limits limits;
  std::optional<std::uint64_t> sm_count;
  bool sm_count_is_typical = false;
  /// Cards with other limits that the user may have meant, each as "name (capability)".
  std::vector<std::string> alternatives = {};
};

/// The common chip of a name. Nothing for a card that the tables do not have. It throws as find_model does.
std::optional<PlannedCard> card_from_catalog(const std::string& query);
/// Says that the query names no card, and what the user may have meant.
std::string unknown_card_text(const std::string& query);

/// The first GPU with known limits. Of a live snapshot, those that CUDA sees come first, in its order; that needs all
/// of the machine's GPUs, sampled with property_metrics().
std::optional<PlannedCard> card_from_snapshot(const Snapshot& snapshot, bool has_all_gpus);

/// Where kernels are to be read from.
struct KernelInput {
  std::optional<std::string> path;  ///< A compiler's log, a source, PTX or a binary; "-" is a log on standard input.
  std::optional<std::string> kernel;
  std::vector<std::string> include_folders;
  std::vector<std::string> macros;
  /// While a log is read from a file.
  std::function<void(std::uint64_t read, std::uint64_t total)> on_progress = {};
  /// Asked before and while nvcc or ptxas runs in its temporary folder. True ends that with a std::runtime_error.
  std::function<bool()> give_up = [] { return false; };
};

struct FoundKernels {
  CompilerReport report;
  /// Those that were asked for, as built for the card. None for a binary that holds only PTX.
  std::vector<ChosenKernel> chosen;
};

/// Finds nothing without a path. Throws std::invalid_argument for a file with no kernel, or none of that name, and
/// std::runtime_error where the toolkit that it needs is not installed.
FoundKernels find_kernels(const KernelInput& input, const Limits& card);

struct PlanRequest {
  KernelInput input;
  /// These two replace what the compiler reported.
  std::optional<std::uint64_t> registers;
  std::optional<std::uint64_t> static_shared_bytes;
  Launch launch;
  std::optional<Dim3> work;
  std::uint64_t per_thread = 1;
  std::optional<std::uint64_t> sm_count;  ///< Replaces the card's.
};

/// How many times the grid fills the card. An SM must hold at least one block.
inline double waves_of(const Dim3& grid, const Occupancy& occupancy, std::uint64_t sm_count) {
  return static_cast<double>(grid.count()) / static_cast<double>(occupancy.blocks_per_sm) /
         static_cast<double>(sm_count);
}

struct PlanWarning {
  std::string_view code;
  std::string message;
};

struct KernelPlan {
  ChosenKernel kernel;  ///< Nameless, and with nothing reported, where only the request describes it.
  Launch launch;        ///< With the suggested block, and the grid for the work, where none was given.
  bool block_is_suggested = false;
  LaunchCheck check;
  Occupancy occupancy;
  std::optional<double> waves;
  std::vector<PlanWarning> warnings;
};

struct Plan {
  PlannedCard card;
  std::vector<KernelPlan> kernels;  ///< Never empty.
  std::vector<CodeTarget> binary_targets;
  std::optional<CodeTarget> loaded_target;
  std::vector<PlanWarning> warnings;

  bool fits() const;
};

/// The request's `input` and `sm_count` are not looked at.
KernelPlan plan_kernel(const PlannedCard& card, ChosenKernel kernel, const PlanRequest& request);
/// Throws as find_kernels does, and std::invalid_argument for no SMs, or for work at no items a thread.
Plan make_plan(PlannedCard card, const PlanRequest& request);

/// The document of `gpuscope plan --json`.
Json plan_json(const Plan& plan);
/// That of a machine without a GPU to plan for.
Json plan_json(const std::vector<Problem>& problems);
/// As much as the table needs, with warnings in English. Throws std::bad_optional_access for another document.
Plan plan_from_json(const Json& document);

}  // namespace gpuscope
