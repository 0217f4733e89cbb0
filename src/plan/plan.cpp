#include "plan/plan.hpp"

#include <algorithm>
#include <stdexcept>

#include "catalog/versions.hpp"
#include "launch/arithmetic.hpp"
#include "plan/build_errors.hpp"
#include "support/strings.hpp"

namespace gpuscope {
namespace {

void warn_of_spills(KernelPlan& plan) {
  const ReportedKernel& reported = plan.kernel.reported;
  if (reported.spill_store_bytes > 0U || reported.spill_load_bytes > 0U) {
    plan.warnings.push_back(
        {"spills", phrase("Registers spill to local memory: {} bytes of stores, {} of loads. A "
                          "tighter register cap will spill more.",
                          reported.spill_store_bytes.value_or(0), reported.spill_load_bytes.value_or(0))});
  }
}

void warn_of_stack(KernelPlan& plan) {
  const ReportedKernel& reported = plan.kernel.reported;
  const auto warn = [&](std::string message) { plan.warnings.push_back({"stack", std::move(message)}); };
  constexpr std::uint64_t frame_alignment = 16;
  const std::uint64_t stack = reported.stack_bytes.value_or(0);
  if (reported.stack_is_unbounded) {
    warn(phrase("The size of each thread's stack is not known: the kernel recurses, or calls through a pointer."));
  } else if (stack > 0 && !reported.spill_store_bytes) {
    warn(
        phrase("Each thread has a stack of {} bytes, for local arrays or spills. nvcc -Xptxas -v tells which.", stack));
  } else if (stack > round_up_to(reported.spill_store_bytes.value_or(0), frame_alignment)) {
    warn(
        phrase("Each thread has a stack frame of {} bytes in local memory, which is slow. Arrays indexed at run "
               "time, printf, and sin or cos of large angles need one.",
               stack));
  }
}

void warn_of_grid(KernelPlan& plan, const PlannedCard& card, const PlanRequest& request) {
  const std::uint64_t blocks = plan.launch.grid->count();
  const std::uint64_t covered =
      saturating_product(saturating_product(blocks, plan.occupancy.block_threads), request.per_thread);
  if (request.work && request.work->count() > covered) {
    plan.warnings.push_back({"work_not_covered", phrase("The grid covers {} of {} work items, unless the kernel loops.",
                                                        covered, request.work->count())});
  }
  if (!plan.waves || *plan.waves >= 1) return;
  const std::uint64_t resident = saturating_product(plan.occupancy.blocks_per_sm, *card.sm_count);
  const std::string message =
      blocks < *card.sm_count
          ? phrase(
                "The grid cannot fill the chip: {} of {} SMs get no block. Use smaller blocks, or less work a thread.",
                *card.sm_count - blocks, *card.sm_count)
          : phrase("The grid cannot fill the chip: it has {} blocks, and {} can run at once. Use less work a thread.",
                   blocks, resident);
  plan.warnings.push_back({"grid_too_small", message});
}

void warn_of_partial_warp(KernelPlan& plan, const Limits& limits) {
  const std::uint64_t threads = plan.occupancy.block_threads;
  if (threads % limits.warp_size == 0) return;
  plan.warnings.push_back(
      {"partial_warp", phrase("The block is no multiple of {}: {} lanes of its last warp stay idle.", limits.warp_size,
                              limits.warp_size - threads % limits.warp_size)});
}

Violation missing_image(const CodeTarget& built, const Limits& limits) {
  constexpr std::string_view error = "cudaErrorNoKernelImageForDevice";
  return {kernel_image_limit, static_cast<std::uint64_t>(built.sm),
          static_cast<std::uint64_t>(catalog::sm_number(limits.compute_capability)), error, error};
}

// The compiler's limit may be another target's than the card's. It counts all the same, since nothing was built.
void add_overruns(KernelPlan& plan, const PlanRequest& request) {
  std::vector<Violation>& violations = plan.check.violations;
  for (const Overrun& overrun : plan.kernel.reported.overruns) {
    const bool is_shared = overrun.limit == static_shared_limit;
    const auto is_same = [&](const Violation& other) { return other.limit == overrun.limit; };
    if ((is_shared && request.static_shared_bytes) || std::any_of(violations.begin(), violations.end(), is_same))
      continue;
    violations.push_back({overrun.limit,
                          overrun.asked,
                          overrun.allowed,
                          "",
                          "",
                          {.shared_bytes = is_shared ? std::optional(overrun.allowed) : std::nullopt}});
    plan.occupancy = {.block_threads = plan.occupancy.block_threads};
  }
}

// A kernel that no report describes, perhaps from a binary with nothing but PTX.
ChosenKernel unreported_kernel(const Plan& plan, const PlanRequest& request) {
  ChosenKernel kernel{.name = name_kernel(request.input.kernel.value_or(""))};
  if (plan.binary_targets.empty()) return kernel;
  kernel.reported.target = plan.loaded_target.value_or(plan.binary_targets.back());
  if (!plan.loaded_target) kernel.match = CodeMatch::none;
  return kernel;
}

void warn_of_inputs(Plan& plan, const CompilerReport& report) {
  if (!plan.card.alternatives.empty()) {
    plan.warnings.push_back(
        {"other_cards", phrase("Other candidates have other limits: {}.", join(plan.card.alternatives, ", "))});
  }
  const auto is_foreign = [](const KernelPlan& each) {
    return each.kernel.match == CodeMatch::other_target || each.kernel.match == CodeMatch::ptx;
  };
  if (const auto foreign = std::find_if(plan.kernels.begin(), plan.kernels.end(), is_foreign);
      foreign != plan.kernels.end()) {
    plan.warnings.push_back(
        {"other_target",
         phrase("The figures are of code for {}, which this card cannot load. Built for sm_{}, or from PTX, a "
                "kernel may use other registers.",
                foreign->kernel.reported.target->text(), catalog::sm_number(plan.card.limits.compute_capability))});
  }
  if (!report.errors.empty()) {
    plan.warnings.push_back({"build_failed", phrase("The build failed: {}", report.errors.front().line)});
    if (std::optional<std::string> advice = explain_build_errors(report.errors)) {
      plan.warnings.push_back({"build_advice", std::move(*advice)});
    }
  }
  if (report.has_gaps) {
    plan.warnings.push_back({"broken_report", phrase("The report is cut short, or parallel jobs mixed their lines, so "
                                                     "figures may be missing or misplaced.")});
  }
  for (const std::string& symbol : report.spilling_functions) {
    plan.warnings.push_back({"spills", phrase("The device function {} spills registers.", name_kernel(symbol).name)});
  }
  for (const auto& [symbol, bytes] : report.function_frames) {
    plan.warnings.push_back(
        {"stack", phrase("The device function {} has a stack frame of {} bytes.", name_kernel(symbol).name, bytes)});
  }
}

}  // namespace

bool Plan::fits() const {
  return std::all_of(kernels.begin(), kernels.end(), [](const KernelPlan& kernel) { return kernel.check.fits(); });
}

KernelPlan plan_kernel(const PlannedCard& card, ChosenKernel kernel, const PlanRequest& request) {
  KernelPlan plan{.kernel = std::move(kernel), .launch = request.launch};
  KernelResources& resources = plan.kernel.resources;
  if (request.registers) resources.registers = request.registers;
  if (request.static_shared_bytes) resources.static_shared_bytes = request.static_shared_bytes;

  plan.occupancy = occupancy(card.limits, resources, plan.launch);
  const std::uint64_t threads = plan.occupancy.block_threads;
  plan.block_is_suggested = !plan.launch.block && threads > 0;
  if (plan.block_is_suggested) plan.launch.block = Dim3{threads};
  if (!plan.launch.grid && request.work && threads > 0) {
    plan.launch.grid = covering_grid(*request.work, *plan.launch.block, request.per_thread);
  }
  plan.check = check_launch(card.limits, resources, plan.launch);
  if (plan.kernel.match == CodeMatch::none) {
    plan.check.violations.insert(plan.check.violations.begin(),
                                 missing_image(*plan.kernel.reported.target, card.limits));
    plan.occupancy = {.block_threads = threads};
  }

  add_overruns(plan, request);
  warn_of_spills(plan);
  warn_of_stack(plan);
  if (!plan.check.fits()) return plan;
  warn_of_partial_warp(plan, card.limits);
  if (plan.launch.grid && card.sm_count && plan.occupancy.blocks_per_sm > 0) {
    plan.waves = waves_of(*plan.launch.grid, plan.occupancy, *card.sm_count);
  }
  if (plan.launch.grid) warn_of_grid(plan, card, request);
  return plan;
}

Plan make_plan(PlannedCard card, const PlanRequest& request) {
  if (request.sm_count == 0U) throw std::invalid_argument("the number of SMs must be at least 1");
  if (request.work && request.per_thread == 0) throw std::invalid_argument("a thread must do at least 1 work item");
  if (request.sm_count) {
    card.sm_count = request.sm_count;
    card.sm_count_is_typical = false;
  }
  FoundKernels found = find_kernels(request.input, card.limits);
  Plan plan{.card = std::move(card), .binary_targets = found.report.binary_targets};
  plan.loaded_target = loaded_target(plan.binary_targets, catalog::sm_number(plan.card.limits.compute_capability));
  if (found.chosen.empty()) found.chosen.push_back(unreported_kernel(plan, request));
  for (ChosenKernel& kernel : found.chosen) plan.kernels.push_back(plan_kernel(plan.card, std::move(kernel), request));
  warn_of_inputs(plan, found.report);
  return plan;
}

}  // namespace gpuscope
