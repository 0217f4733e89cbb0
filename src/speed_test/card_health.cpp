#include "speed_test/card_health.hpp"

#include <algorithm>

#include "health/health.hpp"
#include "platform/host.hpp"
#include "support/phrase.hpp"

namespace gpuscope::speed_test {
namespace {

void take_health(std::vector<BenchFinding>& findings, const health::Findings& judged) {
  for (const health::Finding& finding : judged) {
    if (finding.verdict < health::Verdict::note) continue;
    BenchStatus status = finding.verdict == health::Verdict::fault ? BenchStatus::fault : BenchStatus::warning;
    if (finding.verdict == health::Verdict::note) status = BenchStatus::ok;
    findings.push_back({std::string(finding.code), status, finding.message, finding.remedy});
  }
}

health::Host this_host() {
  if (platform::is_windows()) return health::Host::windows;
  return platform::wsl_version() > 0 ? health::Host::wsl : health::Host::plain_linux;
}

std::vector<BenchFinding> setting_findings(const Subject& subject) {
  std::vector<BenchFinding> findings;
  const bool fell_meanwhile = subject.after.power_limit_watts && subject.after.default_power_limit_watts &&
                              *subject.after.power_limit_watts < subject.before.power_limit_watts.value_or(0);
  take_health(findings,
              health::judge_power_limit(fell_meanwhile ? subject.after : subject.before, {.subject = phrase("It")}));
  take_health(findings, health::judge_clocks(subject.before, {.subject = phrase("It")}));
  return findings;
}

}  // namespace

std::vector<BenchFinding> health_findings(const Subject& subject, const SessionRecord& record) {
  const Gpu& before = subject.before;
  const Gpu& after = subject.after;
  if (before.vendor != "nvidia") return {};
  const health::Context context{.subject = phrase("It"), .machine = record.machine, .host = this_host()};
  std::vector<BenchFinding> findings;
  if (after.state == State::lost && !subject.runs.empty()) {
    findings.push_back({"lost", BenchStatus::fault, phrase("It fell off the bus under load."),
                        phrase("Check its power supply, cables, riser and cooling. Only a restart brings it back.")});
  }
  take_health(findings, health::judge_change(before, after, context));
  const auto has = [&](std::string_view code) {
    return std::any_of(findings.begin(), findings.end(),
                       [&](const BenchFinding& finding) { return finding.code == code; });
  };
  const bool has_new_errors = has("new_uncorrected_errors");
  const Gpu& latest = after.state == State::ok || after.state == State::needs_reset ? after : before;
  take_health(findings, health::judge_recovery(latest, context));
  take_health(findings, health::judge_memory(latest, context));
  take_health(findings, health::judge_nvlinks(before, context));
  // Otherwise the verdict on the transfers has judged the link.
  if (!best_transfer_rate(subject) || !subject.unjudged.empty())
    take_health(findings, health::judge_pcie_link(before, context));
  for (BenchFinding& finding : setting_findings(subject)) findings.push_back(std::move(finding));
  std::erase_if(findings, [&](const BenchFinding& finding) {
    // Killing a worker in the middle of a launch raises a harmless Xid.
    const bool is_ours = finding.code == "xid" && finding.status == BenchStatus::warning && record.stopped;
    return is_ours || (has_new_errors && finding.code == "uncorrected_errors");
  });
  return findings;
}

std::optional<BenchFinding> setting_warning(const Subject& subject, std::string_view code) {
  for (BenchFinding& finding : setting_findings(subject)) {
    if (finding.code == code && finding.status == BenchStatus::warning) return std::move(finding);
  }
  return std::nullopt;
}

std::vector<BenchFinding> link_findings(const Subject& subject, const Link& under_load) {
  Gpu gpu = subject.before;
  gpu.pcie_generation = under_load.generation;
  gpu.pcie_width_lanes = under_load.width;
  std::vector<BenchFinding> findings;
  take_health(findings, health::judge_pcie_link(gpu, {.subject = phrase("It"), .under_load = true}));
  return findings;
}

}  // namespace gpuscope::speed_test
