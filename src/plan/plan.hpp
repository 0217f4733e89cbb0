#pragma once

#include <gpuscope/launch.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/card_choice.hpp"
#include "plan/kernel_input.hpp"
#include "plan/wording.hpp"
#include "support/json.hpp"

// Whether each kernel's launch runs on a card, and how well it fills it: `gpuscope plan`, and gpuscope_launch_check.
namespace gpuscope {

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

struct PlanWarning {
  std::string_view code;
  Message message;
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

/// Throws as find_kernels does, and std::invalid_argument for no SMs, or for work at no items a thread.
Plan make_plan(PlannedCard card, const PlanRequest& request);

/// The document of `gpuscope plan --json`.
Json plan_json(const Plan& plan);
/// That of a machine without a GPU to plan for.
Json plan_json(const std::vector<Problem>& problems);

}  // namespace gpuscope
