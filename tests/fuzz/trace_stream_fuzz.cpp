#include <cmath>

#include "fuzz/targets.hpp"
#include "profile/causes.hpp"
#include "profile/collector.hpp"
#include "profile/completeness.hpp"
#include "profile/profile_json.hpp"
#include "support/unicode.hpp"

namespace {

/// The profile of two processes that each send `stream`, the second of them in pieces of this size.
gpuscope::Profile profile_of_stream(std::string_view stream, std::size_t piece) {
  using namespace gpuscope::profiling;
  Collector collector(nullptr);
  collector.receive(0, stream);
  collector.receive(0, {});
  for (std::size_t at = 0; at < stream.size(); at += piece) collector.receive(1, stream.substr(at, piece));
  gpuscope::Profile profile;
  StreamReport report = collector.finish(profile, 1);
  // Whether these pids exist, and where CUPTI is installed, is no part of the stream.
  report.unended.clear();
  ++report.processes;
  judge_completeness(profile, report, 1, true);
  for (const auto& gpu : collector.gpus()) {
    add_causes(profile.summary.gpus.emplace_back(gpuscope::GpuSummary{.index = gpu->card().index}), *gpu, profile, "x");
  }
  return profile;
}

}  // namespace

/// The input is what a traced process sends, in the form of src/profile/events.hpp. A program that writes over its
/// own memory can make that anything.
void fuzz_trace_stream(std::string_view input) {
  const gpuscope::Profile profile = profile_of_stream(input, input.size());
  for (const gpuscope::GpuProfile& gpu : profile.gpus) {
    const double parts = gpu.kernel_seconds + gpu.copy_seconds + gpu.idle_seconds;
    fuzz_require(gpu.kernel_seconds >= 0 && gpu.copy_seconds >= 0 && gpu.idle_seconds >= 0, "no time is negative");
    fuzz_require(std::abs(parts - gpu.span_seconds) <= 1e-12 * gpu.span_seconds, "the parts add up to the span");
    fuzz_require(gpu.timeline.size() <= 256, "the timeline is bounded");
    std::uint64_t launches = 0;
    for (const auto& kernel : profile.kernels) launches += kernel.gpu == gpu.index ? kernel.launches : 0;
    fuzz_require(launches == gpu.launches, "each launch is counted under one name");
  }
  const std::string document = gpuscope::profiling::to_json(profile).compact();
  fuzz_require(gpuscope::is_utf8(document), "the document is text");
  fuzz_require(document == gpuscope::profiling::to_json(profile_of_stream(input, 7)).compact(),
               "it does not matter how bytes arrive");
}
