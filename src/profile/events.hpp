#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "platform/host.hpp"
#include "toolkit/cupti.hpp"

// What a traced process sends to gpuscope: a Header, one of the structs below, and for some of them a text.
// Both ends come from one build, so the stream has no version, and is never stored.
namespace gpuscope::profiling {

/// Nanoseconds of the system clock.
using Time = std::int64_t;

inline Time to_time(std::chrono::system_clock::time_point time) {
  return std::chrono::duration_cast<std::chrono::nanoseconds>(time.time_since_epoch()).count();
}
inline Time time_now() { return to_time(platform::precise_now()); }

/// For CUPTI's numbers of calls, which rise through a process, and wrap.
inline bool comes_after(std::uint32_t call, std::uint32_t other) { return static_cast<std::int32_t>(call - other) > 0; }

/// Names past these limits have the id 0, and are summed as "other".
inline constexpr std::uint32_t most_kernel_names = 100'000;
inline constexpr std::uint32_t most_range_names = 10'000;

enum class Direction : std::uint8_t { host_to_device, device_to_host, device_to_device, peer, host_to_host, memset };

namespace event {

enum class Kind : std::uint16_t {
  hello,
  goodbye,
  trouble,
  lost,
  device,
  kernel_name,
  kernel,
  copy,
  wait,
  memory,
  range_name,
  range_begin,
  range_end,
  first_launch,
};

struct Header {
  Kind kind;
  std::uint16_t bytes;  ///< Of what follows.
};

/// The process has started CUDA. Text: the path of its CUPTI, if it found one.
struct Hello {
  static constexpr Kind kind = Kind::hello;
  std::uint32_t pid;
};

/// Everything has been sent.
struct Goodbye {
  static constexpr Kind kind = Kind::goodbye;
  Time time;
};

/// Text: the cause and the next step.
struct Trouble {
  static constexpr Kind kind = Kind::trouble;
  enum class Cause : std::uint32_t { no_cupti, cupti_too_old, cupti_too_new, cupti_failed, other_profiler } cause;
};

struct Lost {
  static constexpr Kind kind = Kind::lost;
  std::uint64_t dropped;
  std::uint64_t unfinished;  ///< Kernels and copies that were still queued or running at the end.
};

/// Text: its name. `device` is the number that the process's other events use.
struct Device {
  static constexpr Kind kind = Kind::device;
  std::uint32_t device, sm_count, major, minor;
  cuda::Uuid uuid;
};

/// Text: the symbol of the next kernel id. Ids count from 1.
struct KernelName {
  static constexpr Kind kind = Kind::kernel_name;
  std::uint32_t id;
};

struct Shape {
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint16_t, 3> block;
  std::uint16_t registers;
  std::uint32_t static_shared, dynamic_shared;

  friend bool operator==(const Shape&, const Shape&) = default;
};

struct Kernel {
  static constexpr Kind kind = Kind::kernel;
  Time start, end;
  std::uint32_t device, stream, name;
  std::uint32_t launch;  ///< CUPTI's number for the call that launched it.
  Shape shape;
  std::uint32_t in_graph;
};

struct Copy {
  static constexpr Kind kind = Kind::copy;
  Time start, end;
  std::uint64_t bytes;
  std::uint32_t device;
  std::uint32_t stream;
  std::uint32_t direction;  ///< A Direction.
  std::uint32_t pageable;
};

/// The host waited for the device.
struct Wait {
  static constexpr Kind kind = Kind::wait;
  Time end;
  std::uint64_t device;
};

struct Memory {
  static constexpr Kind kind = Kind::memory;
  /// `unseen`: its CUPTI has no records of memory.
  enum class Change : std::uint64_t { allocated, freed, context_ended, unseen } change;
  Time time;
  std::uint64_t bytes;
  std::uint32_t device, context;
};

/// Text: the name of the next range id. Ids count from 1.
struct RangeName {
  static constexpr Kind kind = Kind::range_name;
  std::uint32_t id;
};

/// The kernels whose `launch` lies after a range's first `last_launch`, and up to its second, are in that range.
struct RangeBegin {
  static constexpr Kind kind = Kind::range_begin;
  Time time;
  std::uint64_t range;
  std::uint32_t last_launch, name;
  std::uint64_t thread;
};

struct RangeEnd {
  static constexpr Kind kind = Kind::range_end;
  Time time;
  std::uint64_t range;
  std::uint32_t last_launch;
  std::uint32_t launches_known;
};

/// Launches are followed from this one on. The ranges that began or ended so far could not say where they lay.
struct FirstLaunch {
  static constexpr Kind kind = Kind::first_launch;
  std::uint32_t launch;
};

template <class Event>
void append(std::string& stream, const Event& event, std::string_view text = {}) {
  static_assert(std::has_unique_object_representations_v<Event>, "padding would send stray bytes");
  text = text.substr(0, UINT16_MAX - sizeof event);
  const Header header{Event::kind, static_cast<std::uint16_t>(sizeof event + text.size())};
  stream.append(reinterpret_cast<const char*>(&header), sizeof header);
  stream.append(reinterpret_cast<const char*>(&event), sizeof event).append(text);
}

}  // namespace event

/// What gpuscope asks of a process. It travels in an environment variable.
struct TracingRequest {
  static constexpr const char* variable = "GPUSCOPE_TRACING";

  std::string address;  ///< Of a platform::ChannelReader.
  Time from = 0;
  Time until = INT64_MAX;
  cupti::Releases usable = {};
};

}  // namespace gpuscope::profiling
