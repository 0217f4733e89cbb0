#pragma once

#include <gpuscope/summary.hpp>

#include "support/json.hpp"

namespace gpuscope::recording {

/// What `report --json` and `run --json` have in common. Every null has its reason in `unavailable`.
Json to_json(const Summary& summary);
Json to_json(const GpuSummary& gpu);
/// The inverse. Throws std::invalid_argument for a document of another kind.
Summary summary_from_json(const Json& document);

}  // namespace gpuscope::recording
