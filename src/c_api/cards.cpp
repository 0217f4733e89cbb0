// Properties, the catalog and the launch check.
#include <algorithm>
#include <gpuscope/launch.hpp>
#include <gpuscope/properties.hpp>

#include "c_api/document.hpp"
#include "c_api/options.hpp"
#include "launch/covering_grid.hpp"
#include "launch/launch_json.hpp"
#include "properties/card_choice.hpp"
#include "properties/card_json.hpp"
#include "support/quantities.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

struct gpuscope_launch {
  gpuscope::Launch shape;
  gpuscope::KernelResources kernel;
  std::optional<gpuscope::Dim3> work;
  std::uint64_t per_thread = 1;
};

using namespace gpuscope;
using namespace gpuscope::c_api;

namespace {

bool set_launch_setting(gpuscope_launch& launch, std::string_view name, std::string_view value) {
  if (name == "block") return launch.shape.block = parse_dim3(value), true;
  if (name == "grid") return launch.shape.grid = parse_dim3(value), true;
  if (name == "registers") return launch.kernel.registers = parse_count(value), true;
  if (name == "static-shared") return launch.kernel.static_shared_bytes = parse_size(value), true;
  if (name == "dynamic-shared") return launch.shape.dynamic_shared_bytes = parse_size(value), true;
  if (name == "shared-opt-in") return launch.shape.shared_opt_in = parse_switch(value), true;
  if (name == "work") return launch.work = parse_dim3(value), true;
  if (name == "per-thread") return launch.per_thread = parse_count(value), true;
  return false;
}

Limits limits_of_model(const char* query) {
  const std::optional<PlannedCard> card = card_from_catalog(query);
  if (!card) throw std::invalid_argument(unknown_card_text(query));
  // A verdict has no warnings, so it cannot say which chip it took.
  if (!card->alternatives.empty()) {
    throw std::invalid_argument(in_quotes(query) + " may be " + card->name + " (" +
                                to_string(card->limits.compute_capability) + ") or " +
                                join(card->alternatives, " or ") + "; give the capability or the PCI id");
  }
  return card->limits;
}

Limits limits_of_local_gpu() {
  Options options;
  options.metrics = property_metrics();
  const std::optional<PlannedCard> card = card_from_snapshot(System(std::move(options)).sample(), true);
  if (!card) throw std::invalid_argument("there is no CUDA GPU with known limits here; name the one to plan for");
  return card->limits;
}

}  // namespace

int gpuscope_properties(const gpuscope_options* options, gpuscope_document** properties) {
  return create(properties, [&] {
    return catalog::inventory_json(
        gpuscope::properties({system_options(options, {}), options != nullptr && options->ask_cuda}));
  });
}

int gpuscope_find_model(const char* query, gpuscope_document** models) {
  return create(models, [&] {
    Json matches = Json::array();
    for (const Model& model : find_model(not_null(query, "the query"))) matches.push(catalog::model_json(model));
    const auto suggestions = matches.items().empty() ? suggest_models(query) : std::vector<std::string>{};
    return Json::object({{"schema", 1}, {"matches", matches}, {"suggestions", suggestions}});
  });
}

int gpuscope_launch_new(gpuscope_launch** launch) {
  return create(launch, [] { return Launch{}; });
}

int gpuscope_launch_set(gpuscope_launch* launch, const char* name, const char* value) {
  return set_by_name(name, value, [launch](std::string_view key, std::string_view text) {
    return set_launch_setting(*not_null(launch, "the launch"), key, text);
  });
}

int gpuscope_launch_check(const gpuscope_launch* launch, const char* gpu, gpuscope_document** verdict) {
  return create(verdict, [&] {
    Launch shape = not_null(launch, "the launch")->shape;
    if (launch->work && shape.grid) throw std::invalid_argument("'work' decides the grid, so 'grid' cannot be set too");
    const Limits card = gpu != nullptr ? limits_of_model(gpu) : limits_of_local_gpu();
    const Occupancy found = occupancy(card, launch->kernel, shape);
    if (launch->work && found.block_threads > 0)
      shape.grid = covering_grid(*launch->work, shape.block.value_or(Dim3{found.block_threads}), launch->per_thread);
    Json document = Json::object({{"compute_capability", to_string(card.compute_capability)}});
    add_verdict(document, shape, check_launch(card, launch->kernel, shape), found, violation_json);
    return document;
  });
}

void gpuscope_launch_free(gpuscope_launch* launch) { delete launch; }
