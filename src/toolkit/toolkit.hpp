#pragma once

#include <cstdint>
#include <gpuscope/catalog.hpp>
#include <optional>
#include <string>
#include <vector>

// Where CUDA's runtime and compilers are installed, found by reading folders: no program is started.
namespace gpuscope::cuda {

/// Folders that may hold include/, bin/ and libraries, best first: CUDA_HOME and CUDA_PATH, the home of the nvcc on
/// PATH, the conda environment, the usual system folders, then pip's nvidia/* packages. All of them exist.
std::vector<std::string> toolkit_roots();
/// Where under such a root shared libraries may lie, on any system. They need not exist.
std::vector<std::string> library_folders(const std::string& root);

struct Toolkit {
  CudaVersion version;
  std::string root;
  bool has_compiler = false;  ///< Without nvcc it is only a runtime.
};

/// The first of toolkit_roots() that has a CUDA runtime.
std::optional<Toolkit> installed_toolkit();

}  // namespace gpuscope::cuda
