#include "summary/html_charts.hpp"

#include <algorithm>
#include <cmath>

#include "embedded/report_css.hpp"
#include "summary/summary_text.hpp"
#include "support/format.hpp"
#include "support/timestamps.hpp"
#include "support/unicode.hpp"
#include "view/values.hpp"
#include "view/width.hpp"

namespace gpuscope::app::report {
namespace {

constexpr double plot_width = 1000;
constexpr double plot_height = 100;

using Stretch = std::vector<const Bucket*>;

/// Runs of buckets that a line may join.
std::vector<Stretch> unbroken_stretches(const Track& track, Series series) {
  std::vector<Stretch> stretches;
  bool broken = true;
  for (const auto& [place, bucket] : track.buckets) {
    const bool known = bucket[series].known();
    if (known && (broken || !bucket.joined)) stretches.emplace_back();
    if (known) stretches.back().push_back(&bucket);
    broken = !known;
  }
  return stretches;
}

std::string line_svg(const ChartLine& line, const Track& track, const TimeAxis& axis, double top) {
  const auto point = [&](const Bucket* bucket, double Spread::* value) {
    const double share = std::fmin(std::fmax((*bucket)[line.series].*value / top, 0), 1);
    return format_text("{:.1f},{:.1f} ", plot_width * axis.position((bucket->first + bucket->last) / 2),
                       plot_height * (1 - share));
  };
  std::string range;
  std::string mean;
  std::string dots;
  for (const Stretch& stretch : unbroken_stretches(track, line.series)) {
    std::string& path = stretch.size() == 1 ? dots : mean;
    path += 'M';
    for (const Bucket* bucket : stretch) path += point(bucket, &Spread::mean);
    if (stretch.size() == 1) path += "h.01";
    if (std::none_of(stretch.begin(), stretch.end(),
                     [&](const Bucket* bucket) { return (*bucket)[line.series].low < (*bucket)[line.series].high; }))
      continue;
    range += 'M';
    for (const Bucket* bucket : stretch) range += point(bucket, &Spread::high);
    for (std::size_t back = stretch.size(); back-- > 0;) range += point(stretch[back], &Spread::low);
    range += 'Z';
  }
  return format_text(
      R"(<g class="{}"><path class="range" d="{}"/><path class="mean" d="{}"/><path class="dots" d="{}"/></g>)",
      line.css_class, range, mean, dots);
}

std::string extent_css(const TimeAxis& axis, double from, double to) {
  return format_text("left:{:.2f}%;width:{:.2f}%", 100 * axis.position(from),
                     100 * (axis.position(to) - axis.position(from)));
}

std::string gaps_html(const TimeAxis& axis, bool labelled) {
  std::string html;
  for (const TimeAxis::Gap& gap : axis.gaps()) {
    const double width = axis.position(gap.to) - axis.position(gap.from);
    // With samples taken one at a time everything is a gap, and the dots say so better.
    if (width < 0.002 || (axis.gaps().size() > 30 && width < 0.03)) continue;
    const std::string length = seconds_text(gap.seconds());
    html += format_text(R"(<div class="gap" style="{}" title="No samples for {}">{}</div>)",
                        extent_css(axis, gap.from, gap.to), length,
                        labelled && width > 0.04 ? "<span>" + length + " gap</span>" : "");
  }
  return html;
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string html;
  for (const char character : plain_text(text)) {
    switch (character) {
      case '&': html += "&amp;"; break;
      case '<': html += "&lt;"; break;
      case '>': html += "&gt;"; break;
      case '"': html += "&quot;"; break;
      case '\'': html += "&#39;"; break;
      default: html += character;
    }
  }
  return html;
}

std::string page_start_html(std::string_view title, std::string_view command, std::string_view more_css) {
  return format_text(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0} - gpuscope {1}</title><style>
{2}{3}</style></head><body><header><h1>{0}</h1>
)",
                     html_text(title), command, embedded::report_css(), more_css);
}

std::string figure_tile_html(std::string_view label, std::string_view value, std::string_view detail) {
  return format_text("<div><dt>{}</dt><dd>{}<small>{}</small></dd></div>", label, value, html_text(detail));
}

