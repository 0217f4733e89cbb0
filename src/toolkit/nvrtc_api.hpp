#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "platform/shared_library.hpp"

// The part of NVRTC that we call, as of CUDA 11.2. A test compares it with nvrtc.h.
// clang-format off
#define GPUSCOPE_NVRTC_FUNCTIONS(X) \
  X(nvrtcVersion, int* major, int* minor) \
  X(nvrtcGetNumSupportedArchs, int* count) \
  X(nvrtcGetSupportedArchs, int* architectures) \
  X(nvrtcCreateProgram, NvrtcProgram* program, const char* source, const char* name, int header_count, \
    const char* const* header_texts, const char* const* header_names) \
  X(nvrtcDestroyProgram, NvrtcProgram* program) \
  X(nvrtcAddNameExpression, NvrtcProgram program, const char* expression) \
  X(nvrtcCompileProgram, NvrtcProgram program, int option_count, const char* const* options) \
  X(nvrtcGetLoweredName, NvrtcProgram program, const char* expression, const char** symbol) \
  X(nvrtcGetProgramLogSize, NvrtcProgram program, std::size_t* size) \
  X(nvrtcGetProgramLog, NvrtcProgram program, char* log) \
  X(nvrtcGetPTXSize, NvrtcProgram program, std::size_t* size) \
  X(nvrtcGetPTX, NvrtcProgram program, char* ptx) \
  X(nvrtcGetCUBINSize, NvrtcProgram program, std::size_t* size) \
  X(nvrtcGetCUBIN, NvrtcProgram program, char* cubin)
// clang-format on

namespace gpuscope::cuda {

using NvrtcProgram = struct OpaqueNvrtcProgram*;

enum class NvrtcStatus : int { ok = 0, builtins_missing = 7, internal_error = 11 };

/// One loaded NVRTC. It has all of these functions.
struct NvrtcApi {
#define GPUSCOPE_DECLARE(name, ...) \
  platform::VendorFunction<NvrtcStatus(__VA_ARGS__), NvrtcStatus::internal_error> name;
  GPUSCOPE_NVRTC_FUNCTIONS(GPUSCOPE_DECLARE)
#undef GPUSCOPE_DECLARE

  std::string path;
  int major = 0;
  int minor = 0;
  std::vector<int> architectures;  ///< Ascending, and never empty.
};

}  // namespace gpuscope::cuda
