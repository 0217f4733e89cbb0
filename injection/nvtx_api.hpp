#pragma once

#include <cstddef>
#include <cstdint>

// How NVTX, NVIDIA's library for naming parts of a program, hands its calls to a tool. A test compares it with the
// real headers.
namespace gpuscope::nvtx {

inline constexpr std::uint32_t callbacks_table = 1;

enum class Module : int { core = 1, core2 = 5 };

namespace core {
inline constexpr unsigned RangeStartEx = 4, RangeStartA = 5, RangeStartW = 6, RangeEnd = 7;
inline constexpr unsigned RangePushEx = 8, RangePushA = 9, RangePushW = 10, RangePop = 11;
}  // namespace core

namespace core2 {
inline constexpr unsigned DomainRangeStartEx = 2, DomainRangeEnd = 3, DomainRangePushEx = 4, DomainRangePop = 5;
inline constexpr unsigned DomainRegisterStringA = 10, DomainRegisterStringW = 11, DomainCreateA = 12,
                          DomainCreateW = 13;
}  // namespace core2

using Function = void (*)();
using GetExportTable = const void*(std::uint32_t id);

struct Callbacks {
  std::size_t bytes;
  /// Each entry of the table points to where NVTX keeps that function.
  int (*get_function_table)(Module module, Function*** table, unsigned* size);
};

enum class MessageType : std::int32_t { ascii = 1, unicode = 2, registered = 3 };

struct EventAttributes {
  std::uint16_t version, bytes;
  std::uint32_t category, color_type, color, payload_type, reserved;
  std::uint64_t payload;
  MessageType message_type;
  const void* message;
};

}  // namespace gpuscope::nvtx
