// Properties, the catalog and the launch check.
#include <algorithm>
#include <gpuscope/properties.hpp>

#include "c_api/document.hpp"
#include "c_api/options.hpp"
#include "plan/plan.hpp"
#include "properties/card_json.hpp"
#include "support/quantities.hpp"

struct gpuscope_launch {
  gpuscope::PlanRequest request;
  gpuscope::Options machine = {};  ///< Where to find the GPU, when none is named.
};

using namespace gpuscope;
using namespace gpuscope::c_api;

namespace {

bool set_plan_option(PlanRequest& request, std::string_view name, std::string_view value) {
  if (name == "block") return assign(request.launch.block, parse_dim3(value));
  if (name == "grid") return assign(request.launch.grid, parse_dim3(value));
  if (name == "registers") return assign(request.registers, parse_count(value));
  if (name == "static-shared") return assign(request.static_shared_bytes, parse_size(value));
  if (name == "dynamic-shared") return assign(request.launch.dynamic_shared_bytes, parse_size(value));
  if (name == "shared-opt-in") return assign(request.launch.shared_opt_in, parse_switch(value));
  if (name == "work") return assign(request.work, parse_dim3(value));
  if (name == "per-thread") return assign(request.per_thread, parse_count(value));
  if (name == "sm-count") return assign(request.sm_count, parse_count(value));
  if (name == "file") return assign(request.input.path, value);
  if (name == "kernel") return assign(request.input.kernel, value);
  if (name == "include") return assign(request.input.include_folders.emplace_back(), value);
  if (name == "define") return assign(request.input.macros.emplace_back(), value);
  return false;
}

/// A list, as the command reads it. Where an item of it is no card, the comma may belong to one name: "A100, 80GB".
std::vector<ModelQuery> queries_in(const std::string& text) {
  const ModelQuery whole{text, find_model(text)};
  try {
    std::vector<ModelQuery> items = look_up_models({text});
    const auto is_unknown = [](const ModelQuery& item) { return item.models.empty(); };
    if (is_unknown(whole) || std::none_of(items.begin(), items.end(), is_unknown)) return items;
    return {whole};
  } catch (const std::invalid_argument&) {
    return {whole};  // An item is blank.
  }
}

PlannedCard card_to_plan_for(const char* query, Options machine) {
  const bool has_all_gpus = machine.devices.empty();
  if (query != nullptr) {
    if (!has_all_gpus) throw std::invalid_argument("a card's name and 'id' cannot be used together");
    if (std::optional<PlannedCard> card = card_from_catalog(query)) return std::move(*card);
    throw std::invalid_argument(unknown_card_text(query));
  }
  const Snapshot snapshot = System(std::move(machine)).sample(property_metrics());
  if (std::optional<PlannedCard> card = card_from_snapshot(snapshot, has_all_gpus)) return std::move(*card);
  std::string message = "there is no CUDA GPU with known limits here; name the one to plan for";
  for (const Problem& problem : snapshot.problems) message += '\n' + problem.message;
  throw std::invalid_argument(message);
}

/// The command's document. Most plans are of one kernel, and then its verdict is at the top level too.
Json verdict_json(const Plan& plan) {
  Json document = plan_json(plan);
  document.set("compute_capability", to_string(plan.card.limits.compute_capability));
  if (plan.kernels.size() > 1) return document;
  const Json kernel = document["kernels"].items().front();
  document.set("block", plan.kernels.front().block_is_suggested ? Json() : kernel["block"]);
  for (const char* key : {"grid", "waves", "violations", "blocks_per_sm", "warps_per_sm", "occupancy_percent",
                          "limited_by", "next_step", "max_block", "suggested_block"}) {
    document.set(key, kernel[key]);
  }
  return document;
}

}  // namespace

int gpuscope_properties(const gpuscope_options* options, gpuscope_document** properties) {
  return create(properties, [&] {
    return info_json(gpuscope::properties({system_options(options, {}), options != nullptr && options->ask_cuda}));
  });
}

int gpuscope_find_model(const char* query, gpuscope_document** models) {
  return create(models, [&] {
    Json document = spec_json(queries_in(not_null(query, "the query")));
    const std::vector<Json>& unknown = document["unknown"].items();
    document.set("suggestions", unknown.empty() ? Json::array() : unknown.front()["suggestions"]);
    return document;
  });
}

int gpuscope_launch_new(gpuscope_launch** launch) {
  return create(launch, [] { return PlanRequest{}; });
}

int gpuscope_launch_set(gpuscope_launch* launch, const char* name, const char* value) {
  return set_by_name(name, value, [launch](std::string_view key, std::string_view text) {
    return set_plan_option(not_null(launch, "the launch")->request, key, text) ||
           set_system_option(launch->machine, key, text);
  });
}

int gpuscope_launch_check(const gpuscope_launch* launch, const char* gpu, gpuscope_document** verdict) {
  return create(verdict, [&] {
    not_null(launch, "the launch");
    return verdict_json(make_plan(card_to_plan_for(gpu, launch->machine), launch->request));
  });
}

void gpuscope_launch_free(gpuscope_launch* launch) { delete launch; }
