#pragma once

#include <cstdint>
#include <gpuscope/launch.hpp>
#include <vector>

// The launch arithmetic that is not public. A result too large for 64 bits stays at the largest, so that a user's
// huge number still breaks every limit.
namespace gpuscope {

constexpr std::uint64_t saturating_sum(std::uint64_t left, std::uint64_t right) {
  return left > UINT64_MAX - right ? UINT64_MAX : left + right;
}

constexpr std::uint64_t saturating_product(std::uint64_t left, std::uint64_t right) {
  return right != 0 && left > UINT64_MAX / right ? UINT64_MAX : left * right;
}

constexpr std::uint64_t divide_rounding_up(std::uint64_t amount, std::uint64_t unit) {
  return amount / unit + (amount % unit != 0 ? 1 : 0);
}

constexpr std::uint64_t round_up_to(std::uint64_t amount, std::uint64_t unit) {
  return saturating_product(divide_rounding_up(amount, unit), unit);
}

/// Throws std::invalid_argument for limits that nothing can be computed from.
void require_usable(const Limits& limits);

std::uint64_t warps_in(const Limits& limits, std::uint64_t threads);

/// What a launch counts against `registers_per_block`.
std::uint64_t registers_charged(const Limits& limits, std::uint64_t registers, std::uint64_t threads);
/// The blocks that an SM's registers hold: 0 past a limit, and UINT64_MAX for a kernel that uses none.
std::uint64_t blocks_by_registers(const Limits& limits, std::uint64_t registers, std::uint64_t threads);
/// The most registers a thread with which an SM holds `blocks` blocks; nothing if not even one is few enough.
std::optional<std::uint64_t> most_registers(const Limits& limits, std::uint64_t threads, std::uint64_t blocks);
/// The largest block that the card, the kernel's registers and its launch bound allow.
std::uint64_t most_threads(const Limits& limits, const KernelResources& kernel);

/// Static and dynamic together.
std::uint64_t shared_asked(const KernelResources& kernel, const Launch& launch);
std::uint64_t shared_allowed(const Limits& limits, const KernelResources& kernel, const Launch& launch);
std::uint64_t static_shared_allowed(const Limits& limits, const KernelResources& kernel);

/// The blocks that cover `work`: each axis where it has rows, with `per_thread` along x. It throws as grid_for does.
Dim3 covering_grid(const Dim3& work, const Dim3& block, std::uint64_t per_thread);

struct OccupancyPoint {
  std::uint64_t block_threads = 0;
  double percent = 0;
};

/// At every whole number of warps up to the card's largest block. The launch's own block plays no part.
std::vector<OccupancyPoint> occupancy_curve(const Limits& limits, const KernelResources& kernel, const Launch& launch);

}  // namespace gpuscope
