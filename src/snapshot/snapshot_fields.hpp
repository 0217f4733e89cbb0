#pragma once

#include <cstdint>
#include <gpuscope/snapshot.hpp>
#include <string_view>
#include <variant>

// Where each key of a status document goes. An unknown key is ignored, and a value of the wrong type is unknown.
namespace gpuscope::recording {

/// A JSON value that is not a container; or, from an `unavailable` object, the reason for a null.
using Scalar = std::variant<std::nullptr_t, bool, std::uint64_t, double, std::string_view, Reason>;

void set_field(Snapshot& snapshot, std::string_view key, const Scalar& value);
void set_field(Gpu& gpu, std::string_view key, const Scalar& value);
void set_field(Process& process, std::string_view key, const Scalar& value);
void set_field(Instance& instance, std::string_view key, const Scalar& value);
void set_field(Problem& problem, std::string_view key, const Scalar& value);

/// The State or Reason that to_string() calls `name`, or `unknown`. Later releases append values after `unknown`.
template <class Enum>
Enum value_named(std::string_view name) {
  for (int value = 0; value <= UINT8_MAX; ++value) {
    if (to_string(static_cast<Enum>(value)) == name) return static_cast<Enum>(value);
  }
  return Enum::unknown;
}

/// The reason for a null. That is never `none` or `not_requested`.
Reason reason_named(std::string_view name);
/// 0 for a name that this release does not know.
std::uint64_t throttle_bit_named(std::string_view name);

}  // namespace gpuscope::recording
