#include <algorithm>
#include <gpuscope/catalog.hpp>

#include "catalog/names.hpp"
#include "catalog/table.hpp"
#include "catalog/versions.hpp"
#include "embedded/models_tsv.hpp"
#include "support/strings.hpp"

namespace gpuscope {
namespace catalog {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

std::string_view model_rows() { return rows_of(embedded::models_tsv()); }

Model model_in(std::string_view row) {
  const auto [name, aliases, devices, chip, architecture, capability, sm_count, sources, unverified] = cells_of<9>(row);
  Model model{.name = std::string(name),
              .chip = std::string(chip),
              .architecture = std::string(architecture),
              .compute_capability = parse_compute_capability(capability).value(),
              .sm_count = to_integer<std::uint64_t>(sm_count),
              .pci_ids = items_of(devices),
              .unverified = items_of(unverified)};
  for (std::string& id : model.pci_ids) id.insert(0, "10de:");
  return model;
}

std::vector<Model> models_with_device(std::string_view device) {
  std::vector<Model> found;
  for (std::string_view rows = model_rows(); !rows.empty();) {
    const std::string_view row = take_until(rows, '\n');
    if (cells_of<3>(row)[2].find(device) != std::string_view::npos) found.push_back(model_in(row));
  }
  return found;
}

std::vector<Model> model_of_capability(ComputeCapability capability, std::string_view query) {
  const std::optional<Limits> known = limits(capability);
  if (!known) return {};
  const std::string variant(query.substr(query.find_last_of(decimal_digits) + 1, 1));
  return {Model{.name = "sm_" + std::to_string(sm_number(capability)) + (variant == "+" ? "" : variant),
                .architecture = known->architecture,
                .compute_capability = capability}};
}

/// The first two digits of the model number, or else the first two letters. A row without them cannot match, which
/// saves parsing most names.
std::string_view prefilter_of(const Name& query) {
  const std::string_view words = query.words;
  const std::size_t number = words.find_first_of(decimal_digits);
  if (number == std::string_view::npos) return trim(words.substr(0, 2));
  const std::string_view start = words.substr(number, 2);
  return start.substr(0, start.find_first_not_of(decimal_digits));
}

bool passes_prefilter(std::string_view names, std::string_view prefilter) {
  constexpr int lower_case_bit = 0x20;
  const auto same = [](char written, char wanted) { return (written | lower_case_bit) == wanted; };
  return std::search(names.begin(), names.end(), prefilter.begin(), prefilter.end(), same) != names.end();
}

std::vector<Model> models_named(const Name& query) {
  const std::string_view prefilter = prefilter_of(query);
  std::vector<std::string_view> best_rows;
  Fit best = Fit::family;
  for (std::string_view rows = model_rows(); !rows.empty();) {
    const std::string_view row = take_until(rows, '\n');
    auto [name, aliases] = cells_of<2>(row);
    if (!passes_prefilter(name, prefilter) && !passes_prefilter(aliases, prefilter)) continue;
    Fit fit = fit_of(query, Name(name));
    while (!aliases.empty()) fit = std::min(fit, fit_of(query, Name(take_until(aliases, '|'))));
    if (fit < best) best_rows.clear();
    if (fit <= best) best_rows.push_back(row);
    best = std::min(best, fit);
  }
  std::vector<Model> found(best_rows.size());
  std::transform(best_rows.begin(), best_rows.end(), found.begin(), model_in);
  return found;
}

/// Drivers add words that the tables leave out: "Tesla M40 24GB", "GTX 1070 with Max-Q Design".
std::optional<Name> plainer_name(Name name) {
  if (name.core.ends_with("maxq")) {
    name.core.replace(name.core.size() - 4, 4, "laptop");
    return name;
  }
  if (!name.core.ends_with("gb")) return std::nullopt;
  std::string_view words = name.words;
  words = trim(words.substr(0, words.rfind("gb")));
  const std::string_view size = words.substr(words.rfind(' ') + 1);
  if (size.size() == words.size() || size.size() > 3 || !to_integer<unsigned>(size)) return std::nullopt;
  name.core.resize(name.core.size() - size.size() - 2);
  return name;
}

std::vector<Model> models_called(std::string_view text) {
  const Name name(text);
  std::vector<Model> found = models_named(name);
  if (const auto plainer = plainer_name(name); found.empty() && plainer) found = models_named(*plainer);
  return found;
}

/// People cut the last word short: "4070S", "4070 TiS", "A100 80G".
std::optional<std::string> spelled_out(std::string_view text) {
  const bool after_digit = text.size() > 1 && decimal_digits.find(text[text.size() - 2]) != std::string_view::npos;
  if (after_digit && text.ends_with('g')) return std::string(text) + "b";
  if ((after_digit && text.ends_with('s')) || text.ends_with("tis")) return std::string(text) + "uper";
  return std::nullopt;
}

}  // namespace
}  // namespace catalog

std::vector<Model> find_model(std::string_view query) {
  using namespace catalog;
  const std::string folded = fold_query(query);
  if (const auto capability = parse_compute_capability(folded)) return model_of_capability(*capability, folded);
  if (const auto device = pci_device_in(folded)) return models_with_device(*device);
  const std::string_view name = bare_name(folded);
  std::vector<Model> found = models_called(name);
  if (const auto longer = spelled_out(name); found.empty() && longer) found = models_called(*longer);
  return found;
}

std::vector<Model> all_models() {
  std::vector<Model> all;
  for (std::string_view rows = catalog::model_rows(); !rows.empty();) {
    all.push_back(catalog::model_in(catalog::take_until(rows, '\n')));
  }
  return all;
}

}  // namespace gpuscope
