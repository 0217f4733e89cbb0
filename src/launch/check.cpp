#include <algorithm>
#include <array>
#include <gpuscope/launch.hpp>

#include "launch/arithmetic.hpp"

namespace gpuscope {
namespace {

using Extents = std::array<std::uint64_t, 3>;
using AxisNames = std::array<std::string_view, 3>;

constexpr std::string_view invalid_value = "cudaErrorInvalidValue";
constexpr std::string_view invalid_configuration = "cudaErrorInvalidConfiguration";
constexpr std::string_view out_of_resources = "cudaErrorLaunchOutOfResources";

Extents extents_of(const Dim3& dimensions) { return {dimensions.x, dimensions.y, dimensions.z}; }
Extents largest_block(const Limits& limits) { return {limits.max_block_x, limits.max_block_y, limits.max_block_z}; }
Extents largest_grid(const Limits& limits) { return {limits.max_grid_x, limits.max_grid_y, limits.max_grid_z}; }

Dim3 clamped(const Dim3& dimensions, const Extents& largest) {
  const auto within = [](std::uint64_t extent, std::uint64_t most) {
    return std::max<std::uint64_t>(std::min(extent, most), 1);
  };
  return {within(dimensions.x, largest[0]), within(dimensions.y, largest[1]), within(dimensions.z, largest[2])};
}

// Trims the longest side first, so that a square stays one.
Dim3 nearest_block(const Limits& limits, const KernelResources& kernel, const Dim3& asked) {
  // No block cures too many registers a thread: that has a violation of its own.
  const std::uint64_t runnable = most_threads(limits, kernel);
  const std::uint64_t threads = runnable > 0 ? runnable : limits.max_threads_per_block;
  Dim3 block = clamped(asked, largest_block(limits));
  while (block.count() > threads) {
    std::uint64_t& across = block.y > block.z ? block.y : block.z;
    --(block.x > across ? block.x : across);
  }
  return block;
}

Dim3 nearest_grid(const Limits& limits, const Dim3& asked) {
  const Dim3 whole = clamped(asked, {UINT64_MAX, UINT64_MAX, UINT64_MAX});
  const Dim3 trimmed = clamped(whole, largest_grid(limits));
  return trimmed != whole && whole.count() <= limits.max_grid_x ? Dim3{whole.count()} : trimmed;
}

void check_axes(LaunchCheck& check, const Dim3& asked, const Extents& largest, const AxisNames& too_small,
                const AxisNames& too_large, const LaunchFix& fix) {
  const Extents extents = extents_of(asked);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] == 0) {
      check.violations.push_back({too_small[axis], 0, 1, invalid_value, invalid_configuration, fix});
    } else if (extents[axis] > largest[axis]) {
      check.violations.push_back(
          {too_large[axis], extents[axis], largest[axis], invalid_value, invalid_configuration, fix});
    }
  }
}

void check_block(LaunchCheck& check, const Limits& limits, const KernelResources& kernel, const Dim3& block) {
  const LaunchFix fix{.block = nearest_block(limits, kernel, block)};
  const std::uint64_t threads = block.count();
  if (threads > limits.max_threads_per_block) {
    check.violations.push_back(
        {"max_threads_per_block", threads, limits.max_threads_per_block, invalid_value, invalid_configuration, fix});
  }
  check_axes(check, block, largest_block(limits), {"min_block_x", "min_block_y", "min_block_z"},
             {"max_block_x", "max_block_y", "max_block_z"}, fix);
  if (kernel.launch_bound && threads > *kernel.launch_bound) {
    check.violations.push_back({"launch_bound", threads, *kernel.launch_bound, invalid_value, invalid_value, fix});
  }
}

void check_shared(LaunchCheck& check, const Limits& limits, const KernelResources& kernel, const Launch& launch) {
  const std::uint64_t most_static = static_shared_allowed(limits, kernel);
  if (kernel.static_shared_bytes > most_static) {
    check.violations.push_back({"static_shared_bytes_per_block",
                                *kernel.static_shared_bytes,
                                most_static,
                                "",
                                "",
                                {.shared_bytes = most_static}});
    if (launch.dynamic_shared_bytes == 0) return;
  }
  const std::uint64_t asked = shared_asked(kernel, launch);
  const std::uint64_t allowed = shared_allowed(limits, kernel, launch);
  if (asked <= allowed) return;
  check.violations.push_back(
      {launch.shared_opt_in ? "shared_bytes_per_block_optin" : "shared_bytes_per_block",
       asked,
       allowed,
       invalid_value,
       invalid_value,
       {.shared_bytes = allowed, .shared_opt_in = asked <= limits.shared_bytes_per_block_optin}});
}

void check_registers(LaunchCheck& check, const Limits& limits, const KernelResources& kernel, const Launch& launch) {
  const std::uint64_t registers = kernel.registers.value_or(0);
  const std::uint64_t threads = launch.block ? launch.block->count() : 0;
  if (registers > limits.max_registers_per_thread) {
    check.violations.push_back({"max_registers_per_thread",
                                registers,
                                limits.max_registers_per_thread,
                                "",
                                "",
                                {.registers = limits.max_registers_per_thread}});
  }
  const std::uint64_t charged = registers_charged(limits, registers, threads);
  if (charged <= limits.registers_per_block) return;
  LaunchFix fix;
  if (most_threads(limits, kernel) > 0) fix.block = nearest_block(limits, kernel, *launch.block);
  if (threads <= limits.max_threads_per_block || !fix.block) {
    fix.registers = most_registers(limits, std::min<std::uint64_t>(threads, limits.max_threads_per_block), 1);
  }
  check.violations.push_back(
      {"registers_per_block", charged, limits.registers_per_block, out_of_resources, out_of_resources, fix});
}

}  // namespace

LaunchCheck check_launch(const Limits& limits, const KernelResources& kernel, const Launch& launch) {
  require_usable(limits);
  LaunchCheck check;
  if (launch.block) check_block(check, limits, kernel, *launch.block);
  if (launch.grid) {
    check_axes(check, *launch.grid, largest_grid(limits), {"min_grid_x", "min_grid_y", "min_grid_z"},
               {"max_grid_x", "max_grid_y", "max_grid_z"}, {.grid = nearest_grid(limits, *launch.grid)});
  }
  check_shared(check, limits, kernel, launch);
  check_registers(check, limits, kernel, launch);
  return check;
}

}  // namespace gpuscope
