#pragma once

#include <gpuscope/catalog.hpp>
#include <optional>
#include <stdexcept>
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

/// The releases of CUPTI that can trace a machine's cards. An older one gives no records, or kills the program.
struct Releases {
  CudaVersion oldest{11, 7};  ///< We know no earlier record layouts.
  int newest_major = 0;       ///< 0 for no bound.
};

/// Those that serve at least one of the cards. A name that the tables lack narrows nothing.
Releases releases_for(const std::vector<std::string>& card_names);

/// Its text says why, and how to get another.
struct Unusable : std::runtime_error {
  enum class Cause : std::uint8_t { missing, too_old, too_new };
  Unusable(Cause why, const std::string& text) : std::runtime_error(text), cause(why) {}
  Cause cause;
};

/// GPUSCOPE_CUPTI, or else the copy in this process, those installed beside its libraries, then those of toolkits.
std::vector<std::string> candidates();
/// The first candidate that suits the cards and the driver. Throws Unusable.
Library load(const Releases& usable, std::optional<CudaVersion> driver);
std::string how_to_install(int cuda_major);

}  // namespace gpuscope::cupti
