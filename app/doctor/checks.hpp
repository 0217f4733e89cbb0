#pragma once

#include "doctor/evidence.hpp"
#include "doctor/findings.hpp"

// Each check only judges the evidence, so none can hang or fail.
namespace gpuscope::app::doctor {

/// All of the checks, causes before their effects.
Findings diagnose(const Evidence& evidence);

void check_wsl(const Evidence& evidence, Findings& findings);
void check_container(const Evidence& evidence, Findings& findings);
void check_device_files(const Evidence& evidence, Findings& findings);

void check_pci_cards(const Evidence& evidence, Findings& findings);
void check_libraries(const Evidence& evidence, Findings& findings);
void check_driver(const Evidence& evidence, Findings& findings);

void check_uvm(const Evidence& evidence, Findings& findings);
void check_fabric(const Evidence& evidence, Findings& findings);
void check_room_for_a_program(const Gpu& gpu, Findings& findings);

/// Straight after the finding on the GPU's state. It makes that one itself for a GPU that needs a reset.
void check_health(const Evidence& evidence, const Gpu& gpu, Findings& findings);

void check_visible_devices(const Evidence& evidence, Findings& findings);
void check_toolkit(const Evidence& evidence, Findings& findings);

/// "Run", or in a container "On the host, run".
std::string on_the_host(const Evidence& evidence);
/// "GPU 0 (NVIDIA H100 80GB HBM3)"
std::string gpu_label(const Gpu& gpu);

}  // namespace gpuscope::app::doctor
