#include "toolkit/nvrtc_install.hpp"

#include <algorithm>

#include "platform/files.hpp"
#include "toolkit/toolkit.hpp"

namespace gpuscope::cuda {
namespace {

std::vector<std::string> header_folders_under(const std::string& root) {
  std::vector<std::string> folders{root + "/include"};
  for (const std::string& target : platform::list_folder(root + "/targets").value_or({})) {
    folders.push_back(root + "/targets/" + target + "/include");
  }
  // Before CUDA 13 each wheel has a folder of its own.
  if (root.ends_with("/cuda_nvrtc")) {
    const std::string wheels = root.substr(0, root.rfind('/'));
    for (const char* wheel : {"/cuda_runtime", "/cuda_nvcc", "/cuda_cccl", "/curand"}) {
      folders.push_back(wheels + wheel + "/include");
    }
  }
  for (std::size_t i = 0, count = folders.size(); i < count; ++i) folders.push_back(folders[i] + "/cccl");
  return folders;
}

}  // namespace

std::vector<NvrtcFiles> find_nvrtc_files(const std::vector<std::string>& roots) {
  std::vector<NvrtcFiles> found;
  for (const std::string& root : roots) {
    for (const std::string& folder : library_folders(root)) {
      for (const std::string& library : libraries_named(folder, "libnvrtc.so.", "nvrtc64_")) {
        const auto is_same = [&](const NvrtcFiles& files) { return platform::same_file(files.library, library); };
        if (std::any_of(found.begin(), found.end(), is_same)) continue;
        found.push_back({library, libraries_named(folder, "libnvrtc-builtins.so.", "nvrtc-builtins64_"), root});
      }
    }
  }
  return found;
}

std::vector<std::string> find_header_folders(const std::vector<std::string>& roots) {
  std::vector<std::string> wanted{"/cuda_runtime.h", "/crt/host_defines.h", "/cuda/std/cstdint", "/curand_kernel.h"};
  std::vector<std::string> found;
  for (const std::string& root : roots) {
    for (const std::string& folder : header_folders_under(root)) {
      const auto is_here = [&](const std::string& header) { return platform::path_exists(folder + header); };
      if (std::erase_if(wanted, is_here) > 0) found.push_back(folder);
    }
  }
  return found;
}

}  // namespace gpuscope::cuda
