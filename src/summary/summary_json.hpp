#pragma once

#include <gpuscope/summary.hpp>

#include "support/json.hpp"

namespace gpuscope::recording {

/// What `report --json` and `run --json` have in common. Every null has its reason in `unavailable`.
Json to_json(const Summary& summary);
Json to_json(const GpuSummary& gpu);

}  // namespace gpuscope::recording
