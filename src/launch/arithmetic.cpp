#include "launch/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <gpuscope/launch.hpp>
#include <stdexcept>

#include "support/format.hpp"
#include "support/quantities.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope {
namespace {

std::uint64_t registers_of_a_warp(const Limits& limits, std::uint64_t registers) {
  return round_up_to(saturating_product(registers, limits.warp_size), limits.register_allocation_unit);
}

}  // namespace

std::uint64_t Dim3::count() const noexcept { return saturating_product(saturating_product(x, y), z); }

std::string to_string(const Dim3& dimensions) {
  const auto& [x, y, z] = dimensions;
  if (z != 1) return format_text("{}x{}x{}", x, y, z);
  return y != 1 ? format_text("{}x{}", x, y) : format_text("{}", x);
}

Dim3 parse_dim3(std::string_view text) {
  const std::string lower = ascii_lower(text);
  const std::vector<std::string_view> pieces = split(lower, 'x');
  const std::string advice = "expected one to three whole numbers such as 256 or 16x16, not " + in_quotes(text);
  std::array<std::uint64_t, 3> extents{1, 1, 1};
  if (pieces.size() > extents.size()) throw std::invalid_argument(advice);
  for (std::size_t axis = 0; axis < pieces.size(); ++axis) {
    try {
      extents[axis] = parse_count(trim(pieces[axis]));
    } catch (const std::invalid_argument&) {
      throw std::invalid_argument(advice);
    }
  }
  return {extents[0], extents[1], extents[2]};
}

std::uint64_t grid_for(std::uint64_t work, std::uint64_t block_threads, std::uint64_t per_thread) {
  if (block_threads == 0 || per_thread == 0) {
    throw std::invalid_argument("no grid covers the work when a block has no threads or a thread does no work");
  }
  return divide_rounding_up(divide_rounding_up(work, per_thread), block_threads);
}

Dim3 covering_grid(const Dim3& work, const Dim3& block, std::uint64_t per_thread) {
  if (work.y == 1 && work.z == 1) return {grid_for(work.x, block.count(), per_thread)};
  return {grid_for(work.x, block.x, per_thread), grid_for(work.y, block.y), grid_for(work.z, block.z)};
}

void require_usable(const Limits& limits) {
  if (limits.warp_size == 0 || limits.max_warps_per_sm == 0 || limits.max_threads_per_block == 0 ||
      limits.register_allocation_unit == 0 || limits.warp_allocation_granularity == 0 ||
      limits.shared_allocation_unit_bytes == 0) {
    throw std::invalid_argument("these limits describe no GPU: take them from limits(), find_model() or properties()");
  }
}

std::uint64_t warps_in(const Limits& limits, std::uint64_t threads) {
  return divide_rounding_up(threads, limits.warp_size);
}

std::uint64_t registers_charged(const Limits& limits, std::uint64_t registers, std::uint64_t threads) {
  // A launch is charged as if every partition of the SM got as many warps as the fullest.
  // 6.0 has two partitions, but refuses whatever 6.1 with its four would.
  const bool is_gp100 = limits.compute_capability == ComputeCapability{6, 0};
  const std::uint64_t warps = round_up_to(warps_in(limits, threads), is_gp100 ? 4 : limits.warp_allocation_granularity);
  if (!limits.registers_allocated_per_block) return saturating_product(warps, registers_of_a_warp(limits, registers));
  const std::uint64_t used = saturating_product(saturating_product(warps, limits.warp_size), registers);
  return round_up_to(used, limits.register_allocation_unit);
}

std::uint64_t blocks_by_registers(const Limits& limits, std::uint64_t registers, std::uint64_t threads) {
  const std::uint64_t charged = registers_charged(limits, registers, threads);
  if (registers > limits.max_registers_per_thread || charged > limits.registers_per_block) return 0;
  if (charged == 0) return UINT64_MAX;
  if (limits.registers_allocated_per_block) return limits.registers_per_sm / charged;
  const std::uint64_t partitions = limits.warp_allocation_granularity;
  const std::uint64_t warps_a_partition = limits.registers_per_sm / partitions / registers_of_a_warp(limits, registers);
  return warps_a_partition * partitions / warps_in(limits, threads);
}

std::optional<std::uint64_t> most_registers(const Limits& limits, std::uint64_t threads, std::uint64_t blocks) {
  for (std::uint64_t registers = limits.max_registers_per_thread; registers > 0; --registers) {
    if (blocks_by_registers(limits, registers, threads) >= blocks) return registers;
  }
  return std::nullopt;
}

std::uint64_t most_threads(const Limits& limits, const KernelResources& kernel) {
  std::uint64_t warps = warps_in(limits, limits.max_threads_per_block);
  while (warps > 0 && blocks_by_registers(limits, kernel.registers.value_or(0), warps * limits.warp_size) == 0) --warps;
  return std::min<std::uint64_t>(
      {warps * limits.warp_size, limits.max_threads_per_block, kernel.launch_bound.value_or(UINT64_MAX)});
}

std::uint64_t shared_asked(const KernelResources& kernel, const Launch& launch) {
  return saturating_sum(kernel.static_shared_bytes.value_or(0), launch.dynamic_shared_bytes);
}

std::uint64_t static_shared_allowed(const Limits& limits, const KernelResources& kernel) {
  return kernel.architecture_specific ? limits.shared_bytes_per_block_optin : limits.shared_bytes_per_block;
}

std::uint64_t shared_allowed(const Limits& limits, const KernelResources& kernel, const Launch& launch) {
  if (launch.shared_opt_in) return limits.shared_bytes_per_block_optin;
  const std::uint64_t compiled_in =
      std::min(kernel.static_shared_bytes.value_or(0), static_shared_allowed(limits, kernel));
  return std::max<std::uint64_t>(limits.shared_bytes_per_block, compiled_in);
}

}  // namespace gpuscope
