#include <algorithm>
#include <gpuscope/catalog.hpp>
#include <set>

#include "catalog/versions.hpp"
#include "doctor/checks.hpp"
#include "support/phrase.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::app::doctor {
namespace {

/// A sleeping card cannot be asked, but its PCI id is in the tables.
std::optional<ComputeCapability> capability_of(const Gpu& gpu) {
  if (gpu.compute_capability) return parse_compute_capability(*gpu.compute_capability);
  const std::vector<Model> models = gpu.pci_id ? find_model(*gpu.pci_id) : std::vector<Model>{};
  return models.empty() ? std::nullopt : std::optional(models.front().compute_capability);
}

void check_toolkit_for_card(CudaVersion toolkit, const Gpu& gpu, ComputeCapability capability, Findings& findings) {
  const std::string cuda = "CUDA " + to_string(toolkit);
  const std::string card = phrase("{:s}, of compute capability {}", gpu_label(gpu), to_string(capability));
  const std::optional<Limits> known = limits(capability);
  if (!known || !known->first_cuda) {
    findings.note("toolkit_card", phrase("The tables do not say which CUDA releases support {:s}.", card));
  } else if (toolkit < *known->first_cuda) {
    findings.fault("toolkit_card",
                   phrase("{} is too old to compile for {:s}. Only programs that carry PTX will run.", cuda, card),
                   phrase("Install CUDA {} or later.", to_string(*known->first_cuda)));
  } else if (known->last_cuda && toolkit > *known->last_cuda) {
    findings.fault("toolkit_card", phrase("{} no longer supports {:s}.", cuda, card),
                   phrase("Install CUDA {}, the last that does.", to_string(*known->last_cuda)));
  } else {
    findings.ok("toolkit_card", phrase("{} supports {:s}.", cuda, card));
  }
}

void check_toolkit_for_driver(const Evidence& evidence, CudaVersion toolkit, CudaVersion driver, Findings& findings) {
  const std::string facts = phrase("The driver supports CUDA up to {}", to_string(driver));
  const std::string remedy = phrase("Upgrade the NVIDIA driver, or use CUDA {} or earlier.", to_string(driver));
  if (toolkit <= driver) {
    findings.ok("toolkit_driver", phrase("{:s}, which covers the toolkit.", facts));
  } else if (evidence.cuda.is_for_compatibility()) {
    findings.note("toolkit_driver",
                  phrase("{:s}. A forward-compatibility library stands in, on data-centre cards only.", facts));
  } else if (toolkit.major == driver.major && toolkit.major >= 11) {
    findings.warning(
        "toolkit_driver",
        phrase("{:s}. Programs built with {} run if they have machine code for the card, but their PTX will not load.",
               facts, to_string(toolkit)),
        phrase("{:s} Or compile with -arch=native.", remedy));
  } else {
    findings.fault("toolkit_driver",
                   phrase("{:s}, so programs built with {} will not start.", facts, to_string(toolkit)), remedy);
  }
}

}  // namespace

void check_visible_devices(const Evidence& evidence, Findings& findings) {
  constexpr std::string_view check = "cuda_visible_devices";
  const std::vector<const Gpu*> gpus = evidence.cuda_gpus();
  if (gpus.empty()) return;
  const std::string order = evidence.visibility.device_order.value_or("");
  if (!order.empty() && order != "PCI_BUS_ID" && order != "FASTEST_FIRST") {
    findings.warning(
        "cuda_device_order",
        phrase("CUDA_DEVICE_ORDER is {}, which is neither of the two values that CUDA knows.", in_quotes(order)),
        phrase("Unset it, or set it to PCI_BUS_ID or FASTEST_FIRST."));
  }
  const std::optional<std::string>& list = evidence.visibility.visible_devices;
  const std::string setting =
      list ? phrase("CUDA_VISIBLE_DEVICES is {}", in_quotes(*list)) : phrase("CUDA_VISIBLE_DEVICES is not set");
  const cuda::Visibility visibility = cuda::visible_devices(evidence.snapshot, evidence.visibility);
  const bool uuids_known = std::all_of(gpus.begin(), gpus.end(), [](const Gpu* gpu) { return gpu->uuid.has_value(); });
  const std::string remedy =
      phrase("Unset it, or list GPUs that exist, by number from 0 or by the UUIDs in 'gpuscope --json'.");

  if (!uuids_known && visibility.rejected && visibility.rejected->text.starts_with("GPU-")) {
    findings.note(check, phrase("{:s}. It cannot be checked while a GPU's UUID is unknown.", setting));
  } else if (visibility.rejected) {
    findings.fault(check, phrase("{:s}: {:s}.", setting, visibility.rejected->explanation()), remedy);
  } else if (list && visibility.devices.empty()) {
    findings.fault(check, phrase("{:s}, which hides every GPU from CUDA.", setting), remedy);
  } else if (!visibility.certain && list) {
    findings.warning(
        check, phrase("{:s}, but CUDA numbers unlike cards fastest first, not as gpuscope and nvidia-smi do.", setting),
        phrase("Set CUDA_DEVICE_ORDER=PCI_BUS_ID, or list UUIDs."));
  } else if (list) {
    std::vector<std::string> seen;
    seen.reserve(visibility.devices.size());
    for (const cuda::VisibleDevice& device : visibility.devices) seen.push_back(std::to_string(device.gpu_index));
    findings.ok(check, phrase("{:s}, so CUDA sees GPU {}.", setting, join(seen, ", ")));
  } else {
    findings.ok(check, phrase("{:s}, so it hides no GPU from CUDA.", setting));
  }
}

void check_toolkit(const Evidence& evidence, Findings& findings) {
  if (!evidence.expects_nvidia()) return;
  if (evidence.toolkit_search_timed_out) {
    findings.warning("toolkit", phrase("The search for a CUDA toolkit did not finish."),
                     phrase("Look for a dead network mount in CUDA_HOME, PATH and PYTHONPATH."));
    return;
  }
  if (!evidence.toolkit) {
    findings.note("toolkit",
                  phrase("No CUDA toolkit was found. Only compiling needs one; set CUDA_HOME if it is installed."));
    return;
  }
  const cuda::Toolkit& toolkit = *evidence.toolkit;
  findings.ok("toolkit", phrase("CUDA {}{:s} is in {}.", to_string(toolkit.version),
                                toolkit.has_compiler ? "" : phrase(", without nvcc,"), toolkit.root));
  std::set<ComputeCapability> judged;
  std::optional<CudaVersion> driver;
  for (const Gpu* gpu : evidence.cuda_gpus()) {
    if (!driver) driver = catalog::parse_cuda_version(gpu->cuda_driver_version.value_or(""));
    const std::optional<ComputeCapability> capability = capability_of(*gpu);
    if (capability && judged.insert(*capability).second)
      check_toolkit_for_card(toolkit.version, *gpu, *capability, findings);
  }
  if (driver) {
    check_toolkit_for_driver(evidence, toolkit.version, *driver, findings);
  } else {
    findings.note("toolkit_driver", phrase("The driver could not be asked which CUDA releases it supports."));
  }
}

}  // namespace gpuscope::app::doctor
