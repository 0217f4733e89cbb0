#pragma once

#include "tune/report.hpp"

// `tune --example monte-carlo`: data/monte_carlo.cu, and what its tally should be.
namespace gpuscope::tuning {

/// Makes a request that of the example. Its own work, blocks, parameters and check take precedence.
void fill_in_monte_carlo(TuneRequest& request);
AnalyticCheck check_against_theory(const Outputs& outputs, std::uint64_t photons);

}  // namespace gpuscope::tuning
