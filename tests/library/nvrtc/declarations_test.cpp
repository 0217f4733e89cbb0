#include <gtest/gtest.h>

#include <type_traits>

#include "toolkit/nvrtc_api.hpp"

#if __has_include(<nvrtc.h>)
#include <nvrtc.h>
#endif

TEST(NvrtcDeclarations, MatchTheRealHeader) {
#if __has_include(<nvrtc.h>)
  using gpuscope::cuda::NvrtcStatus;
  using NvrtcProgram = nvrtcProgram;
#define GPUSCOPE_COMPARE(name, ...) EXPECT_TRUE((std::is_same_v<decltype(name), nvrtcResult(__VA_ARGS__)>)) << #name;
  GPUSCOPE_NVRTC_FUNCTIONS(GPUSCOPE_COMPARE)
#undef GPUSCOPE_COMPARE
  EXPECT_TRUE(std::is_pointer_v<nvrtcProgram>);
  EXPECT_EQ(sizeof(NvrtcStatus), sizeof(nvrtcResult));
  EXPECT_EQ(static_cast<int>(NvrtcStatus::ok), NVRTC_SUCCESS);
  EXPECT_EQ(static_cast<int>(NvrtcStatus::builtins_missing), NVRTC_ERROR_BUILTIN_OPERATION_FAILURE);
  EXPECT_EQ(static_cast<int>(NvrtcStatus::internal_error), NVRTC_ERROR_INTERNAL_ERROR);
#else
  GTEST_SKIP() << "nvrtc.h was not found: set GPUSCOPE_CUDA_INCLUDE and configure again";
#endif
}
