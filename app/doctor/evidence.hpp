#pragma once

#include <chrono>
#include <cstdint>
#include <gpuscope/snapshot.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cuda/visible_devices.hpp"
#include "platform/files.hpp"
#include "platform/shared_library.hpp"
#include "sources/pci_cards.hpp"
#include "toolkit/toolkit.hpp"

// All that the checks judge. Gathering it wakes no GPU, does not load CUDA, and waits for nothing for ever.
namespace gpuscope::app::doctor {

struct LibrarySearch {
  std::vector<platform::LoadAttempt> attempts;
  std::string path;     ///< Empty where none was found.
  std::string version;  ///< The driver release in its file name, if there is one.
  bool timed_out = false;
  std::string target;       ///< `path`, with its links followed.
  bool is_damaged = false;  ///< The file is no library, and the loader looks no further.

  /// It comes from NVIDIA's forward-compatibility package.
  bool is_for_compatibility() const {
    return path.find("/compat/") != std::string::npos || target.find("/compat/") != std::string::npos;
  }
};

struct DeviceFile {
  std::string path;
  platform::DeviceAccess access;
};

/// The kernel module nvidia-uvm. CUDA needs it, and NVML does not.
struct UnifiedMemoryDriver {
  bool is_unloaded = false;  ///< False where that cannot be told.
  bool has_loader = false;   ///< nvidia-modprobe is installed.
  std::optional<unsigned> module_major;
  std::optional<unsigned> file_major;
};

enum class Host : std::uint8_t { plain_linux, wsl1, wsl2, windows, macos };

struct Evidence {
  Snapshot snapshot;
  Host host = Host::plain_linux;
  std::string container;  ///< Its kind, such as "Docker"; empty outside one.
  bool own_pid_namespace = false;
  std::optional<std::string> nvidia_visible_devices;
  std::string module_version;  ///< Of NVIDIA's loaded kernel module.
  LibrarySearch nvml;
  LibrarySearch cuda;
  std::vector<sources::PciCard> pci_cards;
  std::vector<DeviceFile> device_files;  ///< Those that exist.
  UnifiedMemoryDriver uvm;
  bool has_nvswitch = false;
  std::optional<bool> fabric_manager_runs;  ///< Known only with an NVSwitch, and where we see root's processes.
  cuda::VisibilitySettings visibility;
  std::optional<cuda::Toolkit> toolkit;
  bool toolkit_search_timed_out = false;

  bool has_device_file(std::string_view prefix) const;
  /// Those that NVIDIA's own driver runs.
  std::vector<const Gpu*> cuda_gpus() const;
  bool is_jetson() const;
  /// Whether anything here says that NVIDIA's driver should be working.
  bool expects_nvidia() const;
};

/// `patience` is for each search that could hang, as on a dead network mount.
Evidence gather_evidence(Snapshot snapshot, std::chrono::milliseconds patience);

/// The file that SharedLibrary would load for this candidate, found without loading it, or an empty string.
std::string locate_library(const std::string& candidate);
/// With its links followed, which on Linux gives a library's version. `path` itself where that fails.
std::string final_path(const std::string& path);
/// Whether a file that locate_library() found is one that the loader gives up at, as an empty one.
bool is_damaged_library(const std::string& path);
/// Of a character device.
std::optional<unsigned> major_number(const std::string& path);

}  // namespace gpuscope::app::doctor
