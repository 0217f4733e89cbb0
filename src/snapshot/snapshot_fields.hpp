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

State state_named(std::string_view name);
Reason reason_named(std::string_view name);
/// 0 for a name that this release does not know.
std::uint64_t throttle_bit_named(std::string_view name);

}  // namespace gpuscope::recording
