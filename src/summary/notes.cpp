#include "summary/notes.hpp"

#include <algorithm>

#include "summary/findings.hpp"
#include "summary/summary_json.hpp"
#include "support/timestamps.hpp"
#include "support/unicode.hpp"

namespace gpuscope::recording {
namespace {

std::string sharing_note(const GpuSummary& gpu) {
  if (gpu.other_processes.value_or(0) == 0) return {};
  return phrase("GPU {} was shared with {:s}: every figure but own memory is the whole device's.", gpu.index,
                counted_phrase(*gpu.other_processes, "other process", "other processes"));
}

}  // namespace

std::string interval_note(const Summary& summary) {
  if (!summary.interval_seconds) return {};
  return phrase("Sampled every {}: shorter spikes of memory or load can be missed.",
                seconds_text(*summary.interval_seconds));
}

bool is_worth_profiling(const GpuSummary& gpu) {
  const auto says_so = [](const Finding& finding) {
    return finding.remedy.find("gpuscope profile") != std::string::npos;
  };
  return gpu.vendor == "nvidia" && gpu.in_use_seconds.value_or(0) > 0 &&
         std::none_of(gpu.findings.begin(), gpu.findings.end(), says_so);
}

std::vector<const GpuSummary*> gpus_worth_showing(const Summary& summary) {
  const auto held_memory = [](const GpuSummary& gpu) { return gpu.own_peak_memory_bytes.value_or(0) > 0; };
  const bool seen = std::any_of(summary.gpus.begin(), summary.gpus.end(), held_memory);
  std::vector<const GpuSummary*> shown;
  for (const GpuSummary& gpu : summary.gpus) {
    const bool unchanged = gpu.peak_busy_percent.value_or(1) < 1 &&
                           gpu.peak_memory_bytes.value_or(1) <= gpu.start_memory_bytes.value_or(0);
    const bool used_by_others = gpu.own_peak_memory_bytes && (seen || gpu.other_processes.value_or(0) > 0);
    const bool left_alone = !held_memory(gpu) && gpu.state == State::ok && (unchanged || used_by_others);
    if (!left_alone || summary.gpus.size() == 1) shown.push_back(&gpu);
  }
  return shown;
}

std::vector<std::string> run_notes(const Summary& summary, std::string_view measured) {
  std::vector<std::string> notes;
  if (summary.replay)
    notes.push_back(phrase("The GPU figures are a replay: they say nothing about this {:s}.", measured));
  if (summary.gpus.empty()) notes.emplace_back(phrase("No GPU was measured."));
  for (const Problem& problem : summary.problems) notes.push_back(problem.message);
  bool foreign_pids = false;
  for (const GpuSummary* gpu : gpus_worth_showing(summary)) {
    if (std::string note = sharing_note(*gpu); !note.empty()) notes.push_back(std::move(note));
    foreign_pids = foreign_pids || gpu->own_peak_memory_bytes.reason() == Reason::foreign_pid;
  }
  if (foreign_pids && !summary.replay) {
    notes.push_back(
        phrase("The driver's pids are not this container's, so the {:s} cannot be told from others on the GPU. With "
               "Docker, --pid=host helps.",
               measured));
  }
  if (summary.gpus.empty()) return notes;
  if (summary.samples <= 2 && !summary.replay) {
    notes.push_back(phrase("The {:s} ended within one interval ({}), so the GPU was only seen before and after it.",
                           measured, seconds_text(summary.interval_seconds.value_or(0))));
  } else if (summary.interval_seconds) {
    notes.push_back(interval_note(summary));
  }
  return notes;
}

std::vector<std::string> open_questions(const Summary& summary, platform::ExitStatus status) {
  const std::vector<const GpuSummary*> shown = gpus_worth_showing(summary);
  const auto any = [&](auto holds) {
    return std::any_of(shown.begin(), shown.end(), [&](const GpuSummary* gpu) { return holds(*gpu); });
  };
  if (summary.replay ||
      any([](const GpuSummary& gpu) { return !gpu.findings.empty() && gpu.findings.front().can_end_job; }))
    return {};
  if (failed_by_itself(status) && any(was_used)) {
    return {
        phrase("No sample shows memory nearly full, but the command may still have run out: an allocation that is "
               "refused never shows. Its own error message tells.")};
  }
  if (summary.samples > 2 && any(is_worth_profiling)) return {std::string(profile_note)};
  return {};
}

void set_command_keys(Json& document, std::string_view program, platform::ExitStatus status) {
  document.set("program", plain_text(program)).set("exit_status", status.code).set("signal", status.signal);
}

Json run_json(const Summary& summary, std::string_view program, platform::ExitStatus status) {
  Json json = to_json(summary);
  set_command_keys(json, program, status);
  std::vector<std::string> notes = run_notes(summary, phrase("command"));
  for (std::string& note : open_questions(summary, status)) notes.push_back(std::move(note));
  json.set("notes", notes);
  return json;
}

}  // namespace gpuscope::recording
