#include "summary/summary_text.hpp"

#include <algorithm>

#include "summary/findings.hpp"
#include "support/format.hpp"
#include "support/phrase.hpp"
#include "support/unicode.hpp"
#include "view/language.hpp"
#include "view/layout.hpp"
#include "view/values.hpp"

namespace gpuscope::app::report {

std::string_view missing_text(Reason reason) {
  return reason == Reason::needs_window ? tr("too short to measure") : reason_text(reason);
}

std::string figure_text(const Reading<double>& reading, Unit unit) {
  return reading ? quantity_text(*reading, unit) : std::string(missing_text(reading.reason()));
}

std::string figure_text(const Reading<std::uint64_t>& bytes) {
  return bytes ? bytes_text(*bytes) : std::string(missing_text(bytes.reason()));
}

std::string energy_text(const GpuSummary& gpu) {
  constexpr double joules_per_kwh = 3.6e6;
  const double kwh = gpu.energy_joules.value_or(0) / joules_per_kwh;
  return kwh >= 0.1 ? format_text("{:.2f} kWh", kwh) : figure_text(gpu.energy_joules, Unit::joules);
}

std::string throttled_text(const GpuSummary& gpu) {
  if (!gpu.throttled_seconds) return std::string(missing_text(gpu.throttled_seconds.reason()));
  if (gpu.throttle_reasons.bits == 0) return tr_text("never");
  return tr_format("{} ({})", seconds_text(*gpu.throttled_seconds), throttle_text(gpu.throttle_reasons));
}

std::vector<ShareFigure> share_figures(const GpuSummary& gpu) {
  std::vector<ShareFigure> shares{
      {tr("Busy"), Series::busy, gpu.mean_busy_percent, gpu.in_use_busy_percent, gpu.peak_busy_percent},
      {tr("SM active"), Series::sm_active, gpu.mean_sm_active_percent, gpu.in_use_sm_active_percent,
       gpu.peak_sm_active_percent}};
  const auto add_if_read = [&](const ShareFigure& share) {
    if (share.peak) shares.push_back(share);
  };
  add_if_read({tr("Occupancy"), Series::occupancy, gpu.mean_sm_occupancy_percent, gpu.in_use_sm_occupancy_percent,
               gpu.peak_sm_occupancy_percent});
  add_if_read({tr("Tensor"), Series::tensor, gpu.mean_tensor_active_percent, gpu.in_use_tensor_active_percent,
               gpu.peak_tensor_active_percent});
  add_if_read({tr("DRAM"), Series::dram, gpu.mean_dram_active_percent, gpu.in_use_dram_active_percent,
               gpu.peak_dram_active_percent});
  return shares;
}

std::string in_use_text(const GpuSummary& gpu) {
  return tr_format("{} of {}", seconds_text(gpu.in_use_seconds.value_or(0)), seconds_text(gpu.covered_seconds));
}

bool was_partly_in_use(const GpuSummary& gpu) {
  return gpu.in_use_seconds.value_or(0) >= recording::shortest_to_judge &&
         *gpu.in_use_seconds < 0.9 * gpu.covered_seconds;
}

std::string cpu_text(const Summary& summary) {
  if (!summary.cpu_seconds) return {};
  // The system counts in ticks of 10 to 16 ms.
  if (summary.wall_seconds < 0.2) return seconds_text(*summary.cpu_seconds);
  return tr_format("{} ({:.1f} cores)", seconds_text(*summary.cpu_seconds),
                   *summary.cpu_seconds / summary.wall_seconds);
}

std::string run_heading(const Summary& summary, std::string_view program, std::optional<platform::ExitStatus> status,
                        const Style& style) {
  std::string wall = style.paint(Tone::heading, seconds_text(summary.wall_seconds));
  if (summary.cpu_seconds) wall += tr_format("; CPU {}", cpu_text(summary));
  if (!status) return tr_format("Wall time {}", wall) + '\n';
  return tr_format("{} {}; wall time {}", style.paint(Tone::heading, plain_text(program)),
                   style.paint(status->succeeded() ? Tone::plain : Tone::bad, tr_phrases(status->text())), wall) +
         '\n';
}

std::string host_prefix(const Summary& summary, const std::string& host) {
  return summary.gpus.front().host != summary.gpus.back().host ? host + ' ' : "";
}

std::string gpu_label(const Summary& summary, const GpuSummary& gpu) {
  return format_text("{}GPU {}", host_prefix(summary, gpu.host), gpu.index);
}

std::string with_stake(const std::string& message, const Finding& finding) {
  if (!finding.seconds_at_stake) return message;
  return tr_format("{} (up to {} to gain)", message, seconds_text(*finding.seconds_at_stake));
}

std::pair<std::string_view, std::string_view> words_and_command(std::string_view remedy) {
  const std::size_t colon = remedy.find(": gpuscope ");
  if (colon == std::string_view::npos) return {remedy, {}};
  return {remedy.substr(0, colon + 1), remedy.substr(colon + 2)};
}

std::string finding_text(const Finding& finding, const std::string& message, const Style& style) {
  std::string text = marked_text(">", with_stake(message, finding), Tone::warning, style);
  const auto [words, command] = words_and_command(finding.remedy);
  if (!words.empty()) text += labelled_text("", tr_phrases(words), 4, style.columns);
  if (!command.empty()) text += format_text("    {}\n", style.paint(Tone::accent, command));
  return text;
}

std::string findings_text(const std::vector<Finding>& findings, const Style& style) {
  std::string text;
  for (const Finding& finding : findings) text += finding_text(finding, tr_phrases(finding.message), style);
  return text;
}

}  // namespace gpuscope::app::report
