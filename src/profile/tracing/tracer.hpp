#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "profile/events.hpp"

// Traces the process that it is in, and sends the events to gpuscope. A process has one CUPTI, so it has one tracer.
// In a child that was forked after CUDA had started, all of this does nothing.
namespace gpuscope::profiling {

std::string to_text(const TracingRequest& request);
/// Nothing unless gpuscope started this process, or one of its ancestors.
std::optional<TracingRequest> request_in_environment();

/// What goes wrong is sent as an event. False if the process is being traced already.
bool start_tracing(const TracingRequest& request);
/// Waits for the GPU, sends the rest, and turns tracing off. Tracing can then start again.
void stop_tracing();
/// Sends the rest, without waiting for the GPU, and gives up after a few seconds.
void stop_tracing_at_exit();

/// NVTX ranges, which can begin before CUDA starts. `of_library` says that the program's author did not write it.
/// The number that ends it; 0 where it is not traced.
std::uint64_t begin_range(const TracingRequest& request, std::string_view name, bool of_library);
void end_range(std::uint64_t range);

}  // namespace gpuscope::profiling
