#include "stand_ins/cupti/buffers.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace stand_in_cupti {

std::size_t record_bytes(cupti::ActivityKind kind) {
  if (kind == cupti::ActivityKind::concurrent_kernel) return 216;
  return kind == cupti::ActivityKind::device ? 184 : 104;
}

void Buffers::register_callbacks(cupti::BufferRequested* requested, cupti::BufferCompleted* completed) {
  const std::scoped_lock lock(delivering_, mutex_);
  if (completed != completed_) abandoned_.splice(abandoned_.end(), lent_);
  requested_ = requested;
  completed_ = completed;
}

void Buffers::enable(cupti::ActivityKind kind, bool enabled) {
  const std::lock_guard lock(mutex_);
  enabled_.erase(kind);
  if (enabled) enabled_.insert(kind);
}

bool Buffers::is_enabled(cupti::ActivityKind kind) {
  const std::lock_guard lock(mutex_);
  return enabled_.contains(kind);
}

void Buffers::add_bytes(cupti::ActivityKind kind, const void* record, std::size_t bytes, bool queued) {
  std::unique_lock lock(mutex_);
  if (requested_ == nullptr) return;
  const std::thread::id self = std::this_thread::get_id();
  const std::size_t size = record_bytes(kind);
  auto buffer = std::find_if(lent_.begin(), lent_.end(), [&](const Buffer& open) { return open.writer == self; });
  const bool full = buffer != lent_.end() && buffer->used + size > buffer->bytes;
  if (full) buffer->writer = {};
  if (full || buffer == lent_.end()) {
    Buffer fresh{self};
    std::size_t most_records = 0;
    requested_(&fresh.data, &fresh.bytes, &most_records);
    buffer = fresh.data != nullptr ? lent_.insert(lent_.end(), fresh) : lent_.end();
  }
  if (buffer == lent_.end() || size > buffer->bytes) {
    ++lost_;
  } else {
    std::uint8_t* const place = buffer->data + std::exchange(buffer->used, buffer->used + size);
    std::memset(place, 0, size);
    std::memcpy(place, record, bytes);
    std::memcpy(place, &kind, sizeof kind);
    if (queued) buffer->queued.push_back(reinterpret_cast<cupti::KernelRecord*>(place));
  }
  lock.unlock();
  if (full) deliver(false);
}

void Buffers::deliver(bool forced) {
  const std::lock_guard delivering(delivering_);
  std::vector<Buffer> ready;
  {
    const std::lock_guard lock(mutex_);
    lent_.remove_if([&](const Buffer& buffer) {
      const bool goes = buffer.writer == std::thread::id() && (forced || buffer.queued.empty());
      if (goes) ready.push_back(buffer);
      return goes;
    });
  }
  for (const Buffer& buffer : ready) {
    for (cupti::KernelRecord* const kernel : buffer.queued) kernel->start = kernel->end = 0;
    completed_(nullptr, 0, buffer.data, buffer.bytes, buffer.used);
  }
}

void Buffers::finish_queued() {
  const std::lock_guard lock(mutex_);
  for (Buffer& buffer : lent_) buffer.queued.clear();
}

void Buffers::lose(std::size_t records) {
  const std::lock_guard lock(mutex_);
  lost_ += records;
}

std::size_t Buffers::take_lost() {
  const std::lock_guard lock(mutex_);
  return std::exchange(lost_, 0);
}

bool Buffers::flush(bool forced) {
  {
    const std::lock_guard lock(mutex_);
    if (completed_ == nullptr) return false;
    for (Buffer& buffer : lent_) buffer.writer = {};
  }
  deliver(forced);
  return true;
}

bool Buffers::any_is_lent() {
  const std::scoped_lock lock(delivering_, mutex_);
  return !lent_.empty();
}

}  // namespace stand_in_cupti
