#pragma once

#include <cstdint>
#include <gpuscope/catalog.hpp>
#include <gpuscope/launch.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "cuda/api.hpp"
#include "platform/shared_library.hpp"
#include "support/phrase.hpp"

namespace gpuscope::cuda {

inline constexpr const char* no_cuda_on_macos = phrase("This needs CUDA, which macOS does not have.");

/// "GPU-" and the digits.
std::string uuid_text(const Uuid& id);

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// NVIDIA's CUDA driver, loaded at run time. Its questions create no context, and one that the driver cannot answer
/// gives nothing.
class Driver {
 public:
  /// Loads the library, without starting it.
  Driver();

  /// Calls cuInit, after which a forked child cannot use CUDA. `error_not_found` where there is no library.
  Result start() const;
  const Api& api() const { return api_; }
  /// Throws Error unless a call succeeded.
  void require(Result result) const;
  /// For where it was looked for.
  const platform::SharedLibrary& library() const { return library_; }

  /// "CUDA_ERROR_NO_DEVICE".
  std::string error_name(Result result) const;
  /// "no CUDA-capable device is detected (CUDA_ERROR_NO_DEVICE)".
  std::string error_text(Result result) const;
  /// Why start() failed, as a sentence for the user.
  std::string start_failure(Result result) const;

  /// The newest CUDA that the driver supports. It needs no start().
  std::optional<CudaVersion> version() const;
  /// The devices that CUDA_VISIBLE_DEVICES leaves, by ordinal.
  std::vector<Device> devices() const;

  std::optional<std::string> name(Device device) const;
  /// "GPU-" and the digits. For a MIG instance the digits are those that NVML prints after "MIG-".
  std::optional<std::string> uuid(Device device) const;
  /// "0000:3b:00.0".
  std::optional<std::string> pci_bus_id(Device device) const;
  /// As cudaMemGetInfo counts it: without the driver's reserve.
  std::optional<std::uint64_t> total_memory_bytes(Device device) const;
  std::optional<int> attribute(Device device, int id) const;
  std::optional<bool> can_access_peer(Device device, Device peer) const;
  std::optional<ComputeCapability> compute_capability(Device device) const;
  /// The tables' row, overridden by what the device reports. For a capability that they lack, the allocation rules are
  /// those of the nearest earlier one, and are listed as unverified.
  std::optional<Limits> limits(Device device) const;

  std::optional<std::uint64_t> kernel_attribute(Handle kernel, int id) const;
  /// On the default stream.
  Result launch(Handle kernel, const Dim3& grid, const Dim3& block, std::uint64_t shared_bytes, void** arguments,
                void** extra = nullptr) const;

 private:
  platform::SharedLibrary library_;
  Api api_;
};

}  // namespace gpuscope::cuda
