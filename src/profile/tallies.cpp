#include "profile/tallies.hpp"

#include <algorithm>
#include <utility>

#include "plan/plan.hpp"

namespace gpuscope::profiling {

std::uint32_t NameTable::id_of(std::string_view name) {
  if (const auto known = ids_.find(name); known != ids_.end()) return known->second;
  if (names_.size() == most_) return 0;
  const std::string& kept = names_.emplace_back(name);
  return ids_[kept] = static_cast<std::uint32_t>(names_.size());
}

std::size_t KernelTally::add(const event::Kernel& kernel) {
  const Time duration = kernel.end - kernel.start;
  all.add(duration);
  shortest = std::min(shortest, duration);
  longest = std::max(longest, duration);
  const auto same = [&](const auto& known) { return known.first == kernel.shape; };
  const std::size_t index = std::find_if(shapes.begin(), shapes.end(), same) - shapes.begin();
  if (index == most_shapes) return index;
  if (index == shapes.size()) shapes.emplace_back(kernel.shape, Tally{});
  shapes[index].second.add(duration);
  return index;
}

Occupancy occupancy_of(const LaunchShape& shape, const Limits& limits) {
  // It has run, so whatever it had to opt in to, it did.
  return occupancy(
      limits,
      {.registers = shape.registers, .static_shared_bytes = shape.static_shared_bytes, .architecture_specific = true},
      {.block = shape.block, .dynamic_shared_bytes = shape.dynamic_shared_bytes, .shared_opt_in = true});
}

KernelProfile KernelTally::describe(const std::optional<Limits>& limits, std::uint64_t sm_count) const {
  KernelProfile kernel{.launches = all.count,
                       .total_seconds = seconds_of(all.time),
                       .shortest_seconds = seconds_of(shortest),
                       .longest_seconds = seconds_of(longest)};
  Tally other = all;
  for (const auto& [seen, tally] : shapes) {
    LaunchShape shape{.block = {seen.block[0], seen.block[1], seen.block[2]},
                      .grid = {seen.grid[0], seen.grid[1], seen.grid[2]},
                      .registers = seen.registers,
                      .static_shared_bytes = seen.static_shared,
                      .dynamic_shared_bytes = seen.dynamic_shared,
                      .launches = tally.count,
                      .total_seconds = seconds_of(tally.time)};
    if (const Occupancy resident = limits ? occupancy_of(shape, *limits) : Occupancy{}; resident.blocks_per_sm > 0) {
      shape.occupancy_percent = resident.percent;
      if (sm_count > 0) shape.waves = waves_of(shape.grid, resident, sm_count);
    }
    kernel.shapes.push_back(shape);
    other.count -= tally.count;
    other.time -= tally.time;
  }
  std::stable_sort(kernel.shapes.begin(), kernel.shapes.end(),
                   [](const LaunchShape& a, const LaunchShape& b) { return a.total_seconds > b.total_seconds; });
  kernel.other_shapes_launches = other.count;
  kernel.other_shapes_seconds = seconds_of(other.time);
  return kernel;
}

void AllocationTally::add(std::uint32_t process, const event::Memory& change) {
  changes_.add({change.time, change.bytes, process, change.context, change.change},
               [this](const Change& earliest) { apply(earliest); });
}

std::uint64_t AllocationTally::finish() {
  changes_.finish([this](const Change& earliest) { apply(earliest); });
  return peak_;
}

void AllocationTally::apply(const Change& change) {
  using enum event::Memory::Change;
  if (change.what == allocated) {
    held_by_context_[{change.process, change.context}] += change.bytes;
    peak_ = std::max(peak_, held_ += change.bytes);
    return;
  }
  const bool all_contexts = change.what == context_ended && change.context == every_context;
  auto holder = held_by_context_.lower_bound({change.process, all_contexts ? 0 : change.context});
  while (holder != held_by_context_.end() && holder->first <= std::pair{change.process, change.context}) {
    // Less may be on record than is freed, if it was allocated before tracing began.
    const std::uint64_t bytes = change.what == freed ? std::min(change.bytes, holder->second) : holder->second;
    held_ -= bytes;
    holder = (holder->second -= bytes) == 0 ? held_by_context_.erase(holder) : std::next(holder);
  }
}

void RangeAttribution::begin(const event::RangeBegin& begin) {
  // A program that never ends its ranges must not fill our memory.
  constexpr std::size_t most_open = 4096;
  if (open_.size() == most_open) return;
  open_[begin.range] = begin;
  add_boundary({begin.last_launch, begin.name, 0, begin.range, false});
}

std::optional<RangeAttribution::Ended> RangeAttribution::end(const event::RangeEnd& end) {
  const auto found = open_.find(end.range);
  if (found == open_.end()) return std::nullopt;
  const event::RangeBegin begin = found->second;
  const auto later = open_.erase(found);
  RangeTally& tally = (*by_name_)[begin.name];
  tally.wall.add(std::max<Time>(end.time - begin.time, 0));
  tally.launches_known = tally.launches_known && end.launches_known != 0;
  add_boundary({end.last_launch, begin.name, 0, end.range, true});
  return Ended{begin.name, begin.thread, begin.time, std::none_of(later, open_.end(), [&](const auto& other) {
                 return other.second.thread == begin.thread;
               })};
}

void RangeAttribution::add_boundary(const Boundary& boundary) {
  // By the time that this many have followed a boundary, the kernels before it have long arrived.
  constexpr std::size_t most_unsettled = 1U << 17U;
  if (boundaries_.size() == most_unsettled) settle_oldest();
  boundaries_.push_back(boundary);
  boundaries_.back().kernels_before = std::exchange(kernels_after_last_, 0);
}

void RangeAttribution::add_kernel(std::uint32_t launch, Time duration) {
  if (!follows_launches_) return;
  const auto next = std::partition_point(boundaries_.begin(), boundaries_.end(), [&](const Boundary& boundary) {
    return comes_after(launch, boundary.last_launch);
  });
  (next == boundaries_.end() ? kernels_after_last_ : next->kernels_before) += duration;
}

void RangeAttribution::settle_oldest() {
  const Boundary oldest = boundaries_.front();
  boundaries_.pop_front();
  kernels_settled_ += oldest.kernels_before;
  if (!oldest.is_end) {
    settled_at_begin_[oldest.range] = kernels_settled_;
  } else if (const auto begin = settled_at_begin_.extract(oldest.range)) {
    (*by_name_)[oldest.name].in_kernels += kernels_settled_ - begin.mapped();
  }
}

void RangeAttribution::follow_from(std::uint32_t launch) {
  if (std::exchange(follows_launches_, true)) return;
  for (Boundary& boundary : boundaries_) boundary.last_launch = launch - 1;
}

std::optional<event::RangeEnd> RangeAttribution::missing_end(Time time) const {
  if (open_.empty()) return std::nullopt;
  return event::RangeEnd{time, open_.rbegin()->first, 0, follows_launches_};
}

void RangeAttribution::finish() {
  while (!boundaries_.empty()) settle_oldest();
}

}  // namespace gpuscope::profiling
