#pragma once

#include <array>
#include <chrono>
#include <cstdint>

#include "stand_ins/library.hpp"
#include "toolkit/cupti_api.hpp"

// How the stand-in CUPTI and the test program reach into the stand-in driver. The real ones have private tables for it.
namespace stand_in_cuda {

#ifdef _WIN32
inline constexpr const char* driver_file = "nvcuda.dll";
#else
inline constexpr const char* driver_file = "libcuda.so.1";
#endif

/// Nanoseconds of the system clock.
inline std::uint64_t time_now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// Something that a program has the driver do.
struct Operation {
  enum class Kind : std::uint8_t { start, kernel, copy, memset, wait, query, allocate, free, reset, call, lose };

  Kind kind;
  std::uint64_t start = 0, end = 0;
  std::uint64_t amount = 0;  ///< Bytes; for `lose`, records.
  std::uint32_t device = 0, stream = 7;

  const char* name = nullptr;
  std::array<std::uint32_t, 3> grid{}, block{};
  std::uint32_t registers = 0, static_shared = 0, dynamic_shared = 0;
  bool in_graph = false;  ///< It belongs to its thread's last cuGraphLaunch.
  bool queued = false;    ///< It does not end before the next wait.

  gpuscope::cupti::MemcpyKind direction{};
  bool pageable = false;
  gpuscope::cupti::MemoryKind memory = gpuscope::cupti::MemoryKind::device;
  std::uint64_t address = 0;  ///< Only of memory that is mapped.

  gpuscope::cupti::DriverCall call{};
};

class Tool {
 public:
  virtual void see(const Operation& operation) = 0;
  virtual bool traces_kernels() = 0;
  virtual bool holds_buffers() = 0;

 protected:
  ~Tool() = default;
};

class Driver {
 public:
  virtual void attach(Tool* tool) = 0;
  virtual Tool* tool() = 0;
  /// As in machine.hpp.
  virtual int enter(const char* function) = 0;
  /// The number on a line of the description.
  virtual std::int64_t number(const char* key, std::int64_t fallback) = 0;
  /// False past the last card, and before cuInit.
  virtual bool describe(std::uint32_t device, gpuscope::cupti::DeviceRecord& record) = 0;

  void perform(const Operation& operation) {
    if (Tool* const attached = tool()) attached->see(operation);
  }

 protected:
  ~Driver() = default;
};

inline Driver& loaded_driver() {
  static Driver* const driver = stand_in::function_in<Driver*()>(driver_file, "stand_in_driver")();
  return *driver;
}

}  // namespace stand_in_cuda
