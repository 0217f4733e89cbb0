#pragma once

#include <string>
#include <vector>

#include "launch/arithmetic.hpp"
#include "plan/plan.hpp"
#include "view/style.hpp"

namespace gpuscope::app {

/// A few kernels in full; more of them as a table, followed by whatever is wrong with each.
std::string draw_plan(const Plan& plan, const Style& style);
/// A column for each point, with a mark under the one that `block_threads` rounds up to.
std::string draw_occupancy_chart(const std::vector<OccupancyPoint>& points, std::uint64_t block_threads,
                                 const Style& style);

}  // namespace gpuscope::app
