#include "launch/dim3_json.hpp"
#include "plan/plan.hpp"
#include "snapshot/snapshot_json.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope {
namespace {

Json target_json(const std::optional<CodeTarget>& target) { return target ? Json(target->text()) : Json(); }

Json warning_json(const PlanWarning& warning) {
  return Json::object({{"code", warning.code}, {"message", warning.message}});
}

Json step_json(const std::optional<OccupancyStep>& step) {
  if (!step) return {};
  return Json::object({{"registers", step->registers},
                       {"shared_bytes", step->shared_bytes},
                       {"blocks_per_sm", step->blocks_per_sm},
                       {"occupancy_percent", step->percent}});
}

Json violation_json(const Violation& violation, const Launch& launch, const Limits& card) {
  const LaunchFix& fix = violation.fix;
  const std::vector<std::string> ways = fix_messages(violation, launch, card);
  return Json::object({{"limit", violation.limit},
                       {"asked", violation.asked},
                       {"allowed", violation.allowed},
                       {"cuda_error", text_or_null(violation.cuda_error)},
                       {"cuda_error_before_13", text_or_null(violation.cuda_error_before_13)},
                       {"fix", Json::object({{"block", dim3_json(fix.block)},
                                             {"grid", dim3_json(fix.grid)},
                                             {"registers", fix.registers},
                                             {"shared_bytes", fix.shared_bytes},
                                             {"shared_opt_in", fix.shared_opt_in},
                                             {"message", join(ways, ", or ")}})},
                       {"message", violation_message(violation)}});
}

Json kernel_plan_json(const KernelPlan& plan, const Limits& card) {
  const auto& [name, reported, resources, match] = plan.kernel;
  const auto violation = [&](const Violation& each) { return violation_json(each, plan.launch, card); };
  return Json::object({
      {"name", text_or_null(name.name)},
      {"signature", text_or_null(name.signature)},
      {"symbol", text_or_null(name.symbol)},
      {"target", target_json(reported.target)},
      {"registers", resources.registers},
      {"static_shared_bytes", resources.static_shared_bytes},
      {"dynamic_shared_bytes", plan.launch.dynamic_shared_bytes},
      {"barriers", resources.barriers},
      {"launch_bound", resources.launch_bound},
      {"stack_bytes", reported.stack_bytes},
      {"spill_store_bytes", reported.spill_store_bytes},
      {"spill_load_bytes", reported.spill_load_bytes},
      {"waves", plan.waves},
      {"warnings", json_list(plan.warnings, warning_json)},
      {"block", dim3_json(plan.launch.block)},
      {"block_is_suggested", plan.block_is_suggested},
      {"grid", dim3_json(plan.launch.grid)},
      {"shared_opt_in", plan.launch.shared_opt_in},
      {"fits", plan.check.fits()},
      {"violations", json_list(plan.check.violations, violation)},
      {"blocks_per_sm", plan.occupancy.blocks_per_sm},
      {"warps_per_sm", plan.occupancy.warps_per_sm},
      {"occupancy_percent", plan.occupancy.percent},
      {"limited_by", plan.occupancy.limited_by},
      {"next_step", step_json(plan.occupancy.next_step)},
      {"max_block", plan.occupancy.max_block},
      {"suggested_block", plan.occupancy.suggested_block},
  });
}

Json binary_json(const Plan& plan) {
  if (plan.binary_targets.empty()) return {};
  return Json::object({{"targets", json_list(plan.binary_targets, target_json)},
                       {"runs", plan.loaded_target.has_value()},
                       {"loaded_target", target_json(plan.loaded_target)}});
}

std::optional<CodeTarget> target_from(const Json& text) { return parse_code_target(text.as_string().value_or("")); }

std::optional<Dim3> dim3_from(const Json& size) {
  if (size.items().size() != 3) return std::nullopt;
  const auto extent = [&](std::size_t axis) { return size.items()[axis].as_unsigned().value(); };
  return Dim3{extent(0), extent(1), extent(2)};
}

std::vector<PlanWarning> warnings_from(const Json& part) {
  std::vector<PlanWarning> warnings;
  for (const Json& warning : part["warnings"].items())
    warnings.push_back({{}, plain_text(warning["message"].as_string().value())});
  return warnings;
}

/// The verdict follows from the kernel and its launch, so it is computed again.
KernelPlan kernel_plan_from(const Json& json, const PlannedCard& card) {
  const std::optional<CodeTarget> target = target_from(json["target"]);
  ChosenKernel kernel{
      name_kernel(json["symbol"].as_string().value_or("")),
      {.target = target},
      {json["registers"].as_unsigned(), json["static_shared_bytes"].as_unsigned(), json["barriers"].as_unsigned(),
       json["launch_bound"].as_unsigned(), target && target->scope == CodeTarget::Scope::specific}};
  for (const Json& violation : json["violations"].items()) {
    if (target && violation["limit"].as_string() == kernel_image_limit) kernel.match = CodeMatch::none;
    for (const std::string_view limit : {static_shared_limit, parameter_limit, local_limit, constant_limit}) {
      if (violation["limit"].as_string() != limit) continue;
      kernel.reported.overruns.push_back(
          {limit, violation["asked"].as_unsigned().value(), violation["allowed"].as_unsigned().value()});
    }
  }
  const Launch launch{json["block_is_suggested"].as_bool().value() ? std::nullopt : dim3_from(json["block"]),
                      dim3_from(json["grid"]), json["dynamic_shared_bytes"].as_unsigned().value(),
                      json["shared_opt_in"].as_bool().value()};
  KernelPlan plan = plan_kernel(card, std::move(kernel), {.launch = launch});
  plan.warnings = warnings_from(json);
  return plan;
}

}  // namespace

Json plan_json(const Plan& plan) {
  const PlannedCard& card = plan.card;
  Json document = Json::object({{"schema", recording::schema_version},
                                {"gpu", Json::object({{"name", card.name},
                                                      {"compute_capability", to_string(card.limits.compute_capability)},
                                                      {"sm_count", card.sm_count},
                                                      {"sm_count_is_typical", card.sm_count_is_typical}})},
                                {"fits", plan.fits()},
                                {"binary", binary_json(plan)},
                                {"warnings", json_list(plan.warnings, warning_json)}});
  document.set("kernels", json_list(plan.kernels,
                                    [&](const KernelPlan& each) { return kernel_plan_json(each, plan.card.limits); }));
  return document;
}

Json plan_json(const std::vector<Problem>& problems) {
  return Json::object({{"schema", recording::schema_version},
                       {"gpu", nullptr},
                       {"kernels", Json::array()},
                       {"problems", recording::to_json(problems)}});
}

Plan plan_from_json(const Json& document) {
  const Json& gpu = document["gpu"];
  Plan plan{.card = {plain_text(gpu["name"].as_string().value()),
                     limits(parse_compute_capability(gpu["compute_capability"].as_string().value()).value()).value(),
                     gpu["sm_count"].as_unsigned(), gpu["sm_count_is_typical"].as_bool().value()},
            .loaded_target = target_from(document["binary"]["loaded_target"]),
            .warnings = warnings_from(document)};
  for (const Json& target : document["binary"]["targets"].items())
    plan.binary_targets.push_back(target_from(target).value());
  for (const Json& kernel : document["kernels"].items()) plan.kernels.push_back(kernel_plan_from(kernel, plan.card));
  return plan;
}

}  // namespace gpuscope
