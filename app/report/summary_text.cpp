#include "report/summary_text.hpp"

#include <algorithm>

#include "report/html_charts.hpp"
#include "support/format.hpp"
#include "view/layout.hpp"
#include "view/values.hpp"

namespace gpuscope::app::report {
namespace {

std::string message_with_stake(const Finding& finding) {
  if (!finding.seconds_at_stake) return finding.message;
  return format_text("{} (up to {} to gain)", finding.message, seconds_text(*finding.seconds_at_stake));
}

}  // namespace

std::string_view missing_text(Reason reason) {
  return reason == Reason::needs_window ? "too short to measure" : reason_text(reason);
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
  if (gpu.throttle_reasons.bits == 0) return "never";
  return seconds_text(*gpu.throttled_seconds) + " (" + throttle_text(gpu.throttle_reasons) + ")";
}

std::string interval_note(const Summary& summary) {
  if (!summary.interval_seconds) return {};
  return format_text("Sampled every {}: shorter spikes of memory or load can be missed.",
                     seconds_text(*summary.interval_seconds));
}

std::string host_prefix(const Summary& summary, const std::string& host) {
  return summary.gpus.front().host != summary.gpus.back().host ? host + ' ' : "";
}

std::string gpu_label(const Summary& summary, const GpuSummary& gpu) {
  return format_text("{}GPU {}", host_prefix(summary, gpu.host), gpu.index);
}

std::string findings_text(const std::vector<Finding>& findings, const Style& style) {
  constexpr std::string_view margin = "    ";
  const std::size_t width = std::max<std::size_t>(style.columns, 40) - margin.size();
  std::string text;
  for (const Finding& finding : findings) {
    text += style.paint(Tone::warning, "  > " + wrap(message_with_stake(finding), width, margin)) + '\n';
    if (!finding.remedy.empty()) text += format_text("{}{}\n", margin, wrap(finding.remedy, width, margin));
  }
  return text;
}

std::string findings_html(const std::vector<Finding>& findings) {
  std::string html;
  for (const Finding& finding : findings) {
    html += format_text("<p class=\"finding\">{}<span>{}</span></p>\n", html_text(message_with_stake(finding)),
                        html_text(finding.remedy));
  }
  return html;
}

}  // namespace gpuscope::app::report
