#pragma once

#include <gpuscope/launch.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/kernel_input.hpp"
#include "properties/card_choice.hpp"

// Everything that `plan` has to say, before it is drawn or written as JSON.
namespace gpuscope::app {

struct PlanRequest {
  std::optional<std::string> kernel_name;
  /// These replace what the compiler reported.
  std::optional<std::uint64_t> registers;
  std::optional<std::uint64_t> static_shared_bytes;
  Launch launch;
  std::optional<Dim3> work;
  std::uint64_t per_thread = 1;
};

struct PlanWarning {
  std::string_view code;
  std::string message;
};

struct KernelPlan {
  ChosenKernel kernel;  ///< Nameless, and with nothing reported, where only flags describe it.
  Launch launch;        ///< With the suggested block, and the grid for the work, where none was given.
  bool block_is_suggested = false;
  LaunchCheck check;
  Occupancy occupancy;
  std::optional<double> waves;
  std::vector<PlanWarning> warnings;
};

struct Plan {
  PlannedCard card;
  std::vector<KernelPlan> kernels;
  std::vector<CodeTarget> binary_targets;
  std::optional<CodeTarget> loaded_target;
  std::vector<PlanWarning> warnings;

  bool fits() const;
};

/// The violation of a binary with no code for the card. `asked` and `allowed` are numbers such as the 90 of sm_90.
inline constexpr std::string_view kernel_image_limit = "kernel_image";

/// Warnings are worded in the current language.
Plan make_plan(PlannedCard card, FoundKernels found, const PlanRequest& request);

}  // namespace gpuscope::app
