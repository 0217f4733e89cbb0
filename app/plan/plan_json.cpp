#include "plan/plan_json.hpp"

#include "launch/launch_json.hpp"
#include "plan/wording.hpp"
#include "snapshot/snapshot_json.hpp"
#include "support/strings.hpp"

namespace gpuscope::app {
namespace {

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }
Json target_json(const std::optional<CodeTarget>& target) { return target ? Json(target->text()) : Json(); }

Json warning_json(const PlanWarning& warning) {
  return Json::object({{"code", warning.code}, {"message", warning.message}});
}

Json worded_violation_json(const Violation& violation, const Launch& launch, const Limits& card) {
  Json json = violation_json(violation);
  Json fix = json["fix"];
  fix.set("message", join(fix_texts(violation, launch, card), ", or "));
  return json.set("message", violation_text(violation)).set("fix", std::move(fix));
}

Json kernel_plan_json(const KernelPlan& plan, const Limits& card) {
  const auto& [name, reported, resources, match] = plan.kernel;
  Json json = Json::object({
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
  });
  add_verdict(json, plan.launch, plan.check, plan.occupancy,
              [&](const Violation& each) { return worded_violation_json(each, plan.launch, card); });
  return json;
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
  Json document = Json::object({{"schema", 1},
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
  const auto problem_json = [](const Problem& problem) { return recording::to_json(problem); };
  return Json::object(
      {{"schema", 1}, {"gpu", nullptr}, {"kernels", Json::array()}, {"problems", json_list(problems, problem_json)}});
}

}  // namespace gpuscope::app
