#pragma once

#include <gpuscope/catalog.hpp>
#include <string>
#include <vector>

#include "toolkit/cupti_api.hpp"

namespace gpuscope::cupti {

/// The user's own CUPTI, loaded.
struct Library : Api {
  std::string path;
  bool was_loaded = false;  ///< By the program, which may then start a profiler of its own.

  /// "CUPTI_ERROR_NOT_INITIALIZED".
  std::string error_text(Result result) const;
  /// The newest CUDA release that its version number can stand for. Ask only where there is a driver: some crash.
  CudaVersion cuda_version() const;
};

/// GPUSCOPE_CUPTI, or else the copy in this process, those installed beside its libraries, then those of toolkits.
std::vector<std::string> candidates();
/// The first candidate that the driver can serve. Throws std::runtime_error, saying how to get one.
Library load(int driver_major);
std::string how_to_install(int cuda_major);

}  // namespace gpuscope::cupti
