#include "run/measured_run.hpp"

#include <algorithm>

#include "summary/notes.hpp"
#include "summary/summary_text.hpp"
#include "support/phrase.hpp"
#include "support/strings.hpp"
#include "view/language.hpp"
#include "view/layout.hpp"
#include "view/values.hpp"

namespace gpuscope::app {
namespace {

std::string notes_text(const std::vector<std::string>& notes, const Style& style) {
  std::string text;
  for (const std::string& note : notes) text += style.paint(Tone::faint, wrap(tr_phrases(note), style.columns)) + '\n';
  return text;
}

std::string gpus_and_notes(const Summary& summary, const report::History& history, std::string_view measured,
                           const Style& style) {
  std::string text;
  const report::TimeAxis axis(history);
  const report::Track no_samples;
  const std::vector<const GpuSummary*> shown = recording::gpus_worth_showing(summary);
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
  return text + notes_text(recording::run_notes(summary, measured), style);
}

}  // namespace

std::string run_text(const MeasuredRun& run, const Style& style) {
  return '\n' + report::run_heading(run.summary, run.program, run.status, style) +
         gpus_and_notes(run.summary, run.history, phrase("command"), style) +
         notes_text(recording::open_questions(run.summary, run.status), style);
}

std::string measurement_text(const Summary& summary, const Style& style) {
  return report::run_heading(summary, {}, std::nullopt, style) + gpus_and_notes(summary, {}, "code", style) +
         notes_text(recording::open_questions(summary), style);
}

}  // namespace gpuscope::app
