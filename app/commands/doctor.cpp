#include <algorithm>

#include "cli/monitoring.hpp"
#include "cli/output.hpp"
#include "doctor/bundle.hpp"
#include "doctor/checks.hpp"
#include "health/health.hpp"
#include "monitor/one_shot.hpp"
#include "support/unicode.hpp"
#include "view/language.hpp"

namespace gpuscope::app {
namespace {

Options doctor_options(const Arguments& arguments) {
  arguments.refuse({"--replay", "--demo", "--id"}, "cannot be used: doctor always examines this whole machine");
  Options options = monitor_options(arguments, MetricSet::defaults() | health::metrics());
  if (arguments.has("--timeout")) options.init_timeout = std::max(options.timeout, std::chrono::milliseconds(3000));
  return options;
}

int run_doctor(const Arguments& arguments) {
  const Options options = doctor_options(arguments);
  const std::optional<std::string> bundle = arguments.text("--bundle");
  if (bundle && *bundle == arguments.text("--output").value_or("-")) {
    throw std::invalid_argument("--bundle: the report goes there too. Send that elsewhere with -o FILE");
  }
  if (bundle) spare_saved_work("--bundle", *bundle, SavedWork::archive);
  Output output(arguments);
  // A short --timeout is meant for drivers, and a busy disk is no fault.
  const std::chrono::milliseconds patience = std::max(options.timeout, std::chrono::milliseconds(10'000));

  System& system = open_leaked_system(options);
  const doctor::Findings findings = doctor::diagnose(doctor::gather_evidence(sample_once(system), patience));
  output.write(arguments.has("--json") ? doctor::findings_json(findings).pretty()
                                       : doctor::findings_text(findings, output.style()));
  if (bundle) {
    const std::string tar = doctor::make_bundle(system, findings, patience);
    platform::OutputFile(*bundle, platform::OutputFile::Mode::replace).write(tar);
    notify(tr_format("saved {}, a tar file of plain text. Look it over, then attach it to your report.",
                     in_quotes(*bundle)));
  }
  return findings.count(doctor::Verdict::fault) > 0 ? exit_answer_is_no : exit_done;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .topic = Topic::identify,
          .place = 3,
          .summary = "Check each GPU's health, and find out why one cannot be seen or used",
          .description =
              "Checks the drivers and their libraries, device permissions, containers, WSL, CUDA_VISIBLE_DEVICES, "
              "nvidia-uvm, Fabric Manager, MIG, persistence mode and the CUDA toolkit. It judges each GPU's "
              "memory errors, power limit, PCIe link and NVLinks, without a load. Each fault comes with its "
              "remedy, and makes the exit status 1. "
              "It changes nothing, and wakes no sleeping GPU.",
          .options = {{"--bundle", "FILE", "Also save a tar file for a bug report, without names or serial numbers"}},
          .unused_options = {"--id", "--replay", "--demo"},
          .examples = {"gpuscope doctor", "gpuscope doctor --bundle report.tar"},
          .run = run_doctor};
}

}  // namespace gpuscope::app
