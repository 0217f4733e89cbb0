#include <algorithm>

#include "report/report.hpp"
#include "summary/notes.hpp"
#include "summary/summary_text.hpp"
#include "support/format.hpp"
#include "support/timestamps.hpp"
#include "view/language.hpp"
#include "view/layout.hpp"
#include "view/values.hpp"

namespace gpuscope::app::report {
namespace {

std::string process_table(const Report& report, const Style& style) {
  constexpr std::size_t most_rows = 10;
  const std::size_t rows = std::min(report.processes.size(), most_rows);
  const std::size_t name_width = std::max<std::size_t>(style.columns, 80) - 66;
  Table table({Align::right, Align::right, Align::left, Align::right, Align::left, Align::right, Align::left});
  std::vector<std::string> heading{
      "GPU", "PID", tr_text("User"), tr_text("Peak"), tr_text("First seen"), tr_text("For"), tr_text("Process")};
  for (std::string& word : heading) word = style.paint(Tone::faint, word);
  table.add_row(std::move(heading));
  for (std::size_t row = 0; row < rows; ++row) {
    const ProcessSpan& span = report.processes[row];
    table.add_row({host_prefix(report.summary, span.host) + std::to_string(span.gpu_index), std::to_string(span.pid),
                   style.fit(span.user.value_or("-"), 9), bytes_cell(span.peak_memory_bytes),
                   utc_text(span.first).substr(5), seconds_text(span.last - span.first),
                   style.fit(span.command.value_or(span.name.value_or("-")), name_width)});
  }
  const std::string scope =
      rows < report.process_count ? tr_format(": the largest {} of {}", rows, report.process_count) : "";
  return style.paint(Tone::heading, tr("Processes")) + scope + '\n' + table.render("  ");
}

std::string extent_line(const Summary& summary) {
  const std::string start = utc_text(summary.start);
  if (summary.samples == 1) return tr_format("1 sample, at {} UTC", start);
  const std::string end = utc_text(summary.end);
  const bool same_day = start.compare(0, 10, end, 0, 10) == 0;
  return tr_format("{} over {}, {} to {} UTC", tr_counted(summary.samples, "sample"),
                   seconds_text(summary.wall_seconds), start, same_day ? end.substr(11) : end);
}

std::string gaps_line(const GpuSummary& gpu) {
  if (gpu.covered_seconds == 0)
    return gpu.energy_joules ? tr_text("Each sample stands alone: all count the same")
                             : tr_text("Each sample stands alone: all count the same, and energy cannot be known");
  if (gpu.lone_samples.value_or(0) > 0) {
    return tr_format("{}: means cover {} of sampling and {}", tr_counted(gpu.gaps, "gap"),
                     seconds_text(gpu.covered_seconds), tr_counted(*gpu.lone_samples, "lone sample"));
  }
  return tr_format("{}: means cover the {} that were sampled", tr_counted(gpu.gaps, "gap"),
                   seconds_text(gpu.covered_seconds));
}

}  // namespace

std::string report_text(const Report& report, const Style& style) {
  const Summary& summary = report.summary;
  std::string text = style.paint(Tone::heading, report.title) + '\n';
  for (const std::string& line : overview_lines(report)) text += wrap(line, style.columns) + '\n';
  const TimeAxis axis(report.history);
  for (const GpuSummary& gpu : summary.gpus) {
    text += '\n' + gpu_figures(summary, gpu, report.history.find(gpu).second, axis, style) +
            findings_text(gpu.findings, style);
  }
  if (!report.processes.empty()) text += '\n' + process_table(report, style);
  if (summary.gpus.empty()) return text;
  const std::string notes =
      tr_format("Charts show peaks, and are blank where there is no reading. {}", tr_phrases(closing_notes(summary)));
  return text + '\n' + style.paint(Tone::faint, wrap(notes, style.columns)) + '\n';
}

std::string figures_text(const Summary& summary, const Style& style) {
  std::string text = extent_line(summary) + '\n';
  for (const GpuSummary& gpu : summary.gpus)
    text += '\n' + gpu_figures(summary, gpu, {}, TimeAxis(History{}), style) + findings_text(gpu.findings, style);
  return text + '\n' + wrap(closing_notes(summary), style.columns) + '\n';
}

std::string closing_notes(const Summary& summary) {
  if (std::none_of(summary.gpus.begin(), summary.gpus.end(), recording::is_worth_profiling))
    return recording::interval_note(summary);
  return format_text("{} {}", recording::interval_note(summary), recording::profile_note);
}

std::vector<std::string> overview_lines(const Report& report) {
  const Summary& summary = report.summary;
  std::vector<std::string> lines{extent_line(summary)};
  const auto most_broken =
      std::max_element(summary.gpus.begin(), summary.gpus.end(),
                       [](const GpuSummary& left, const GpuSummary& right) { return left.gaps < right.gaps; });
  if (most_broken != summary.gpus.end() && most_broken->gaps > 0) lines.push_back(gaps_line(*most_broken));
  if (report.history.clock_jumped())
    lines.emplace_back(tr("The clock was set, or the machine slept: times jump, means are not affected"));
  if (summary.replay) lines.emplace_back(tr("Recorded from a replay, not from live GPUs"));
  if (report.skipped_lines > 0)
    lines.push_back(tr_format("{} skipped", tr_counted(report.skipped_lines, "unreadable line")));
  lines.insert(lines.end(), report.notes.begin(), report.notes.end());
  if (summary.gpus.empty()) lines.emplace_back(tr("No sample has a GPU in it"));
  for (const Problem& problem : summary.problems)
    lines.push_back(tr_format("While recording: {}", tr_phrases(problem.message)));
  return lines;
}

}  // namespace gpuscope::app::report
