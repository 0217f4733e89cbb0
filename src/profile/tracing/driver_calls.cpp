#include "profile/tracing/driver_calls.hpp"

namespace gpuscope::profiling {

using enum cupti::DriverCall;

bool DriverCalls::another_has_subscribed() {
  unsubscribe();
  const bool refused = !listen_to({});
  unsubscribe();
  return refused;
}

bool DriverCalls::listen_to(std::initializer_list<cupti::DriverCall> calls) {
  const std::lock_guard lock(subscribing_);
  if (subscriber_ == nullptr && cupti_.cuptiSubscribe(&subscriber_, on_callback, this) != cupti::success) {
    subscriber_ = nullptr;
    return false;
  }
  // An old CUPTI refuses the ids that it does not know, and its driver API has no such calls.
  for (const cupti::DriverCall call : calls) {
    cupti_.cuptiEnableCallback(1, subscriber_, cupti::Domain::driver_api, static_cast<std::uint32_t>(call));
  }
  return true;
}

bool DriverCalls::follow_contexts() {
  if (!listen_to({})) return false;
  cupti_.cuptiEnableCallback(1, subscriber_, cupti::Domain::resource, cupti::context_destroy_starting);
  return true;
}

void DriverCalls::follow_launches() {
  follows_launches_ =
      listen_to({cuLaunchKernel, cuLaunchKernel_ptsz, cuLaunchKernelEx, cuLaunchKernelEx_ptsz,
                 cuLaunchCooperativeKernel, cuLaunchCooperativeKernel_ptsz, cuGraphLaunch, cuGraphLaunch_ptsz});
}

void DriverCalls::detach_at_next_call() {
  follows_launches_ = false;
  detaching_ = listen_to({cuLaunchKernel, cuLaunchKernelEx, cuGraphLaunch, cuCtxSynchronize, cuCtxSynchronize_v2,
                          cuStreamSynchronize, cuStreamSynchronize_ptsz});
}

void DriverCalls::unsubscribe() {
  const std::lock_guard lock(subscribing_);
  detaching_ = follows_launches_ = false;
  if (subscriber_ != nullptr) cupti_.cuptiUnsubscribe(subscriber_);
  subscriber_ = nullptr;
}

void DriverCalls::on_callback(void* self, cupti::Domain domain, std::uint32_t id, const void* data) try {
  auto& calls = *static_cast<DriverCalls*>(self);
  if (domain == cupti::Domain::resource) {
    event::Memory ended{.change = event::Memory::Change::context_ended, .time = time_now()};
    const cuda::Handle context = static_cast<const cupti::ResourceData*>(data)->context;
    if (calls.cupti_.cuptiGetContextId(context, &ended.context) == cupti::success) {
      Outbox::Batch(calls.outbox_).add_if_room(ended);
    }
    return;
  }
  const auto& details = *static_cast<const cupti::CallbackData*>(data);
  // On entry, since the kernel's record may be sent before the call returns.
  if (!calls.saw_a_launch_ && calls.follows_launches_) calls.note_first_launch(details.correlation);
  if (details.site != cupti::api_exit || *details.result != cuda::success) return;
  calls.on_launch_or_wait(static_cast<cupti::DriverCall>(id), details);
} catch (...) {  // NOLINT(bugprone-empty-catch): nothing may be thrown into the driver.
}

void DriverCalls::note_first_launch(std::uint32_t launch) {
  Outbox::Batch batch(outbox_);
  if (saw_a_launch_) return;
  batch.add(event::FirstLaunch{launch});
  last_launch_ = launch - 1;
  saw_a_launch_ = true;
}

void DriverCalls::on_launch_or_wait(cupti::DriverCall call, const cupti::CallbackData& data) {
  if (detaching_) {
    // Detaching waits for the GPU, which would spoil a graph that is being captured.
    if (may_be_capturing(call, data) || !detaching_.exchange(false)) return;
    const std::lock_guard lock(subscribing_);
    if (cupti_.cuptiFinalize() == cupti::success) subscriber_ = nullptr;
    return;
  }
  std::uint32_t last = last_launch_;
  while (comes_after(data.correlation, last) && !last_launch_.compare_exchange_weak(last, data.correlation)) {
  }
}

bool DriverCalls::may_be_capturing(cupti::DriverCall call, const cupti::CallbackData& data) const {
  cuda::Handle stream = nullptr;
  if (call == cuLaunchKernel) {
    stream = static_cast<const cupti::LaunchKernelParameters*>(data.parameters)->stream;
  } else if (call == cuLaunchKernelEx) {
    stream = static_cast<const cupti::LaunchKernelExParameters*>(data.parameters)->config->stream;
  } else {
    return call == cuLaunchKernel_ptsz || call == cuLaunchKernelEx_ptsz || call == cuLaunchCooperativeKernel ||
           call == cuLaunchCooperativeKernel_ptsz;
  }
  int capturing = 0;
  return driver_.api().cuStreamIsCapturing(stream, &capturing) != cuda::success || capturing != 0;
}

}  // namespace gpuscope::profiling
