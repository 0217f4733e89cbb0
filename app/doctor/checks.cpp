#include "doctor/checks.hpp"

#include <algorithm>
#include <span>

#include "support/phrase.hpp"
#include "support/strings.hpp"

namespace gpuscope::app::doctor {
namespace {

bool is_closed(const Gpu& gpu) { return gpu.uuid.reason() == Reason::no_permission; }

std::string where_to_look(Host host) {
  if (host == Host::windows) return phrase("Look at the card in Device Manager, then restart Windows.");
  if (host == Host::macos) return phrase("Plug an external GPU in again, or restart the Mac.");
  return phrase("Look for the cause in 'sudo dmesg', then restart the machine.");
}

void check_state(const Evidence& evidence, const Gpu& gpu, Findings& findings) {
  const std::vector<Gpu>& gpus = evidence.snapshot.gpus;
  const std::string see_the_log = where_to_look(evidence.host);
  if (gpu.state == State::lost) {
    findings.fault(
        "gpu", phrase("{:s} is lost: the driver can no longer reach it.", gpu_label(gpu)),
        phrase("{:s} If it happens again, check the card's power cables, seating and cooling.", see_the_log));
  } else if (gpu.state == State::unresponsive) {
    findings.fault("gpu", phrase("{:s} did not answer in time.", gpu_label(gpu)),
                   phrase("Try a longer --timeout. If that fails too, the driver is stuck. {:s}", see_the_log));
  } else if (is_closed(gpu) && !std::all_of(gpus.begin(), gpus.end(), is_closed)) {
    findings.note("gpu",
                  phrase("{:s} is closed to this user, as when a job is given only some of the GPUs.", gpu_label(gpu)));
  } else if (is_closed(gpu)) {
    findings.fault("gpu", phrase("{:s} is closed to this user.", gpu_label(gpu)),
                   phrase("Check the permissions of /dev/nvidia*, and that this container or job was given that GPU."));
  } else if (gpu.state == State::asleep) {
    findings.ok("gpu", phrase("{:s} is asleep, and was not woken.", gpu_label(gpu)));
  } else if (gpu.state != State::needs_reset) {
    findings.ok("gpu", phrase("{:s} answers{:s}.", gpu_label(gpu),
                              gpu.driver_version ? phrase(", on driver {}", *gpu.driver_version) : ""));
  }
}

void check_view_of_load(const Gpu& gpu, Findings& findings) {
  if (gpu.lower_bounds.contains(Metric::busy_percent) ||
      (gpu.vendor != "nvidia" && gpu.busy_percent.reason() == Reason::no_permission) ||
      gpu.memory_used_bytes.reason() == Reason::no_permission) {
    findings.note("gpu",
                  phrase("{:s} shows all of its load and memory only to root, outside any container.", gpu_label(gpu)));
  }
}

void check_persistence(const Evidence& evidence, Findings& findings) {
  std::vector<std::string> without;
  bool any_has_it = false;
  for (const Gpu* gpu : evidence.cuda_gpus()) {
    any_has_it = any_has_it || gpu->persistence_mode.value_or(false);
    // A display keeps the driver set up just as well.
    if (gpu->persistence_mode.value_or(true) || gpu->display_active.value_or(false)) continue;
    without.push_back(std::to_string(gpu->index));
  }
  if (!without.empty() && evidence.host == Host::plain_linux) {
    findings.warning("persistence_mode",
                     phrase("Persistence mode is off on GPU {}, so a program that finds it unused waits up to seconds "
                            "for the driver to set it up.",
                            join(without, ", ")),
                     phrase("{:s} 'sudo nvidia-smi -pm 1', and enable the nvidia-persistenced service to keep it on. "
                            "Leave it off on a laptop, whose GPU should sleep.",
                            on_the_host(evidence)));
  } else if (any_has_it) {
    findings.ok("persistence_mode", phrase("Persistence mode is on."));
  }
}

void report_no_gpu(const Evidence& evidence, Findings& findings) {
  std::string remedy = phrase(
      "If this machine has one, check that it is seated and powered, and install its maker's driver. A virtual machine "
      "must be given a GPU. 'gpuscope --demo' works without one.");
  if (!evidence.container.empty())
    remedy = phrase(
        "If the host has one, start the container with it, as by 'docker run --gpus all'. 'gpuscope --demo' works "
        "without one.");
  if (findings.count(Verdict::fault) > 0) remedy = phrase("Mend the faults above, first to last.");
  findings.fault("gpu", phrase("No GPU can be read."), remedy);
}

}  // namespace

std::string on_the_host(const Evidence& evidence) {
  return evidence.container.empty() ? phrase("Run") : phrase("On the host, run");
}

std::string gpu_label(const Gpu& gpu) {
  return gpu.name.empty() ? phrase("GPU {:d}", gpu.index) : phrase("GPU {:d} ({})", gpu.index, gpu.name);
}

Findings diagnose(const Evidence& evidence) {
  Findings findings;
  for (const auto check : {check_wsl, check_container, check_pci_cards, check_device_files, check_libraries,
                           check_driver, check_uvm, check_fabric}) {
    check(evidence, findings);
  }
  if (evidence.snapshot.gpus.empty()) report_no_gpu(evidence, findings);
  for (const Gpu& gpu : evidence.snapshot.gpus) {
    const std::size_t first = findings.all().size();
    check_state(evidence, gpu, findings);
    if (!is_closed(gpu)) check_health(evidence, gpu, findings);
    check_room_for_a_program(gpu, findings);
    check_view_of_load(gpu, findings);
    for (Finding& finding : std::span(findings.all()).subspan(first)) finding.gpu = gpu.index;
  }
  for (const auto check : {check_persistence, check_visible_devices, check_toolkit}) check(evidence, findings);
  return findings;
}

}  // namespace gpuscope::app::doctor
