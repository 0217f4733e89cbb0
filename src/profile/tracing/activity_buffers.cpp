#include "profile/tracing/activity_buffers.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace gpuscope::profiling {
namespace {

using cupti::ActivityKind;

template <class Record>
const Record& record_as(const cupti::Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

Direction direction_of(const cupti::MemcpyRecord& copy) {
  using enum cupti::MemcpyKind;
  if (copy.kind == ActivityKind::memset) return Direction::memset;
  if (copy.direction == htod || copy.direction == htoa) return Direction::host_to_device;
  if (copy.direction == dtoh || copy.direction == atoh) return Direction::device_to_host;
  if (copy.direction == htoh) return Direction::host_to_host;
  return copy.direction == ptop ? Direction::peer : Direction::device_to_device;
}

/// A forced flush also hands over work that has not ended.
bool has_ended(std::uint64_t start, std::uint64_t end, Outbox::Batch& batch) {
  if (start != 0 && end >= start) return true;
  ++batch.lost().unfinished;
  return false;
}

}  // namespace

void ActivityBuffers::compare_clocks() {
  std::uint64_t theirs = 0;
  const Time before = time_now();
  if (cupti_.cuptiGetTimestamp(&theirs) != cupti::success) return;
  const Time after = time_now();
  // On Linux it is the system clock, and an estimated offset would only blur it. On Windows and WSL it is not.
  const bool same_clock = static_cast<Time>(theirs) >= before - 1000 && static_cast<Time>(theirs) <= after + 1000;
  clock_offset_ = same_clock ? 0 : after - static_cast<Time>(theirs);
}

std::uint8_t* ActivityBuffers::lend(std::size_t& bytes) {
  // Room for a million queued kernels.
  constexpr std::size_t most_lent_bytes = 256U << 20U;
  ++traffic_;
  bytes = end_ == never ? next_bytes_.load() : late_buffer;
  // Before 12.9, CUPTI can crash when it is refused a buffer.
  const bool refused = lent_bytes_ >= most_lent_bytes && may_refuse_;
  auto* const buffer = refused ? nullptr : static_cast<std::uint8_t*>(std::malloc(bytes));
  if (buffer == nullptr) bytes = 0;
  lent_bytes_ += bytes;
  if (bytes != late_buffer) awaited_bytes_ += bytes;
  return buffer;
}

void ActivityBuffers::take_back(cuda::Handle context, std::uint32_t stream, std::uint8_t* buffer, std::size_t bytes,
                                std::size_t used_bytes) {
  Buffer owned(buffer, std::free);
  std::size_t dropped = 0;
  cupti_.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
  const bool late = bytes == late_buffer;
  Time gpu_time = 0;
  if (!late || end_ == never) {
    Outbox::Batch batch(outbox_);
    if (keeps_returned_) returned_.push_back(std::move(owned));
    batch.lost().dropped += dropped;
    cupti::Activity* record = nullptr;
    while (used_bytes > 0 && cupti_.cuptiActivityGetNextRecord(buffer, used_bytes, &record) == cupti::success) {
      if (!late || !is_from_before_resuming(*record)) gpu_time += post(*record, batch);
    }
  }
  // CUPTI keeps a buffer until all of its kernels have ended. With about 50 ms of work in each, a program that has
  // queued far ahead still loses little when it is killed.
  if (gpu_time > 0) {
    const auto wanted = static_cast<std::size_t>(static_cast<Time>(used_bytes) * 50'000'000 / gpu_time);
    next_bytes_ = std::clamp(wanted, smallest_buffer, largest_buffer) & ~std::size_t{7};
  }
  ++traffic_;
  lent_bytes_ -= bytes;
  if (!late) awaited_bytes_ -= bytes;
}

void ActivityBuffers::keep_returned(bool keep) {
  const Outbox::Batch guard(outbox_);
  keeps_returned_ = keep;
  if (!keep) returned_.clear();
}

void ActivityBuffers::resume() {
  resumed_ = time_now();
  end_ = never;
}

// CUPTI goes on filling a late buffer that it still held when tracing resumed.
bool ActivityBuffers::is_from_before_resuming(const cupti::Activity& record) const {
  return record.kind == ActivityKind::concurrent_kernel &&
         time_of(record_as<cupti::KernelRecord>(record).start) < resumed_;
}

Time ActivityBuffers::post(const cupti::Activity& record, Outbox::Batch& batch) {
  switch (record.kind) {
    case ActivityKind::concurrent_kernel: return post_kernel(record_as<cupti::KernelRecord>(record), batch);
    case ActivityKind::memcpy:
    case ActivityKind::memcpy2:
    case ActivityKind::memset: return post_copy(record_as<cupti::MemcpyRecord>(record), batch);
    case ActivityKind::memory2: post_memory(record_as<cupti::MemoryRecord>(record), batch); break;
    case ActivityKind::device: {
      const auto& device = record_as<cupti::DeviceRecord>(record);
      batch.add(event::Device{device.id, device.sm_count, device.major, device.minor, device.uuid},
                device.name != nullptr ? device.name : "");
      break;
    }
    case ActivityKind::synchronization: {
      const auto& wait = record_as<cupti::SynchronizationRecord>(record);
      const auto device = device_of_context_.find(wait.context);
      // A query, which returns at once, has the same record as a wait.
      constexpr std::uint64_t longest_query = 3000;
      if (wait.type != cupti::SynchronizationType::stream_wait_event && wait.end > wait.start + longest_query &&
          device != device_of_context_.end()) {
        batch.add_if_room(event::Wait{time_of(wait.end), device->second});
      }
      break;
    }
  }
  return 0;
}

Time ActivityBuffers::post_kernel(const cupti::KernelRecord& kernel, Outbox::Batch& batch) {
  has_graphs_ = has_graphs_ || kernel.graph_node != 0;
  if (is_past_the_end(kernel.end) || !has_ended(kernel.start, kernel.end, batch)) return 0;
  device_of_context_[kernel.context] = kernel.device;
  const auto threads = [&](std::size_t axis) { return static_cast<std::uint16_t>(kernel.block[axis]); };
  batch.add_if_room(event::Kernel{.start = time_of(kernel.start),
                                  .end = time_of(kernel.end),
                                  .device = kernel.device,
                                  .stream = kernel.stream,
                                  .name = kernel.name != nullptr ? batch.kernel_id(kernel.name) : 0,
                                  .launch = kernel.correlation,
                                  .shape = {kernel.grid,
                                            {threads(0), threads(1), threads(2)},
                                            kernel.registers,
                                            kernel.static_shared,
                                            kernel.dynamic_shared},
                                  .in_graph = kernel.graph_node != 0});
  return static_cast<Time>(kernel.end - kernel.start);
}

Time ActivityBuffers::post_copy(const cupti::MemcpyRecord& copy, Outbox::Batch& batch) {
  if (is_past_the_end(copy.end) || !has_ended(copy.start, copy.end, batch)) return 0;
  device_of_context_[copy.context] = copy.device;
  const Direction direction = direction_of(copy);
  const bool pageable = direction != Direction::memset &&
                        (copy.source == cupti::MemoryKind::pageable || copy.destination == cupti::MemoryKind::pageable);
  batch.add_if_room(event::Copy{time_of(copy.start), time_of(copy.end), copy.bytes, copy.device, copy.stream,
                                static_cast<std::uint32_t>(direction), pageable});
  return static_cast<Time>(copy.end - copy.start);
}

void ActivityBuffers::post_memory(const cupti::MemoryRecord& memory, Outbox::Batch& batch) {
  using enum cupti::MemoryKind;
  using Change = event::Memory::Change;
  const auto kind = static_cast<cupti::MemoryKind>(memory.memory_kind);
  if (kind != device && kind != array && kind != managed) return;
  const Change change = memory.operation == cupti::MemoryOperation::allocation ? Change::allocated : Change::freed;
  std::uint32_t owner = memory.device;
  const bool mapped = memory.context == cupti::no_context || memory.context == 0;
  if (mapped && change == Change::allocated) {
    device_of_mapping_[memory.address] = owner;
  } else if (mapped) {
    const auto mapping = device_of_mapping_.extract(memory.address);
    if (!mapping) return;
    owner = mapping.mapped();
  }
  batch.add_if_room(event::Memory{change, time_of(memory.time), memory.bytes, owner, memory.context});
}

}  // namespace gpuscope::profiling
