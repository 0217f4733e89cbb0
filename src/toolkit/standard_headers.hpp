#pragma once

#include <array>

// NVRTC has no C library headers, though it knows most of their functions. Kernels include these few out of habit.
namespace gpuscope::cuda {

struct BuiltInHeader {
  const char* name;
  const char* text;
};

// The 64-bit types are those that CCCL declares under NVRTC, so that the two can be included together.
inline constexpr const char* stdint_header = R"(#pragma once
typedef signed char int8_t; typedef unsigned char uint8_t;
typedef short int16_t; typedef unsigned short uint16_t;
typedef int int32_t; typedef unsigned uint32_t;
typedef long long int64_t; typedef unsigned long long uint64_t;
typedef int64_t intptr_t; typedef uint64_t uintptr_t;
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t; using ::size_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t;
}
#ifndef INT32_MAX
#define INT32_MAX 0x7fffffff
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 0xffffffffu
#define INT64_MAX 0x7fffffffffffffffll
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 0xffffffffffffffffull
#endif
)";

inline constexpr const char* math_header = R"(#pragma once
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#endif
namespace std {
using ::abs; using ::fabs; using ::floor; using ::ceil; using ::round; using ::fmod; using ::fmin; using ::fmax;
using ::sqrt; using ::pow; using ::exp; using ::log; using ::log2; using ::log10; using ::erf; using ::fma;
using ::sin; using ::cos; using ::tan; using ::asin; using ::acos; using ::atan; using ::atan2; using ::tanh;
}
)";

inline constexpr const char* float_header = R"(#pragma once
#ifndef FLT_MAX
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#endif
)";

inline constexpr const char* stddef_header = "namespace std { using ::size_t; using ::ptrdiff_t; }\n";

inline constexpr std::array<BuiltInHeader, 12> standard_headers{{
    {"stdint.h", stdint_header},
    {"cstdint", "#include <stdint.h>\n"},
    {"math.h", math_header},
    {"cmath", "#include <math.h>\n"},
    {"float.h", float_header},
    {"cfloat", "#include <float.h>\n"},
    {"stddef.h", stddef_header},
    {"cstddef", stddef_header},
    {"stdio.h", "\n"},
    {"cstdio", "namespace std { using ::printf; }\n"},
    {"assert.h", "\n"},
    {"cassert", "\n"},
}};

}  // namespace gpuscope::cuda
