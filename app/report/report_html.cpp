#include <algorithm>
#include <gpuscope/version.hpp>

#include "report/report.hpp"
#include "summary/html_charts.hpp"
#include "summary/summary_html.hpp"
#include "summary/summary_text.hpp"
#include "support/format.hpp"
#include "view/values.hpp"

namespace gpuscope::app::report {
namespace {

std::string processes_html(const Report& report, const std::string& gpu_key, const TimeAxis& axis) {
  constexpr std::size_t most_lanes = 40;
  std::vector<const ProcessSpan*> spans;
  for (const ProcessSpan& span : report.processes) {
    if (span.gpu_key == gpu_key) spans.push_back(&span);
  }
  if (spans.empty()) return {};
  const bool some_left_out = spans.size() > most_lanes || report.process_count > report.processes.size();
  spans.resize(std::min(spans.size(), most_lanes));
  std::sort(spans.begin(), spans.end(), [](const ProcessSpan* left, const ProcessSpan* right) {
    return std::pair(left->first, left->pid) < std::pair(right->first, right->pid);
  });
  std::string html = format_text("<h3>Processes <small>{}</small></h3>\n", some_left_out ? "the largest only" : "");
  for (const ProcessSpan* span : spans) html += process_lane_html(*span, axis);
  return html;
}

std::string gpu_section_html(const Report& report, const GpuSummary& gpu, std::size_t number, const TimeAxis& axis) {
  const auto& [key, track] = report.history.find(gpu);
  std::string html = format_text("<section id=\"gpu{}\">", number) + gpu_heading_html(report.summary, gpu) +
                     gpu_figures_html(gpu) + "<div class=\"charts\">\n";
  html +=
      chart_html({{{Series::busy, "Busy", "busy"}, {Series::sm_active, "SM active", "sm"}}, Unit::percent, 100, true},
                 track, axis);
  html += time_labels_html(axis);
  html += chart_html(
      {{{Series::occupancy, "Occupancy", "sm"}, {Series::tensor, "Tensor", "power"}, {Series::dram, "DRAM", "memory"}},
       Unit::percent,
       100},
      track, axis);
  html += chart_html({{{Series::memory, "Memory", "memory"}}, Unit::bytes}, track, axis);
  html += chart_html({{{Series::power, "Power", "power"}}, Unit::watts}, track, axis);
  html += chart_html({{{Series::temperature, "Temperature", "heat"}}, Unit::celsius, 100}, track, axis);
  return html + throttle_lane_html(track, axis) + processes_html(report, key, axis) + time_labels_html(axis) +
         "</div></section>\n";
}

std::string gpu_table_html(const Summary& summary) {
  std::string html =
      "<section class=\"all\"><table><tr><th>GPU<th>Mean busy<th>Mean SM active<th>Peak "
      "memory<th>Energy<th>Throttled\n";
  for (std::size_t number = 0; number < summary.gpus.size(); ++number) {
    const GpuSummary& gpu = summary.gpus[number];
    html += format_text("<tr><td><a href=\"#gpu{}\">{}</a> {}<td>{}<td>{}<td>{}<td>{}<td>{}\n", number,
                        html_text(gpu_label(summary, gpu)), html_text(short_gpu_name(gpu.name)),
                        figure_text(gpu.mean_busy_percent, Unit::percent),
                        figure_text(gpu.mean_sm_active_percent, Unit::percent), figure_text(gpu.peak_memory_bytes),
                        energy_text(gpu), throttled_text(gpu));
  }
  return html + "</table></section>\n";
}

}  // namespace

std::string report_html(const Report& report) {
  std::string html = page_start_html(report.title, "report");
  for (const std::string& line : overview_lines(report)) html += "<p>" + html_text(line) + "</p>\n";
  html += "</header>\n";
  const Summary& summary = report.summary;
  if (summary.gpus.size() > 1) html += gpu_table_html(summary);
  const TimeAxis axis(report.history);
  for (std::size_t number = 0; number < summary.gpus.size(); ++number)
    html += gpu_section_html(report, summary.gpus[number], number, axis);
  return html +
         format_text(
             "<footer><p><b>Busy</b> is the share of time in which any work ran; <b>SM active</b> is how much of the "
             "chip had work. <b>Occupancy</b> is how full the SMs were of warps, <b>Tensor</b> how much the tensor "
             "cores worked, and <b>DRAM</b> the share of the memory's bandwidth. "
             "A GPU is <b>in use</b> from its first work to its last. "
             "Lines are means, and the shade around them reaches from the lowest sample to the highest. "
             "Hatching marks time without samples. Times are UTC. {}</p><p>gpuscope {}</p></footer></body></html>\n",
             html_text(closing_notes(summary)), version());
}

}  // namespace gpuscope::app::report
