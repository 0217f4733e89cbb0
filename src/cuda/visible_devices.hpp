#pragma once

#include <cstdint>
#include <gpuscope/snapshot.hpp>
#include <optional>
#include <string>
#include <vector>

// Which GPUs a CUDA program would see, worked out without loading CUDA.
namespace gpuscope::cuda {

struct VisibilitySettings {
  std::optional<std::string> visible_devices;  ///< CUDA_VISIBLE_DEVICES
  std::optional<std::string> device_order;     ///< CUDA_DEVICE_ORDER

  static VisibilitySettings from_environment();
};

struct VisibleDevice {
  int gpu_index = 0;          ///< Gpu::index.
  std::string instance_uuid;  ///< Empty for a whole GPU.
};

/// Why an entry ended the list.
enum class ListEnd : std::uint8_t {
  malformed,       ///< Neither a number nor a UUID, such as "all" or "-1".
  no_such_device,  ///< A number past the last GPU, or a UUID that nothing has.
  ambiguous,       ///< A prefix of several UUIDs.
  mixed_forms,     ///< A UUID after numbers, or a number after UUIDs.
  duplicate,       ///< It repeats a device, and so CUDA sees none at all.
};

struct RejectedEntry {
  std::string text;
  ListEnd cause = ListEnd::malformed;

  /// Such as "'7' names no GPU here, so CUDA ignores it and all that follows".
  std::string explanation() const;
};

struct Visibility {
  std::vector<VisibleDevice> devices;  ///< By CUDA's ordinal.
  /// False where CUDA numbers unlike cards fastest first, by a rule that is not published, and `devices` assumes
  /// PCI order. Its order may then be wrong, and so may its members if `chosen_by_number`.
  bool certain = true;
  bool chosen_by_number = false;
  std::optional<RejectedEntry> rejected;

  std::optional<int> ordinal_of(int gpu_index) const;
  /// `instance_uuid` is empty for a whole GPU.
  bool shows(int gpu_index, const std::string& instance_uuid) const;
};

/// Before driver 570, a program sees only one MIG instance.
bool shows_several_instances(const Gpu& gpu);

/// `snapshot` must hold all the GPUs, and `Metric::instances` if MIG is to count. A GPU that is lost, or halted until a
/// reset, has no ordinal.
Visibility visible_devices(const Snapshot& snapshot, const VisibilitySettings& settings);

}  // namespace gpuscope::cuda
