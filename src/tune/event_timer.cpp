#include "tune/event_timer.hpp"

#include <thread>

namespace gpuscope::tuning {

EventTimer::EventTimer(const cuda::Driver& driver, cuda::Handle stream) : driver_(driver), stream_(stream) {}

EventTimer::~EventTimer() {
  for (const cuda::Handle event : {start_, stop_}) {
    if (event != nullptr) driver_.api().cuEventDestroy_v2(event);
  }
}

void EventTimer::start() {
  for (cuda::Handle* event : {&start_, &stop_}) {
    if (*event == nullptr) driver_.require(driver_.api().cuEventCreate(event, 0U));
  }
  driver_.require(driver_.api().cuEventRecord(start_, stream_));
}

std::optional<double> EventTimer::stop(Milliseconds limit) {
  driver_.require(driver_.api().cuEventRecord(stop_, stream_));
  // Polling, because a wait inside the driver cannot be given up.
  constexpr Milliseconds worth_spinning{50};
  const auto began = std::chrono::steady_clock::now();
  cuda::Result state = cuda::success;
  while ((state = driver_.api().cuEventQuery(stop_)) == cuda::error_not_ready) {
    const Milliseconds waited = std::chrono::steady_clock::now() - began;
    if (waited > limit) return std::nullopt;
    if (waited > worth_spinning) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  driver_.require(state);
  float milliseconds = 0;
  driver_.require(driver_.api().cuEventElapsedTime(&milliseconds, start_, stop_));
  return milliseconds;
}

}  // namespace gpuscope::tuning
