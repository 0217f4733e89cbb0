#pragma once

#include <gpuscope/catalog.hpp>
#include <gpuscope/properties.hpp>

#include "support/json.hpp"

// The documents of `spec --json` and `info --json`. A live GPU and a model share their keys.
namespace gpuscope::catalog {

Json model_json(const Model& model);
Json inventory_json(const Inventory& inventory);
/// What to tell nvcc, CMake and PyTorch, for targets such as "86" and "90a".
Json build_settings_json(const std::vector<std::string>& targets);

}  // namespace gpuscope::catalog
