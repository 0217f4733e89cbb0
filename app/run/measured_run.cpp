#include "run/measured_run.hpp"

#include <algorithm>

#include "summary/findings.hpp"
#include "summary/summary_json.hpp"
#include "summary/summary_text.hpp"
#include "support/format.hpp"
#include "support/phrase.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "view/language.hpp"
#include "view/layout.hpp"
#include "view/values.hpp"

namespace gpuscope::app {
namespace {

/// On a server with many GPUs, those that the command left alone would bury the rest.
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

std::string sharing_note(const GpuSummary& gpu) {
  if (gpu.other_processes.value_or(0) == 0) return {};
  return phrase("GPU {} was shared with {:s}: every figure but own memory is the whole device's.", gpu.index,
                counted_phrase(*gpu.other_processes, "other process", "other processes"));
}

/// `measured` is phrase("command"), or "code" for a part of a program.
std::vector<std::string> run_notes(const Summary& summary, const std::vector<const GpuSummary*>& shown,
                                   std::string_view measured) {
  std::vector<std::string> notes;
  if (summary.replay)
    notes.push_back(phrase("The GPU figures are a replay: they say nothing about this {:s}.", measured));
  if (summary.gpus.empty()) notes.emplace_back(phrase("No GPU was measured."));
  for (const Problem& problem : summary.problems) notes.push_back(problem.message);
  bool foreign_pids = false;
  for (const GpuSummary* gpu : shown) {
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
    notes.push_back(report::interval_note(summary));
  }
  return notes;
}

/// What samples alone leave open. `status` is that of a command.
std::vector<std::string> open_questions(const Summary& summary, platform::ExitStatus status = {}) {
  const std::vector<const GpuSummary*> shown = gpus_worth_showing(summary);
  const auto any = [&](auto holds) {
    return std::any_of(shown.begin(), shown.end(), [&](const GpuSummary* gpu) { return holds(*gpu); });
  };
  if (summary.replay ||
      any([](const GpuSummary& gpu) { return !gpu.findings.empty() && gpu.findings.front().can_end_job; }))
    return {};
  if (recording::failed_by_itself(status) && any(recording::was_used)) {
    return {
        phrase("No sample shows memory nearly full, but the command may still have run out: an allocation that is "
               "refused never shows. Its own error message tells.")};
  }
  if (summary.samples > 2 && any(report::is_worth_profiling)) return {std::string(report::profile_note)};
  return {};
}

std::string notes_text(const std::vector<std::string>& notes, const Style& style) {
  std::string text;
  for (const std::string& note : notes) text += style.paint(Tone::faint, wrap(tr_phrases(note), style.columns)) + '\n';
  return text;
}

std::string cpu_clause(const Summary& summary) {
  return summary.cpu_seconds ? tr_format("; CPU {}", report::cpu_text(summary)) : "";
}

std::string gpus_and_notes(const Summary& summary, const report::History& history, std::string_view measured,
                           const Style& style) {
  std::string text;
  const report::TimeAxis axis(history);
  const report::Track no_samples;
  const std::vector<const GpuSummary*> shown = gpus_worth_showing(summary);
  std::vector<std::string> unused;
  for (const GpuSummary& gpu : summary.gpus) {
    if (std::find(shown.begin(), shown.end(), &gpu) == shown.end()) {
      unused.push_back(std::to_string(gpu.index));
    } else {
      const report::Track& track = history.tracks().empty() ? no_samples : history.find(gpu).second;
      text += '\n' + report::gpu_figures(summary, gpu, track, axis, style) + report::findings_text(gpu.findings, style);
    }
  }
  text += '\n';
  if (!unused.empty())
    text += wrap(tr_phrases(phrase("The {:s} was not seen on GPU {}.", measured, join(unused, ", "))), style.columns) +
            '\n';
  return text + notes_text(run_notes(summary, shown, measured), style);
}

}  // namespace

std::string run_text(const MeasuredRun& run, const Style& style) {
  return '\n' +
         tr_format("{} {}; wall time {}", style.paint(Tone::heading, plain_text(run.program)),
                   style.paint(run.status.succeeded() ? Tone::plain : Tone::bad, tr_phrases(run.status.text())),
                   style.paint(Tone::heading, seconds_text(run.summary.wall_seconds))) +
         cpu_clause(run.summary) + '\n' + gpus_and_notes(run.summary, run.history, phrase("command"), style) +
         notes_text(open_questions(run.summary, run.status), style);
}

std::string measurement_text(const Summary& summary, const Style& style) {
  return format_text("Wall time {}{}\n", style.paint(Tone::heading, seconds_text(summary.wall_seconds)),
                     cpu_clause(summary)) +
         gpus_and_notes(summary, {}, "code", style) + notes_text(open_questions(summary), style);
}

Json run_json(const MeasuredRun& run) {
  Json json = recording::to_json(run.summary);
  json.set("program", plain_text(run.program)).set("exit_status", run.status.code).set("signal", run.status.signal);
  std::vector<std::string> notes = run_notes(run.summary, gpus_worth_showing(run.summary), phrase("command"));
  for (std::string& note : open_questions(run.summary, run.status)) notes.push_back(std::move(note));
  json.set("notes", notes);
  return json;
}

}  // namespace gpuscope::app
