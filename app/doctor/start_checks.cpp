// What keeps CUDA from starting although NVML answers well.
#include <algorithm>

#include "doctor/checks.hpp"
#include "snapshot/states.hpp"
#include "support/phrase.hpp"
#include "support/strings.hpp"

namespace gpuscope::app::doctor {
namespace {

void report_missing_uvm(const Evidence& evidence, const std::string& what, Findings& findings) {
  constexpr std::string_view check = "nvidia_uvm";
  if (!evidence.container.empty()) {
    findings.fault(check, phrase("{:s}, so CUDA cannot start in this container.", what),
                   phrase("On the host, run 'sudo nvidia-modprobe -u -c 0'. Then start the container anew, with "
                          "'compute' in NVIDIA_DRIVER_CAPABILITIES or with '--device /dev/nvidia-uvm'."));
  } else if (evidence.uvm.has_loader) {
    findings.note(check,
                  phrase("{:s}. The first CUDA program has nvidia-modprobe set it up; a container cannot.", what));
  } else {
    findings.warning(check, phrase("{:s}, and nvidia-modprobe, which sets it up for CUDA, is not installed.", what),
                     phrase("Install nvidia-modprobe, then run 'sudo nvidia-modprobe -u -c 0'."));
  }
}

void check_fabric_manager(const Evidence& evidence, const std::string& remedy, Findings& findings) {
  const std::string facts = phrase("This machine has NVSwitches, so CUDA starts only while Fabric Manager runs");
  if (!evidence.fabric_manager_runs) {
    findings.note("fabric", phrase("{:s}. Whether it does cannot be seen from here.", facts));
  } else if (*evidence.fabric_manager_runs) {
    findings.ok("fabric", phrase("{:s}, and it does.", facts));
  } else {
    findings.fault("fabric", phrase("{:s}, and it does not.", facts), remedy);
  }
}

}  // namespace

void check_uvm(const Evidence& evidence, Findings& findings) {
  const auto is_a_gpus_file = [](const DeviceFile& file) {
    return file.path.starts_with("/dev/nvidia") && to_integer<unsigned>(file.path.substr(11));
  };
  // A Jetson's CUDA does without it, and a container that only watches has no CUDA at all.
  if (evidence.host != Host::plain_linux || evidence.cuda_gpus().empty() || evidence.cuda.path.empty() ||
      evidence.is_jetson() ||
      std::none_of(evidence.device_files.begin(), evidence.device_files.end(), is_a_gpus_file)) {
    return;
  }
  const UnifiedMemoryDriver& uvm = evidence.uvm;
  if (!evidence.has_device_file("/dev/nvidia-uvm")) {
    report_missing_uvm(evidence, phrase("/dev/nvidia-uvm is missing"), findings);
  } else if (uvm.is_unloaded) {
    report_missing_uvm(evidence, phrase("The kernel module behind /dev/nvidia-uvm is not loaded"), findings);
  } else if (uvm.module_major && uvm.file_major && uvm.module_major != uvm.file_major) {
    findings.fault("nvidia_uvm",
                   phrase("/dev/nvidia-uvm is left over from before its module was loaded again: it has the major "
                          "number {}, and the module {}. CUDA cannot start.",
                          *uvm.file_major, *uvm.module_major),
                   phrase("{:s} 'sudo rm /dev/nvidia-uvm && sudo nvidia-modprobe -u -c 0'{:s}.", on_the_host(evidence),
                          evidence.container.empty() ? "" : phrase(", then start the container anew")));
  }
}

void check_fabric(const Evidence& evidence, Findings& findings) {
  const std::vector<const Gpu*> gpus = evidence.cuda_gpus();
  const std::string remedy = phrase(
      "{:s} 'sudo systemctl enable --now nvidia-fabricmanager'. Its version must be the driver's; 'journalctl -u "
      "nvidia-fabricmanager' says why it stopped.",
      on_the_host(evidence));
  std::vector<std::string> waiting;
  bool any_joined = false;
  for (const Gpu* gpu : gpus) {
    any_joined = any_joined || gpu->fabric_ready.value_or(false);
    if (!gpu->fabric_ready.value_or(true)) waiting.push_back(std::to_string(gpu->index));
  }
  if (!waiting.empty()) {
    findings.fault("fabric",
                   phrase("Fabric Manager has not joined GPU {} to the NVSwitch fabric, so CUDA fails with error 802, "
                          "'system not yet initialized'.",
                          join(waiting, ", ")),
                   phrase("{:s} In a rack or a virtual machine it runs elsewhere: ask whoever runs that.", remedy));
  } else if (any_joined) {
    findings.ok("fabric", phrase("The GPUs have joined their NVSwitch fabric."));
  } else if (!gpus.empty() && evidence.has_nvswitch) {
    // Before Hopper a GPU cannot tell.
    check_fabric_manager(evidence, remedy, findings);
  }
}

void check_room_for_a_program(const Gpu& gpu, Findings& findings) {
  if (barring_metrics(gpu).contains(Metric::compute_mode)) {
    findings.fault("compute_mode",
                   phrase("{:s} is in compute mode 'prohibited', so no CUDA program can use it.", gpu_label(gpu)),
                   phrase("As root or administrator, run: nvidia-smi -i {} -c DEFAULT", gpu.index));
  }
  const std::vector<Process> processes = gpu.processes.value_or({});
  const auto computes = [](const Process& process) { return process.compute; };
  // Through the Multi-Process Service, programs share even an exclusive GPU.
  const auto is_mps = [](const Process& process) { return process.name.value_or("").starts_with("nvidia-cuda-mps"); };
  const auto holder = std::find_if(processes.begin(), processes.end(), computes);
  if (gpu.compute_mode.value_or("").starts_with("exclusive") && holder != processes.end() &&
      std::none_of(processes.begin(), processes.end(), is_mps)) {
    findings.warning(
        "compute_mode", phrase("{:s} takes one program at a time, and pid {} has it.", gpu_label(gpu), holder->pid),
        phrase("Wait for that program, or as root or administrator run: nvidia-smi -i {} -c DEFAULT", gpu.index));
  }
  if (gpu.mig_enabled.value_or(false) && gpu.instances && gpu.instances->empty()) {
    findings.fault(
        "mig", phrase("{:s} has MIG on, but shows no instance, so CUDA finds nothing on it to use.", gpu_label(gpu)),
        phrase("As root, make one with 'nvidia-smi mig -i {} -cgi 0 -C', or turn MIG off with "
               "'nvidia-smi -i {} -mig 0'. A container or job must be given an instance.",
               gpu.index, gpu.index));
  }
  // A context alone takes some hundreds of MiB.
  constexpr std::uint64_t smallest_context = std::uint64_t{256} << 20U;
  if (gpu.vendor == "nvidia" && gpu.memory_free_bytes.value_or(smallest_context) < smallest_context) {
    findings.warning("memory_full",
                     phrase("{:s} has only {} MiB free, so CUDA may fail to start with 'out of memory'.",
                            gpu_label(gpu), *gpu.memory_free_bytes >> 20U),
                     phrase("'gpuscope' lists who holds the memory, and 'gpuscope --holders' finds processes that the "
                            "driver does not."));
  }
}

}  // namespace gpuscope::app::doctor
