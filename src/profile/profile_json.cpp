#include "profile/profile_json.hpp"

#include <algorithm>
#include <cmath>

#include "launch/dim3_json.hpp"
#include "summary/notes.hpp"
#include "summary/summary_json.hpp"
#include "support/json_long_list.hpp"
#include "support/phrase.hpp"
#include "support/unicode.hpp"

namespace gpuscope::profiling {
namespace {

Json shape_json(const LaunchShape& shape) {
  return Json::object({{"block", shape.block.count()},
                       {"grid", shape.grid.count()},
                       {"block_shape", dim3_json(shape.block)},
                       {"grid_shape", dim3_json(shape.grid)},
                       {"launches", shape.launches},
                       {"total_seconds", shape.total_seconds},
                       {"registers", shape.registers},
                       {"static_shared_bytes", shape.static_shared_bytes},
                       {"dynamic_shared_bytes", shape.dynamic_shared_bytes},
                       {"occupancy_percent", shape.occupancy_percent},
                       {"waves", shape.waves}});
}

Json kernel_json(const KernelProfile& kernel) {
  return Json::object({{"name", kernel.name},
                       {"short_name", kernel.short_name},
                       {"symbol", kernel.symbol},
                       {"gpu", kernel.gpu},
                       {"launches", kernel.launches},
                       {"total_seconds", kernel.total_seconds},
                       {"shortest_seconds", kernel.shortest_seconds},
                       {"longest_seconds", kernel.longest_seconds},
                       {"share_percent", rounded_json(kernel.share_percent, 1e3)},
                       {"shapes", json_list(kernel.shapes, shape_json)},
                       {"other_shapes", Json::object({{"launches", kernel.other_shapes_launches},
                                                      {"total_seconds", kernel.other_shapes_seconds}})}});
}

Json copy_json(const CopyProfile& copy) {
  return Json::object({{"gpu", copy.gpu},
                       {"direction", copy.direction},
                       {"pageable", copy.pageable},
                       {"count", copy.count},
                       {"bytes", copy.bytes},
                       {"total_seconds", copy.total_seconds},
                       {"bytes_per_second", rounded_json(static_cast<double>(copy.bytes) / copy.total_seconds, 1)}});
}

Json range_json(const RangeProfile& range) {
  return Json::object({{"name", range.name},
                       {"count", range.count},
                       {"wall_seconds", range.wall_seconds},
                       {"kernel_seconds", range.kernel_seconds}});
}

Json traced_keys(const GpuProfile& gpu) {
  const Json timeline = Json::object(
      {{"start_seconds", gpu.timeline_start_seconds},
       {"slice_seconds", gpu.slice_seconds},
       {"kernel_seconds", json_list(gpu.timeline, [](const TimeSlice& slice) { return slice.kernel_seconds; })},
       {"copy_seconds", json_list(gpu.timeline, [](const TimeSlice& slice) { return slice.copy_seconds; })}});
  return Json::object({{"start_seconds", gpu.timeline.empty() ? Json() : Json(gpu.start_seconds)},
                       {"span_seconds", gpu.span_seconds},
                       {"kernel_seconds", gpu.kernel_seconds},
                       {"copy_seconds", gpu.copy_seconds},
                       {"idle_seconds", gpu.idle_seconds},
                       {"warm_up_seconds", gpu.warm_up_seconds},
                       {"steady_idle_seconds", gpu.steady_idle_seconds},
                       {"steady_kernel_seconds", gpu.steady_kernel_seconds},
                       {"tracing_seconds", gpu.tracing_seconds},
                       {"one_off_idle_seconds", gpu.one_off_idle_seconds},
                       {"launches", gpu.launches},
                       {"waits", gpu.waits},
                       {"memsets", gpu.memsets},
                       {"peak_allocated_bytes", gpu.peak_allocated_bytes},
                       {"peak_allocated_is_lower_bound", gpu.peak_allocated_is_lower_bound},
                       {"timeline", gpu.timeline.empty() ? Json() : timeline}});
}

/// A GPU on which nothing was traced has zeros only where nothing was missed.
Json gpu_json(const GpuSummary& summary, const Profile& profile) {
  const GpuProfile* const traced = find_traced(profile, summary.index);
  const bool found = traced != nullptr;
  GpuProfile unused{.steady_kernel_seconds = 0};
  // Only the GPUs that were traced tell whether every allocation could be seen.
  if (!profile.gpus.empty() && std::ranges::none_of(profile.gpus, &GpuProfile::peak_allocated_is_lower_bound))
    unused.peak_allocated_bytes = 0;
  const Json keys = traced_keys(found ? *traced : unused);
  Json object = recording::to_json(summary);
  object.set("traced", found);
  for (const std::string& key : keys.keys()) object.set(key, found || profile.complete ? keys[key] : Json());
  return object;
}

Json without_kernels(const Profile& profile) {
  // The kind comes early, so that the start of a file tells a profile from a recording.
  const Json summary = recording::to_json(profile.summary);
  Json document = Json::object({{"schema", summary["schema"]}, {"kind", "profile"}});
  document.set("complete", profile.complete).set("dropped_records", profile.dropped_records);
  for (const std::string& key : summary.keys()) document.set(key, summary[key]);
  document.set("cupti", text_or_null(profile.cupti));
  document.set("delay_seconds", profile.delay_seconds).set("duration_seconds", profile.duration_seconds);
  document.set("gpus", json_list(profile.summary.gpus, [&](const GpuSummary& gpu) { return gpu_json(gpu, profile); }));
  document.set("kernels", Json::array());
  document.set("copies", json_list(profile.copies, copy_json));
  document.set("ranges", json_list(profile.ranges, range_json));
  return document;
}

Json without_kernels(const ProfiledRun& run) {
  Json document = without_kernels(run.profile);
  if (!run.command) return document;
  recording::set_command_keys(document, run.command->program, run.command->status);
  std::vector<std::string> notes = notes_on(run.profile);
  for (const Problem& problem : run.profile.summary.problems) notes.push_back(problem.message);
  document.set("notes", notes);
  return document;
}

Json with_kernels(Json document, const Profile& profile) {
  document.set("kernels", json_list(profile.kernels, kernel_json));
  return document;
}

}  // namespace

const GpuProfile* find_traced(const Profile& profile, int index) {
  const auto found =
      std::find_if(profile.gpus.begin(), profile.gpus.end(), [&](const GpuProfile& gpu) { return gpu.index == index; });
  return found == profile.gpus.end() ? nullptr : &*found;
}

std::vector<std::string> notes_on(const Profile& profile) {
  std::vector<std::string> notes;
  if (profile.summary.replay)
    notes.emplace_back(phrase("The sampled figures are a replay: they say nothing about this run."));
  if (profile.duration_seconds) {
    notes.push_back(phrase("Only the time from {:g} s to {:g} s was traced. The sampled figures cover all of it.",
                           profile.delay_seconds, profile.delay_seconds + *profile.duration_seconds));
  } else if (profile.delay_seconds > 0) {
    notes.push_back(
        phrase("The first {:g} s were not traced. The sampled figures cover them too.", profile.delay_seconds));
  }
  for (const GpuSummary& gpu : profile.summary.gpus) {
    if (gpu.other_processes.value_or(0) == 0 || find_traced(profile, gpu.index) == nullptr) continue;
    notes.push_back(phrase(
        "GPU {} was shared: other processes can lengthen its kernels and its idle time, and count in what was sampled.",
        gpu.index));
  }
  return notes;
}

Json to_json(const Profile& profile) { return with_kernels(without_kernels(profile), profile); }
Json to_json(const ProfiledRun& run) { return with_kernels(without_kernels(run), run.profile); }

std::string pretty_json(const ProfiledRun& run) {
  const std::vector<KernelProfile>& kernels = run.profile.kernels;
  return pretty_with_list(without_kernels(run), "kernels", kernels.size(),
                          [&](std::size_t index) { return kernel_json(kernels[index]); });
}

}  // namespace gpuscope::profiling
