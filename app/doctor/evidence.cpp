#include "doctor/evidence.hpp"

#include <algorithm>

#include "platform/environment.hpp"
#include "platform/files.hpp"
#include "platform/host.hpp"
#include "platform/in_time.hpp"
#include "platform/processes.hpp"
#include "sources/nvml/diagnosis.hpp"
#include "support/strings.hpp"

namespace gpuscope::app::doctor {
namespace {

/// Such as "580.178.04". A library's own "1.1" is none.
bool is_driver_release(std::string_view word) {
  return word.find('.') != std::string_view::npos && word.find_first_not_of("0123456789.") == std::string_view::npos &&
         to_integer<int>(word.substr(0, word.find('.'))) >= 100;
}

std::string release_in_name(const std::string& library) {
  const std::string path = final_path(library);
  const std::size_t suffix = path.rfind(".so.");
  return suffix != std::string::npos && is_driver_release(path.substr(suffix + 4)) ? path.substr(suffix + 4) : "";
}

LibrarySearch search_nvml() {
  const auto library = platform::SharedLibrary::open_first(platform::nvml_candidates(), "nvmlInit_v2");
  return {library.attempts(), library.path(), release_in_name(library.path()), false, final_path(library.path())};
}

LibrarySearch search_cuda() {
  LibrarySearch search;
  for (const std::string& candidate : platform::cuda_driver_candidates()) {
    search.path = locate_library(candidate);
    search.attempts.push_back({candidate, search.path.empty() ? "not found" : ""});
    if (!search.path.empty()) break;
  }
  search.version = release_in_name(search.path);
  search.target = final_path(search.path);
  search.is_damaged = !search.path.empty() && is_damaged_library(search.path);
  return search;
}

std::string kind_of_container(const std::string& root) {
  if (platform::is_windows()) return {};
  if (platform::environment("KUBERNETES_SERVICE_HOST")) return "Kubernetes";
  if (platform::environment("APPTAINER_CONTAINER") || platform::environment("SINGULARITY_CONTAINER"))
    return "Apptainer";
  if (platform::path_exists(root + "/run/.containerenv")) return "Podman";
  if (platform::path_exists(root + "/.dockerenv")) return "Docker";
  return platform::environment("container").value_or("");
}

std::vector<DeviceFile> list_device_files(const std::string& root) {
  std::vector<std::string> paths{"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/dxg", "/dev/kfd", "/dev/nvhost-ctrl-gpu"};
  for (const std::string& name : platform::list_folder(root + "/dev").value_or({})) {
    if (name.starts_with("nvidia") && to_integer<unsigned>(name.substr(6))) paths.push_back("/dev/" + name);
  }
  for (const std::string& name : platform::list_folder(root + "/dev/dri").value_or({})) {
    if (name.starts_with("renderD")) paths.push_back("/dev/dri/" + name);
  }
  std::vector<DeviceFile> files;
  for (const std::string& path : paths) {
    const platform::DeviceAccess access = platform::device_access(root + path);
    if (access.kind != platform::DeviceAccess::Kind::missing) files.push_back({path, access});
  }
  return files;
}

UnifiedMemoryDriver examine_uvm(const std::string& root) {
  UnifiedMemoryDriver uvm;
  // Lines such as "510 nvidia-uvm". A sandbox may show a list of its own, without NVIDIA's drivers.
  const std::string devices = platform::read_small_file(root + "/proc/devices").value_or("");
  for (const std::string_view line : split(devices, '\n')) {
    if (line.ends_with(" nvidia-uvm")) uvm.module_major = to_integer<unsigned>(split(trim(line), ' ').front());
  }
  uvm.is_unloaded = !uvm.module_major && devices.find(" nvidia") != std::string::npos;
  uvm.file_major = major_number(root + "/dev/nvidia-uvm");
  uvm.has_loader = platform::path_exists(root + "/usr/bin/nvidia-modprobe");
  return uvm;
}

std::optional<bool> find_fabric_manager(const std::string& root, const Evidence& evidence) {
  for (const std::uint32_t pid : platform::list_pids(root)) {
    // Linux cuts a name to 15 bytes.
    if (platform::process_status(root, pid).value_or({}).name.starts_with("nv-fabricmanage")) return true;
  }
  // With hidepid, root's processes cannot be read, and the first one is always root's.
  const bool hides_processes = !platform::process_status(root, 1);
  if (hides_processes || evidence.own_pid_namespace || !evidence.container.empty()) return std::nullopt;
  return false;
}

}  // namespace

bool Evidence::has_device_file(std::string_view prefix) const {
  return std::any_of(device_files.begin(), device_files.end(),
                     [&](const DeviceFile& file) { return file.path.starts_with(prefix); });
}

std::vector<const Gpu*> Evidence::cuda_gpus() const {
  std::vector<const Gpu*> gpus;
  for (const Gpu& gpu : snapshot.gpus) {
    const bool on_nouveau = std::any_of(pci_cards.begin(), pci_cards.end(), [&](const sources::PciCard& card) {
      return card.driver == "nouveau" && card.address == gpu.pci_bus_id.value_or("");
    });
    if (gpu.vendor == "nvidia" && !on_nouveau) gpus.push_back(&gpu);
  }
  return gpus;
}

bool Evidence::is_jetson() const {
  return has_device_file("/dev/nvhost") || std::any_of(snapshot.gpus.begin(), snapshot.gpus.end(), [](const Gpu& gpu) {
           return gpu.id == "tegra" || gpu.name.ends_with("(nvgpu)");
         });
}

bool Evidence::expects_nvidia() const {
  const auto wants_driver = [](const sources::PciCard& card) { return card.needs_nvidia_driver(); };
  return !cuda_gpus().empty() || !module_version.empty() || has_device_file("/dev/nvidia") ||
         std::any_of(pci_cards.begin(), pci_cards.end(), wants_driver);
}

Evidence gather_evidence(Snapshot snapshot, std::chrono::milliseconds patience) {
  const std::string root = platform::system_root();
  Evidence evidence;
  evidence.snapshot = std::move(snapshot);
  if (platform::is_macos()) {
    evidence.host = Host::macos;
    return evidence;  // The rest is about Linux, and NVIDIA's driver.
  }
  if (platform::is_windows()) evidence.host = Host::windows;
  if (const int wsl = platform::wsl_version(); wsl > 0) evidence.host = wsl == 1 ? Host::wsl1 : Host::wsl2;
  evidence.container = kind_of_container(root);
  evidence.own_pid_namespace = !platform::in_host_pid_namespace(root);
  evidence.nvidia_visible_devices = platform::environment("NVIDIA_VISIBLE_DEVICES");
  evidence.module_version = nvml::kernel_module_version();
  evidence.pci_cards = sources::cards_of_any_vendor();
  evidence.device_files = list_device_files(root);
  evidence.uvm = examine_uvm(root);
  evidence.has_nvswitch = platform::path_exists(root + "/dev/nvidia-nvswitch0") || sources::has_nvswitch();
  if (evidence.has_nvswitch) evidence.fabric_manager_runs = find_fabric_manager(root, evidence);
  evidence.visibility = cuda::VisibilitySettings::from_environment();
  evidence.nvml = platform::in_time(patience, search_nvml).value_or(LibrarySearch{.timed_out = true});
  evidence.cuda = platform::in_time(patience, search_cuda).value_or(LibrarySearch{.timed_out = true});
  const auto toolkit = platform::in_time(patience, cuda::installed_toolkit);
  evidence.toolkit_search_timed_out = !toolkit.has_value();
  if (toolkit.has_value()) evidence.toolkit = *toolkit;
  return evidence;
}

}  // namespace gpuscope::app::doctor
