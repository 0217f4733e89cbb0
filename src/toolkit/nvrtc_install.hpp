#pragma once

#include <string>
#include <vector>

// Where NVRTC and its headers lie in the installs of CUDA 11 to 13, on Linux and Windows. It only reads folders.
namespace gpuscope::cuda {

struct NvrtcFiles {
  std::string library;
  /// NVRTC opens these by their bare names, which in a pip install only works once they are loaded.
  std::vector<std::string> builtins = {};
  std::string root = {};
};

/// One for each NVRTC under these toolkit roots, in their order.
std::vector<NvrtcFiles> find_nvrtc_files(const std::vector<std::string>& roots);

/// The folders with the runtime's, the compiler's, CCCL's and cuRAND's headers, each from the first root that has it.
std::vector<std::string> find_header_folders(const std::vector<std::string>& roots);

}  // namespace gpuscope::cuda
