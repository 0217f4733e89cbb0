#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <optional>

#include "platform/threads.hpp"

// For calls that cannot be cancelled. Work that takes too long is left running, so it must own all that it uses.
namespace gpuscope::platform {

/// Starts `work` on a thread. The function returned waits until `limit` has passed since then, and gives what `work`
/// returned, throws what it threw, or gives nothing if it has not ended.
template <class Work>
auto start_with_deadline(std::chrono::milliseconds limit, Work work) {
  using Result = decltype(work());
  const auto deadline = std::chrono::steady_clock::now() + limit;
  const auto task = std::make_shared<std::packaged_task<Result()>>(std::move(work));
  const std::shared_future<Result> result = task->get_future();
  start_in_background([task] { (*task)(); });
  return [result, deadline] {
    return result.wait_until(deadline) == std::future_status::ready ? std::make_optional(result.get()) : std::nullopt;
  };
}

template <class Work>
auto in_time(std::chrono::milliseconds limit, Work work) {
  return start_with_deadline(limit, std::move(work))();
}

}  // namespace gpuscope::platform
