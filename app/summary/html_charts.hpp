#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/process_timeline.hpp"
#include "summary/time_axis.hpp"

// Shapes are SVG that stretches with the page. Labels are HTML around it, so that they do not stretch.
namespace gpuscope::app::report {

struct ChartLine {
  Series series;
  std::string_view label;
  std::string_view css_class;
};

struct TimeChart {
  std::vector<ChartLine> lines;
  Unit unit = Unit::none;
  double least_top = 0;  ///< The scale reaches at least this far.
  bool tall = false;
};

/// Safe as text, and inside a quoted attribute.
std::string html_text(std::string_view text);
/// Up to the title in the open <header>. The page has report.css and `more_css`, loads nothing and runs no script.
std::string page_start_html(std::string_view title, std::string_view command, std::string_view more_css = {});
/// One figure of a <dl>. `label` and `value` are HTML.
std::string figure_tile_html(std::string_view label, std::string_view value, std::string_view detail);
/// The next round number whose half is round too, in binary units for bytes.
double round_top(double value, Unit unit);
/// Empty where none of its series has a reading.
std::string chart_html(const TimeChart& chart, const Track& track, const TimeAxis& axis);
/// Empty where the GPU was never throttled.
std::string throttle_lane_html(const Track& track, const TimeAxis& axis);
std::string process_lane_html(const recording::ProcessSpan& span, const TimeAxis& axis);
std::string time_labels_html(const TimeAxis& axis);

}  // namespace gpuscope::app::report
