#include "health/health.hpp"

#include <algorithm>

#include "health/wording.hpp"
#include "support/format.hpp"
#include "support/phrase.hpp"

namespace gpuscope::health {

Finding unknown_because(std::string_view check, std::string_view pattern, Reason reason) {
  std::string why(reason == Reason::not_supported ? phrase("not reported") : to_string(reason));
  std::replace(why.begin(), why.end(), '_', ' ');
  return {check, "", Verdict::unknown, format_runtime(pattern, why)};
}

MetricSet metrics() {
  return MetricSet::parse("settings,errors") | MetricSet{Metric::busy_percent,      Metric::memory_total_bytes,
                                                         Metric::fan_percent,       Metric::temperature_celsius,
                                                         Metric::power_limit_watts, Metric::core_clock_mhz,
                                                         Metric::performance_state, Metric::throttle_reasons,
                                                         Metric::pcie_generation,   Metric::pcie_width_lanes,
                                                         Metric::nvlinks,           Metric::active_nvlinks};
}

Findings judge(const Gpu& gpu, const Context& context) {
  if (gpu.state != State::ok && gpu.state != State::needs_reset) return {};
  Findings all;
  for (const auto rule :
       {judge_recovery, judge_memory, judge_power_limit, judge_clocks, judge_pcie_link, judge_nvlinks}) {
    for (Finding& finding : rule(gpu, context)) all.push_back(std::move(finding));
  }
  return all;
}

Verdict worst(const Findings& findings) {
  Verdict verdict = Verdict::ok;
  for (const Finding& finding : findings) verdict = std::max(verdict, finding.verdict);
  return verdict;
}

}  // namespace gpuscope::health
