#include "doctor/bundle.hpp"

#include <thread>

#include "platform/in_time.hpp"
#include "snapshot/snapshot_json.hpp"
#include "support/format.hpp"

namespace gpuscope::app::doctor {
namespace {

constexpr std::string_view bundle_readme = R"(Made by 'gpuscope doctor --bundle'.

doctor.json    What doctor found.
status.jsonl   The drivers' answers:  gpuscope --replay status.jsonl
sys/, proc/    Linux's files:         GPUSCOPE_ROOT=. gpuscope
later/         The same files, {} ms later.

User, host and program names, serial numbers and UUIDs are replaced. Command lines are left out.
)";

Archive capture_in_time(std::chrono::milliseconds patience) {
  for (const bool ask_cards : {true, false}) {
    auto files = platform::in_time(patience, [=] { return capture_system_files(ask_cards); });
    if (files) return *std::move(files);
  }
  return {{"timed-out.txt", {"Reading sys/ and proc/ did not finish.\n"}}};
}

}  // namespace

std::string make_bundle(System& system, const Findings& findings, std::chrono::milliseconds patience) {
  using Clock = std::chrono::steady_clock;
  const auto status_line = [&] {
    return recording::to_json(anonymous_snapshot(system.sample(MetricSet::all()))).compact() + "\n";
  };
  std::string recording = status_line();
  const Clock::time_point start = Clock::now();
  Archive archive = capture_in_time(patience);
  std::this_thread::sleep_until(start + std::chrono::milliseconds(300));
  const auto gap = std::chrono::round<std::chrono::milliseconds>(Clock::now() - start);
  for (auto& [path, entry] : capture_in_time(patience)) archive["later/" + path] = std::move(entry);
  recording += status_line();

  archive["README.txt"] = {format_runtime(bundle_readme, gap.count())};
  archive["doctor.json"] = {findings_json(anonymous_findings(findings)).pretty()};
  archive["status.jsonl"] = {recording};
  return tar_of(archive, "gpuscope-bundle", std::chrono::system_clock::now());
}

}  // namespace gpuscope::app::doctor
