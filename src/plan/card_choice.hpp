#pragma once

#include <gpuscope/catalog.hpp>
#include <gpuscope/snapshot.hpp>
#include <optional>
#include <string>
#include <vector>

// Which card a plan is for. libcuda is not loaded.
namespace gpuscope {

struct PlannedCard {
  std::string name;
  Limits limits;
  std::optional<std::uint64_t> sm_count;
  bool sm_count_is_typical = false;
  /// Cards with other limits that the user may have meant, each as "name (capability)".
  std::vector<std::string> alternatives = {};
};

/// The common chip of a name. Nothing for a card that the tables do not have. It throws as find_model does.
std::optional<PlannedCard> card_from_catalog(const std::string& query);
/// Says that the query names no card, and what the user may have meant.
std::string unknown_card_text(const std::string& query);

/// The first GPU with known limits. Of a live snapshot, those that CUDA sees come first, in its order; that needs all
/// of the machine's GPUs, sampled with property_metrics().
std::optional<PlannedCard> card_from_snapshot(const Snapshot& snapshot, bool has_all_gpus);

}  // namespace gpuscope
