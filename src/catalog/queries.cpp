#include "catalog/queries.hpp"

#include <algorithm>
#include <stdexcept>

#include "catalog/names.hpp"
#include "support/strings.hpp"

namespace gpuscope {
namespace {

constexpr std::size_t most_words_in_a_name = 8;
constexpr std::size_t longest_word_in_a_name = 30;

bool could_be_one_word(const ModelQuery& query) {
  return query.text.size() <= longest_word_in_a_name && query.text.find_first_of(" :[") == std::string::npos;
}

/// The longest name that starts at `first`, and how many of `pieces` it takes. Pieces that all name cards stay apart.
std::pair<ModelQuery, std::size_t> longest_name_at(const std::vector<ModelQuery>& pieces, std::size_t first) {
  std::pair<ModelQuery, std::size_t> longest{pieces[first], 1};
  if (!could_be_one_word(pieces[first])) return longest;
  std::string text = pieces[first].text;
  std::size_t unknown = pieces[first].models.empty() ? 1 : 0;
  for (std::size_t count = 2; count <= most_words_in_a_name && first + count <= pieces.size(); ++count) {
    const ModelQuery& next = pieces[first + count - 1];
    if (!could_be_one_word(next)) break;
    text += ' ' + next.text;
    unknown += next.models.empty() ? 1 : 0;
    if (unknown == 0) continue;
    std::vector<Model> models = find_model(text);
    const bool all_unknown = unknown == count && longest.first.models.empty();
    if (!models.empty() || all_unknown) longest = {{text, std::move(models)}, count};
  }
  return longest;
}

bool fits_list_word(const Model& model, const std::string& word) {
  return ascii_lower(model.name).find(word) != std::string::npos || ascii_lower(model.chip) == word ||
         ascii_lower(model.architecture) == word || parse_compute_capability(word) == model.compute_capability;
}

}  // namespace

std::vector<ModelQuery> look_up_models(const std::vector<std::string>& operands) {
  std::vector<ModelQuery> pieces;
  for (std::string operand : operands) {
    std::replace(operand.begin(), operand.end(), ';', ',');  // As in TORCH_CUDA_ARCH_LIST.
    for (const std::string_view item : split(operand, ',')) pieces.push_back({std::string(item), find_model(item)});
  }
  std::vector<ModelQuery> queries;
  for (std::size_t first = 0; first < pieces.size();) {
    auto [query, count] = longest_name_at(pieces, first);
    queries.push_back(std::move(query));
    first += count;
  }
  return queries;
}

std::vector<Model> models_with_name(const std::string& name) {
  try {
    return find_model(name);
  } catch (const std::invalid_argument&) {
    return {};  // A driver may give any name, or none.
  }
}

std::vector<Model> list_models(const std::vector<std::string>& words) {
  std::vector<Model> models = all_models();
  for (const std::string& word : words) {
    const std::string folded = catalog::fold_query(word);
    std::erase_if(models, [&](const Model& model) { return !fits_list_word(model, folded); });
  }
  return models;
}

}  // namespace gpuscope
