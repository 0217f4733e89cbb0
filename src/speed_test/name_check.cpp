#include "speed_test/name_check.hpp"

#include <algorithm>

#include "catalog/queries.hpp"
#include "catalog/table.hpp"
#include "support/format.hpp"
#include "support/phrase.hpp"

namespace gpuscope::speed_test {
namespace {

/// Boards of one name differ by a few SMs, and ECC may take an eighth of the memory.
constexpr double least_sm_share = 0.85;
constexpr double least_memory_share = 0.7;

std::optional<std::uint64_t> least_memory_of(const Model& model) {
  std::optional<std::uint64_t> least =
      model.variants.empty() ? model.memory_bytes : model.variants.front().memory_bytes;
  for (const Board& board : model.variants) least = std::min(least, board.memory_bytes);
  return least;
}

/// The least of a figure. Nothing unless each of the models has it, confirmed.
template <class Figure>
auto least_of(const std::vector<Model>& models, std::string_view key, Figure figure) {
  decltype(figure(models.front())) least = figure(models.front());
  for (const Model& model : models) {
    least = std::min(least, figure(model));  // Nothing is less than any value.
    if (catalog::lists(model.unverified, key)) least.reset();
  }
  return least;
}

bool falls_short(std::optional<std::uint64_t> found, std::optional<std::uint64_t> least, double share) {
  return found && least && static_cast<double>(*found) < share * static_cast<double>(*least);
}

}  // namespace

std::optional<BenchFinding> name_mismatch(const Chip& chip) {
  const std::vector<Model> models = models_with_name(chip.name);
  if (models.empty() || !chip.capability) return std::nullopt;
  const auto mismatch = [&](BenchStatus status, const std::string& found, const std::string& sold) {
    return BenchFinding{"name_mismatch", status,
                        phrase("It calls itself {}, but has {:s}, where that card has {}.", chip.name, found, sold),
                        phrase("Its firmware may be another card's. Ask whoever sold or rented it to you.")};
  };
  const auto capability = least_of(models, "compute_capability",
                                   [](const Model& model) { return std::optional(model.compute_capability); });
  if (capability && *chip.capability < *capability) {
    return mismatch(BenchStatus::fault, phrase("compute capability {}", to_string(*chip.capability)),
                    to_string(*capability));
  }
  const auto sm_count = least_of(models, "sm_count", [](const Model& model) { return model.sm_count; });
  if (falls_short(chip.sm_count, sm_count, least_sm_share)) {
    return mismatch(BenchStatus::warning, phrase("{:d} SMs", *chip.sm_count), std::to_string(*sm_count));
  }
  const auto memory = least_of(models, "memory_bytes", least_memory_of);
  if (!falls_short(chip.memory_bytes, memory, least_memory_share)) return std::nullopt;
  const auto gib = [](std::uint64_t bytes) { return format_text("{:.3g} GiB", static_cast<double>(bytes) / 0x1p30); };
  return mismatch(BenchStatus::warning, phrase("{} of memory", gib(*chip.memory_bytes)), gib(*memory));
}

}  // namespace gpuscope::speed_test
