#include <algorithm>
#include <array>
#include <gpuscope/launch.hpp>
#include <tuple>

#include "launch/arithmetic.hpp"

namespace gpuscope {
namespace {

/// The blocks that each of an SM's resources would allow by itself.
struct BlocksAllowed {
  std::uint64_t warps = 0;
  std::uint64_t blocks = 0;
  std::uint64_t registers = 0;
  std::uint64_t shared_memory = 0;
  std::uint64_t barriers = 0;

  std::uint64_t lowest() const { return std::min({warps, blocks, registers, shared_memory, barriers}); }
};

std::uint64_t blocks_by_shared(const Limits& limits, std::uint64_t bytes) {
  const std::uint64_t taken =
      round_up_to(bytes + limits.reserved_shared_bytes_per_block, limits.shared_allocation_unit_bytes);
  return taken == 0 ? UINT64_MAX : limits.shared_bytes_per_sm / taken;
}

BlocksAllowed blocks_allowed(const Limits& limits, const KernelResources& kernel, const Launch& launch,
                             std::uint64_t threads) {
  const bool block_runs =
      threads > 0 && threads <= limits.max_threads_per_block && threads <= kernel.launch_bound.value_or(threads);
  const std::uint64_t shared = shared_asked(kernel, launch);
  const bool shared_fits = shared <= shared_allowed(limits, kernel, launch) &&
                           kernel.static_shared_bytes.value_or(0) <= static_shared_allowed(limits, kernel);
  const bool barriers_count = limits.compute_capability.major >= 9 && limits.barriers_per_sm && kernel.barriers > 0U;
  return {.warps = block_runs ? limits.max_warps_per_sm / warps_in(limits, threads) : 0,
          .blocks = limits.max_blocks_per_sm,
          .registers = blocks_by_registers(limits, kernel.registers.value_or(0), threads),
          .shared_memory = shared_fits ? blocks_by_shared(limits, shared) : 0,
          .barriers = barriers_count ? *limits.barriers_per_sm / *kernel.barriers : UINT64_MAX};
}

double percent_of_sm(const Limits& limits, std::uint64_t warps) {
  return 100.0 * static_cast<double>(warps) / static_cast<double>(limits.max_warps_per_sm);
}

std::uint64_t suggest_block(const Limits& limits, const KernelResources& kernel, const Launch& launch,
                            std::uint64_t largest) {
  const auto merit = [&](std::uint64_t threads) {
    const std::uint64_t resident = blocks_allowed(limits, kernel, launch, threads).lowest() * warps_in(limits, threads);
    const std::uint64_t distance = threads > 256 ? threads - 256 : 256 - threads;
    return std::tuple(resident, threads == 256, threads == 128, UINT64_MAX - distance);
  };
  std::uint64_t best = largest;
  for (std::uint64_t threads = limits.warp_size; threads < largest; threads += limits.warp_size) {
    if (merit(threads) > merit(best)) best = threads;
  }
  return best;
}

std::optional<OccupancyStep> find_next_step(const Limits& limits, const KernelResources& kernel, const Launch& launch,
                                            std::uint64_t threads) {
  BlocksAllowed allowed = blocks_allowed(limits, kernel, launch, threads);
  const std::uint64_t wanted = allowed.lowest() + 1;
  OccupancyStep step;
  if (allowed.registers < wanted) {
    step.registers = most_registers(limits, threads, wanted);
    if (step.registers) allowed.registers = blocks_by_registers(limits, *step.registers, threads);
  }
  const std::uint64_t unit = limits.shared_allocation_unit_bytes;
  const std::uint64_t share = limits.shared_bytes_per_sm / wanted / unit * unit;
  if (allowed.shared_memory < wanted && share >= limits.reserved_shared_bytes_per_block) {
    step.shared_bytes =
        std::min(share - limits.reserved_shared_bytes_per_block, shared_allowed(limits, kernel, launch));
    allowed.shared_memory = blocks_by_shared(limits, *step.shared_bytes);
  }
  // Static memory past its own limit is not cured by a smaller total.
  const bool compiles = kernel.static_shared_bytes.value_or(0) <= static_shared_allowed(limits, kernel);
  if (allowed.lowest() < wanted || !compiles) return std::nullopt;
  step.blocks_per_sm = allowed.lowest();
  step.percent = percent_of_sm(limits, step.blocks_per_sm * warps_in(limits, threads));
  return step;
}

std::vector<std::string_view> limiters_of(const BlocksAllowed& allowed) {
  const std::array<std::pair<std::string_view, std::uint64_t>, 5> named{{{"warps", allowed.warps},
                                                                         {"blocks", allowed.blocks},
                                                                         {"registers", allowed.registers},
                                                                         {"shared_memory", allowed.shared_memory},
                                                                         {"barriers", allowed.barriers}}};
  std::vector<std::string_view> limiters;
  for (const auto& [name, blocks] : named) {
    if (blocks == allowed.lowest()) limiters.push_back(name);
  }
  return limiters;
}

}  // namespace

Occupancy occupancy(const Limits& limits, const KernelResources& kernel, const Launch& launch) {
  require_usable(limits);
  Occupancy result;
  const std::uint64_t largest = most_threads(limits, kernel);
  if (blocks_allowed(limits, kernel, launch, largest).lowest() > 0) {
    result.max_block = largest;
    result.suggested_block = suggest_block(limits, kernel, launch, largest);
  }
  result.block_threads = launch.block ? launch.block->count() : result.suggested_block;

  // Where no block runs, the smallest shows why.
  const std::uint64_t threads = launch.block || result.max_block > 0 ? result.block_threads : 1;
  BlocksAllowed allowed = blocks_allowed(limits, kernel, launch, threads);
  const bool shape_fits =
      !launch.block || (launch.block->x <= limits.max_block_x && launch.block->y <= limits.max_block_y &&
                        launch.block->z <= limits.max_block_z);
  if (!shape_fits) allowed.warps = 0;
  result.blocks_per_sm = allowed.lowest();
  result.warps_per_sm = result.blocks_per_sm * warps_in(limits, threads);
  result.percent = percent_of_sm(limits, result.warps_per_sm);
  result.limited_by = limiters_of(allowed);
  if (shape_fits && result.block_threads > 0) result.next_step = find_next_step(limits, kernel, launch, threads);
  return result;
}

std::vector<OccupancyPoint> occupancy_curve(const Limits& limits, const KernelResources& kernel, const Launch& launch) {
  require_usable(limits);
  std::vector<OccupancyPoint> points;
  for (std::uint64_t threads = limits.warp_size; threads <= limits.max_threads_per_block; threads += limits.warp_size) {
    const std::uint64_t blocks = blocks_allowed(limits, kernel, launch, threads).lowest();
    points.push_back({threads, percent_of_sm(limits, blocks * warps_in(limits, threads))});
  }
  return points;
}

}  // namespace gpuscope
