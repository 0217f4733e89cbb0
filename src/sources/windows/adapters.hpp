#pragma once

#include <gpuscope/snapshot.hpp>
#include <memory>

#include "sources/windows/kernel_adapter.hpp"

struct IDXGIFactory1;
struct IDXGIAdapter3;

namespace gpuscope::sources::windows {

/// A graphics adapter. Restarting its driver replaces it with one that has a new LUID (locally unique id).
struct Adapter {
  std::uint64_t luid = 0;
  Gpu identity;
  std::uint64_t dedicated_bytes = 0;
  std::uint64_t shared_bytes = 0;
  std::unique_ptr<KernelAdapter> kernel;
  std::shared_ptr<IDXGIFactory1> factory;
  std::shared_ptr<IDXGIAdapter3> budgets;  ///< May be null.

  /// False once any adapter has come or gone.
  bool is_current() const;
  /// The calling process's memory and budget.
  void read_own_memory(Gpu& gpu) const;
};

struct AdapterList {
  std::vector<Adapter> adapters;
  std::string failure;  ///< Why DXGI could not be asked, if so.
};

/// The real GPUs, each once. No Direct3D device is made.
AdapterList find_adapters();

}  // namespace gpuscope::sources::windows