double round_top(double value, Unit unit) {
  if (!(value > 0) || value > 1e30) return value > 0 ? 1e30 : 1;
  const double binary = unit == Unit::bytes ? std::pow(1024.0, std::floor(std::log2(value) / 10)) : 1;
  const double decade = binary * std::pow(10.0, std::floor(std::log10(value / binary)));
  for (const double step : {1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0}) {
    if (step * decade >= value) return step * decade;
  }
  return 10 * decade;
}

std::string chart_html(const TimeChart& chart, const Track& track, const TimeAxis& axis) {
  std::vector<ChartLine> lines;
  double highest = chart.least_top;
  std::string legend;
  for (const ChartLine& line : chart.lines) {
    Spread whole;
    for (const auto& [place, bucket] : track.buckets) whole.merge(bucket[line.series]);
    if (!whole.known()) continue;
    lines.push_back(line);
    highest = std::max(highest, whole.high);
    legend += format_text(R"(<span class="key {}">{} <small>peak {}</small></span>)", line.css_class, line.label,
                          quantity_text(whole.high, chart.unit));
  }
  if (lines.empty()) return {};

  const double top = round_top(highest, chart.unit);
  std::string shapes;
  for (const ChartLine& line : lines) shapes += line_svg(line, track, axis, top);
  std::string grid = "M0,0H1000M0,50H1000M0,100H1000";
  for (const TimeAxis::Tick& tick : axis.ticks()) grid += format_text("M{:.1f},0V100", plot_width * tick.position);
  return format_text(
      R"(<figure class="{}"><figcaption>{}</figcaption><div class="scale"><span>{}</span><span>{}</span><span>0</span></div>)"
      R"(<div class="plot">{}<svg viewBox="0 0 1000 100" preserveAspectRatio="none" role="img" aria-label="{} over time">)"
      R"(<path class="grid" d="{}"/>{}</svg></div></figure>)"
      "\n",
      chart.tall ? "tall" : "short", legend, quantity_text(top, chart.unit), quantity_text(top / 2, chart.unit),
      gaps_html(axis, chart.tall), lines.front().label, grid, shapes);
}

std::string throttle_lane_html(const Track& track, const TimeAxis& axis) {
  std::vector<std::pair<double, double>> spells;
  bool throttled = false;
  for (const auto& [place, bucket] : track.buckets) {
    const bool goes_on = throttled && bucket.joined;
    throttled = bucket[Series::throttled].high > 0;
    if (throttled && !goes_on) spells.emplace_back(bucket.first, bucket.last);
    if (throttled) spells.back().second = bucket.last;
  }
  if (spells.empty()) return {};
  std::string html = R"(<div class="lane throttled">)" + gaps_html(axis, false);
  for (const auto& [from, to] : spells) html += format_text(R"(<i style="{}"></i>)", extent_css(axis, from, to));
  return R"(<h3>Throttled</h3>)" + html + "</div>\n";
}

std::string process_lane_html(const recording::ProcessSpan& span, const TimeAxis& axis) {
  const std::string name = span.name.value_or("unnamed");
  const std::string facts = format_text("pid {}{}, peak {}, {}", span.pid, span.user ? ", " + *span.user : "",
                                        span.peak_memory_bytes ? bytes_text(*span.peak_memory_bytes) : "unknown",
                                        seconds_text(span.last - span.first));
  const std::string detail = format_text("{} ({}): {} to {} UTC", span.command.value_or(name), facts,
                                         utc_text(span.first), utc_text(span.last));
  // The label starts with its bar, or ends with it where there would be no room.
  const double start = axis.position(span.first);
  const std::string place = start < 0.55 ? format_text("left:{:.2f}%", 100 * start)
                                         : format_text("right:{:.2f}%", 100 * (1 - axis.position(span.last)));
  return format_text(R"(<div class="lane process" title="{}"><i style="{}"></i><p style="{}"><b>{}</b> {}</p></div>)"
                     "\n",
                     html_text(detail), extent_css(axis, span.first, span.last), place, html_text(shorten(name, 48)),
                     html_text(facts));
}

std::string time_labels_html(const TimeAxis& axis) {
  std::string html = R"(<div class="times">)";
  for (const TimeAxis::Tick& tick : axis.ticks())
    html += format_text(R"(<span style="left:{:.2f}%">{}</span>)", 100 * tick.position, tick.label);
  return html + "</div>\n";
}

}  // namespace gpuscope::app::report
