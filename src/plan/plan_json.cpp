#include "plan/plan.hpp"
#include "snapshot/snapshot_json.hpp"
#include "support/strings.hpp"

namespace gpuscope {
namespace {

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }
Json target_json(const std::optional<CodeTarget>& target) { return target ? Json(target->text()) : Json(); }

Json dim3_json(const std::optional<Dim3>& size) { return size ? Json(std::vector{size->x, size->y, size->z}) : Json(); }

Json warning_json(const PlanWarning& warning) {
  return Json::object({{"code", warning.code}, {"message", warning.message.text()}});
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
  std::vector<std::string> ways;
  for (const Message& way : fix_messages(violation, launch, card)) ways.push_back(way.text());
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
                       {"message", violation_message(violation).text()}});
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
      {"grid", dim3_json(plan.launch.grid)},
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

}  // namespace gpuscope
