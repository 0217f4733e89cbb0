#pragma once

#include <gpuscope/catalog.hpp>
#include <string>
#include <vector>

namespace gpuscope {

struct ModelQuery {
  std::string text;
  std::vector<Model> models;  ///< Empty for an unknown name.
};

/// One for each operand, or item of a comma-separated one. A name that was typed without quotes is put together again.
std::vector<ModelQuery> look_up_models(const std::vector<std::string>& operands);
/// As find_model, but a name that it would refuse has no models.
std::vector<Model> models_with_name(const std::string& name);
/// The cards whose name has all these words, or whose chip, architecture or capability they are.
std::vector<Model> list_models(const std::vector<std::string>& words);

}  // namespace gpuscope
