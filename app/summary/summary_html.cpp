#include "summary/summary_html.hpp"

#include "summary/html_charts.hpp"
#include "summary/summary_text.hpp"
#include "support/format.hpp"
#include "view/values.hpp"

namespace gpuscope::app::report {
namespace {

template <class T>
std::string tile_html(std::string_view label, const Reading<T>& reading, const std::string& value,
                      const std::string& detail) {
  if (!reading.requested()) return {};
  return reading ? figure_tile_html(label, value, detail)
                 : figure_tile_html(label, "&ndash;", missing_text(reading.reason()));
}

std::string findings_html(const std::vector<Finding>& findings) {
  std::string html;
  for (const Finding& finding : findings) {
    const auto [words, command] = words_and_command(finding.remedy);
    // One that is about a kernel may start with its name, which must not get a capital.
    html += format_text("<p class=\"finding{}\">{}<span>{}</span>{}</p>\n", finding.kernel.empty() ? "" : " named",
                        html_text(with_stake(finding.message, finding)), html_text(words),
                        command.empty() ? "" : "<code>" + html_text(command) + "</code>");
  }
  return html;
}

}  // namespace

std::string gpu_heading_html(const Summary& summary, const GpuSummary& gpu) {
  std::string html =
      format_text("<h2>{} <span>{}</span></h2><p class=\"id\">{} {}</p>\n", html_text(gpu_label(summary, gpu)),
                  html_text(gpu.name), html_text(gpu.host), html_text(gpu.id));
  if (gpu.state != State::ok) html += format_text("<p class=\"finding\">{} at the end</p>\n", state_text(gpu.state));
  return html + findings_html(gpu.findings);
}

std::string gpu_figures_html(const GpuSummary& gpu) {
  std::string html = "<dl>";
  if (was_partly_in_use(gpu)) {
    html += tile_html("In use", gpu.in_use_seconds, seconds_text(*gpu.in_use_seconds),
                      "of " + seconds_text(gpu.covered_seconds));
  }
  for (const ShareFigure& share : share_figures(gpu)) {
    const std::string in_use = was_partly_in_use(gpu) ? percent_cell(share.in_use) + " in use, " : "";
    html += tile_html(format_text("{}, mean", share.label), share.mean, figure_text(share.mean, Unit::percent),
                      in_use + "peak " + figure_text(share.peak, Unit::percent));
  }
  const bool throttled = gpu.throttle_reasons.bits != 0;
  return html +
         tile_html("Peak memory", gpu.peak_memory_bytes, figure_text(gpu.peak_memory_bytes),
                   gpu.memory_total_bytes ? "of " + figure_text(gpu.memory_total_bytes) : "") +
         tile_html("Power, mean", gpu.mean_power_watts, figure_text(gpu.mean_power_watts, Unit::watts),
                   "peak " + figure_text(gpu.peak_power_watts, Unit::watts)) +
         tile_html("Energy", gpu.energy_joules, energy_text(gpu),
                   gpu.energy_is_estimate ? "estimated from power" : "from the counter") +
         tile_html("Throttled", gpu.throttled_seconds,
                   throttled ? seconds_text(gpu.throttled_seconds.value_or(0)) : "never",
                   throttled ? throttle_text(gpu.throttle_reasons) : "") +
         "</dl>\n";
}

}  // namespace gpuscope::app::report
