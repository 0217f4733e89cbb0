#include "properties/card_json.hpp"

#include "catalog/limits.hpp"
#include "catalog/table.hpp"
#include "catalog/versions.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace gpuscope::catalog {
namespace {

Json version_json(const std::optional<CudaVersion>& version) { return version ? Json(to_string(*version)) : Json(); }

void add_capability_keys(Json& json, const std::optional<Limits>& known, const std::string& target) {
  json.set("limits", known ? limits_json(*known) : Json());
  json.set("first_cuda", version_json(known ? known->first_cuda : std::nullopt));
  json.set("last_cuda", version_json(known ? known->last_cuda : std::nullopt));
  json.set("build", target.empty() ? Json() : build_settings_json({target}));
}

Json gpu_json(const Properties& card) {
  Json json = Json::object({{"index", card.index}, {"vendor", card.vendor}, {"name", card.name}});
  json.set("state", to_string(card.state));
  Json unavailable = Json::object();
  const auto add = [&](std::string_view key, const auto& reading) {
    if (reading.requested()) json.set(key, reading);
    if (reading.requested() && !reading) unavailable.set(key, to_string(reading.reason()));
  };
  const Reading<ComputeCapability>& capability = card.compute_capability;
  add("cuda_ordinal", card.cuda_ordinal);
  add("uuid", card.uuid);
  add("pci_bus_id", card.pci_bus_id);
  add("pci_id", card.pci_id);
  add("driver_version", card.driver_version);
  add("chip", card.chip);
  add("architecture", card.architecture);
  add("compute_capability", capability ? Reading(to_string(*capability)) : capability.reason());
  add("sm_count", card.sm_count);
  add("cuda_cores", card.cuda_cores);
  add("global_memory_bytes", card.global_memory_bytes);
  add("memory_free_bytes", card.memory_free_bytes);
  add("l2_cache_bytes", card.l2_cache_bytes);
  add("memory_bus_bits", card.memory_bus_bits);
  add("max_core_clock_mhz", card.max_core_clock_mhz);
  add("max_memory_clock_mhz", card.max_memory_clock_mhz);
  add("peak_fp32_gflops", card.peak_fp32_gflops);
  add("peak_fp64_gflops", card.peak_fp64_gflops);
  add("peak_memory_bytes_per_second", card.peak_memory_bytes_per_second);
  add("compute_mode", card.compute_mode);
  add("ecc_enabled", card.ecc_enabled);
  add("integrated", card.integrated);
  add("peer_ordinals", card.peer_ordinals);
  add_capability_keys(json, card.limits, capability ? std::to_string(sm_number(*capability)) : "");
  if (!card.limits) unavailable.set("limits", to_string(Reason::not_supported));

  Json attributes = Json::object();
  for (const Attribute& attribute : card.attributes) attributes.set(attribute.name, attribute.value);
  Json sources = Json::object();
  for (const PropertyOrigin& origin : card.origins) sources.set(origin.key, to_string(origin.origin));
  json.set("attributes", std::move(attributes)).set("sources", std::move(sources));
  json.set("unverified", card.unverified).set("unavailable", std::move(unavailable));
  return json;
}

}  // namespace

Json build_settings_json(const std::vector<std::string>& targets) {
  std::vector<std::string> flags;
  std::vector<std::string> dotted;
  std::vector<std::string> virtual_targets;
  for (const std::string& target : targets) {
    virtual_targets.push_back(target == "21" ? "20" : target);  // There never was a compute_21.
    flags.push_back(targets.size() == 1
                        ? "-arch=sm_" + target
                        : format_text("-gencode=arch=compute_{},code=sm_{}", virtual_targets.back(), target));
    dotted.push_back(std::string(target).insert(target.find_last_of("0123456789"), "."));
  }
  const auto for_shell = [](const std::vector<std::string>& items) {
    return items.size() == 1 ? items.front() : '"' + join(items, ";") + '"';
  };
  return Json::object({{"nvcc", join(flags, " ")},
                       {"cmake", "-DCMAKE_CUDA_ARCHITECTURES=" + for_shell(virtual_targets)},
                       {"torch", "TORCH_CUDA_ARCH_LIST=" + for_shell(dotted)},
                       {"targets", targets}});
}

Json model_json(const Model& model) {
  const Limits known = limits(model.compute_capability).value();
  std::vector<std::string> unverified = model.unverified;
  unverified.insert(unverified.end(), known.unverified.begin(), known.unverified.end());
  if (lists(unverified, "sm_count")) unverified.emplace_back("cuda_cores");
  const bool has_cores = model.sm_count && known.fp32_cores_per_sm;
  Json json = Json::object({{"name", model.name},
                            {"chip", model.chip.empty() ? Json() : Json(model.chip)},
                            {"architecture", model.architecture},
                            {"compute_capability", to_string(model.compute_capability)},
                            {"sm_count", model.sm_count},
                            {"cuda_cores", has_cores ? Json(*model.sm_count * *known.fp32_cores_per_sm) : Json()},
                            {"pci_ids", model.pci_ids}});
  const bool is_target = model.name.starts_with("sm_");
  add_capability_keys(json, known,
                      is_target ? model.name.substr(3) : std::to_string(sm_number(model.compute_capability)));
  json.set("unverified", unverified);
  return json;
}

Json inventory_json(const Inventory& inventory) {
  Json gpus = Json::array();
  for (const Properties& card : inventory.gpus) gpus.push(gpu_json(card));
  Json problems = Json::array();
  for (const Problem& problem : inventory.problems) {
    problems.push(Json::object({{"source", problem.source}, {"code", problem.code}, {"message", problem.message}}));
  }
  Json json = Json::object({
      {"schema", 1},
      {"replay", inventory.replay},
      {"device_count", inventory.gpus.size()},
      {"cuda_driver_version", version_json(inventory.cuda_driver_version)},
      {"cuda_runtime_version", version_json(inventory.cuda_runtime_version)},
      {"cuda_runtime_path", inventory.cuda_runtime_version ? Json(inventory.cuda_runtime_path) : Json()},
  });
  json.set("gpus", std::move(gpus)).set("problems", std::move(problems));
  return json;
}

}  // namespace gpuscope::catalog
