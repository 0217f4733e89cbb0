// The library's rules of health, as doctor's findings.
#include "doctor/checks.hpp"
#include "health/health.hpp"
#include "support/phrase.hpp"
#include "support/strings.hpp"

namespace gpuscope::app::doctor {
namespace {

health::Host health_host(Host host) {
  if (host == Host::windows) return health::Host::windows;
  return host == Host::wsl1 || host == Host::wsl2 ? health::Host::wsl : health::Host::plain_linux;
}

Finding& add_health_finding(const health::Finding& found, Findings& findings) {
  if (found.verdict == health::Verdict::fault) return findings.fault(found.check, found.message, found.remedy);
  if (found.verdict == health::Verdict::warning) return findings.warning(found.check, found.message, found.remedy);
  return findings.note(found.check, found.message + (found.remedy.empty() ? "" : " " + found.remedy));
}

}  // namespace

void check_health(const Evidence& evidence, const Gpu& gpu, Findings& findings) {
  const health::Findings judged = health::judge(
      gpu, {.subject = gpu_label(gpu), .machine = evidence.snapshot.gpus, .host = health_host(evidence.host)});
  std::vector<std::string> good;
  std::vector<std::string> unknown;
  for (const health::Finding& found : judged) {
    if (found.verdict == health::Verdict::ok) good.push_back(found.message);
    if (found.verdict == health::Verdict::unknown) unknown.push_back(phrase("unknown: {:s}", found.message));
  }
  if (gpu.state == State::asleep) unknown.emplace_back(phrase("unknown: its health (asleep)"));
  const health::Verdict worst = health::worst(judged);
  if (!good.empty() && worst < health::Verdict::warning) {
    const std::string signs = join(good, "; ");
    findings.ok("health", worst == health::Verdict::ok
                              ? phrase("{:s} is healthy, as far as shows without a load: {:s}.", gpu_label(gpu), signs)
                              : phrase("{:s} shows no sign of a fault: {:s}.", gpu_label(gpu), signs));
  }
  // What is unknown is no finding. It stands under that line, or else under the one on the GPU's state.
  if (gpu.state != State::needs_reset) findings.all().back().details = std::move(unknown);
  for (const health::Finding& found : judged) {
    if (found.verdict > health::Verdict::unknown) add_health_finding(found, findings).code = found.code;
  }
}

}  // namespace gpuscope::app::doctor
