#include <algorithm>

#include "doctor/checks.hpp"
#include "snapshot/readings.hpp"
#include "support/phrase.hpp"
#include "support/strings.hpp"

namespace gpuscope::app::doctor {
namespace {

bool has_problem(const Evidence& evidence, std::string_view code) {
  return std::any_of(evidence.snapshot.problems.begin(), evidence.snapshot.problems.end(),
                     [&](const Problem& problem) { return problem.code == code; });
}

void list_attempts(const LibrarySearch& search, Finding& finding) {
  for (const platform::LoadAttempt& attempt : search.attempts) {
    if (attempt.error.empty()) continue;
    // The loader's message mostly starts with the name already.
    finding.details.push_back(
        phrase("tried {}", (attempt.error.starts_with(attempt.name) ? "" : attempt.name + ": ") + attempt.error));
  }
}

/// `capability` is what the NVIDIA Container Toolkit calls the library's part of the driver.
std::string how_to_get_library(const Evidence& evidence, std::string_view capability) {
  if (!evidence.container.empty()) {
    return phrase("Start the container with its GPUs, and with '{}' in NVIDIA_DRIVER_CAPABILITIES.", capability);
  }
  if (evidence.host != Host::plain_linux) return phrase("Install NVIDIA's driver in Windows, or install it again.");
  return phrase("Install NVIDIA's driver from your distribution, with its libraries, then run 'sudo ldconfig'.");
}

/// Reports what is common to both libraries, and returns null where the library is missing.
Finding* report_library(std::string_view check, std::string_view name, const LibrarySearch& search,
                        Findings& findings) {
  if (search.timed_out) {
    return &findings.fault(check, phrase("The search for {:<} did not finish.", name),
                           phrase("Look for a dead network mount in LD_LIBRARY_PATH."));
  }
  if (search.is_damaged) {
    return &findings.fault(check, phrase("{} is empty or damaged, and the loader looks no further.", search.path),
                           phrase("Delete it, and run 'sudo ldconfig'. Such files stay behind in an image that was "
                                  "built with GPUs attached."));
  }
  if (search.path.find("/stubs/") != std::string::npos || search.target.find("/stubs/") != std::string::npos) {
    return &findings.fault(
        check, phrase("{} is the toolkit's stub, which is only for linking.", search.path),
        phrase("Take the stubs folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d, and delete any link into it."));
  }
  return search.path.empty() ? nullptr : &findings.ok(check, phrase("Found {:<}: {}", name, search.path));
}

Finding& report_nvml(const Evidence& evidence, Findings& findings) {
  if (Finding* found = report_library("nvml_library", "NVML", evidence.nvml, findings)) return *found;
  const std::string missing = phrase("NVML, NVIDIA's monitoring library, could not be loaded.");
  if (!evidence.expects_nvidia() || evidence.is_jetson()) {
    return findings.note("nvml_library", missing + phrase(" Only NVIDIA's cards need it."));
  }
  return findings.fault("nvml_library", missing, how_to_get_library(evidence, "utility"));
}

Finding& report_cuda(const Evidence& evidence, Findings& findings) {
  if (Finding* found = report_library("cuda_library", phrase("CUDA's driver library"), evidence.cuda, findings))
    return *found;
  const std::string missing =
      phrase("CUDA's driver library was not found, so no CUDA program can run, and neither can 'gpuscope tune'.");
  // A container that only watches is meant to be without it.
  if (!evidence.toolkit) return findings.warning("cuda_library", missing, how_to_get_library(evidence, "compute"));
  return findings.fault("cuda_library", missing, how_to_get_library(evidence, "compute"));
}

/// In WSL the kernel driver is Windows', and a container may not see the module.
std::string running_version(const Evidence& evidence) {
  if (!evidence.module_version.empty() || evidence.host != Host::plain_linux) return evidence.module_version;
  const std::vector<const Gpu*> gpus = evidence.cuda_gpus();
  return gpus.empty() ? "" : gpus.front()->driver_version.value_or("");
}

/// The forward-compatibility package's library is newer than the kernel driver by design. True where it will not work.
bool report_compatibility_library(const Evidence& evidence, const std::string& running, Findings& findings) {
  const LibrarySearch& library = evidence.cuda;
  if (!library.is_for_compatibility() || library.version.empty() || library.version == running) return false;
  const auto branch = [](const std::string& version) { return to_integer<int>(split(version, '.').front()); };
  const std::vector<const Gpu*> gpus = evidence.cuda_gpus();
  const bool on_geforce = std::any_of(gpus.begin(), gpus.end(),
                                      [](const Gpu* gpu) { return gpu->name.find("GeForce") != std::string::npos; });
  const bool is_older = branch(library.version) < branch(running);
  if (!is_older && !on_geforce) return false;
  findings.fault(
      "driver_version",
      phrase("{} ({}) is for forward compatibility, which {:s}.", library.path, library.version,
             is_older ? phrase("cannot work on the newer kernel driver {}: CUDA fails with error 803", running)
                      : phrase("GeForce cards do not have: CUDA fails with error 804")),
      phrase("Take its folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d, and run 'sudo ldconfig'."));
  return true;
}

void check_versions(const Evidence& evidence, Findings& findings) {
  const std::string running = running_version(evidence);
  if (running.empty() || has_problem(evidence, "driver_mismatch")) return;
  if (report_compatibility_library(evidence, running, findings)) return;
  std::size_t compared = 0;
  for (const LibrarySearch* library : {&evidence.nvml, &evidence.cuda}) {
    if (library->version.empty() || library->is_for_compatibility()) continue;
    ++compared;
    if (library->version == running) continue;
    findings.fault("driver_version",
                   phrase("The running kernel driver is {}, but {} is {}.", running, library->path, library->version),
                   phrase("Reboot if the driver was just upgraded. Otherwise remove that leftover library, or take its "
                          "folder out of LD_LIBRARY_PATH."));
    return;
  }
  if (compared > 0) {
    findings.ok("driver_version", phrase("The kernel driver and its libraries are all {}.", running));
  } else {
    findings.note("driver_version", phrase("The kernel driver is {}. Its libraries' names carry no version.", running));
  }
}

void report_problem(const Problem& problem, Findings& findings) {
  const std::string cause = cause_of(problem);
  const std::string remedy = problem.remedy.empty()
                                 ? phrase("Look in the system's log for the driver's errors, and restart the machine.")
                                 : problem.remedy;
  if (problem.code == "profiling_off" || problem.code == "no_counters") {
    findings.warning("driver", cause, remedy);
  } else {
    findings.fault(problem.code == "driver_mismatch" ? "driver_version" : "driver", cause, remedy);
  }
}

}  // namespace

void check_pci_cards(const Evidence& evidence, Findings& findings) {
  for (const sources::PciCard& card : evidence.pci_cards) {
    const std::string label = phrase("The card at {} ({})", card.address, card.pci_id);
    if (card.driver == "vfio-pci") {
      findings.note("pci_card", phrase("{:s} is set aside for a virtual machine.", label));
    } else if (card.driver == "nouveau") {
      findings.warning("pci_card", phrase("{:s} runs on nouveau, which has no CUDA and reports no load.", label),
                       phrase("For either, install NVIDIA's driver from your distribution, and reboot."));
    } else if (card.driver.empty() && card.needs_nvidia_driver()) {
      findings.fault(
          "pci_card", phrase("{:s} is NVIDIA's, and has no driver.", label),
          phrase("Install NVIDIA's driver and reboot. If it is installed, 'sudo modprobe nvidia' and 'sudo dmesg' say "
                 "why it does not load: often Secure Boot, or a kernel that it was not built for."));
    } else if (card.driver.empty() && (card.pci_id.starts_with("1002:") || card.pci_id.starts_with("8086:"))) {
      findings.warning(
          "pci_card", phrase("{:s} has no driver.", label),
          phrase("Install a newer kernel and its firmware package, and take 'nomodeset' off its command line."));
    }
  }
}

void check_libraries(const Evidence& evidence, Findings& findings) {
  if (evidence.host == Host::macos) {
    findings.note("cuda_library",
                  phrase("macOS has no CUDA, which 'profile', 'pick', 'bench' and tuning a kernel need."));
    return;
  }
  list_attempts(evidence.nvml, report_nvml(evidence, findings));
  if (evidence.expects_nvidia() || !evidence.cuda.path.empty()) {
    list_attempts(evidence.cuda, report_cuda(evidence, findings));
  }
}

void check_driver(const Evidence& evidence, Findings& findings) {
  check_versions(evidence, findings);
  for (const Problem& problem : evidence.snapshot.problems) {
    const bool said_elsewhere =
        problem.code == "library_not_found" || (problem.source == "gpuscope" && problem.code == "no_gpu");
    if (!said_elsewhere) report_problem(problem, findings);
  }
}

}  // namespace gpuscope::app::doctor
