#include <cmath>

#include "plan/plan_view.hpp"
#include "support/strings.hpp"
#include "view/language.hpp"
#include "view/layout.hpp"

namespace gpuscope::app {
namespace {

constexpr int chart_rows = 4;
constexpr std::size_t chart_margin = 8;

std::string chart_cell(double percent, int row, const Style& style) {
  return style.block(static_cast<int>(std::ceil(percent / 100 * chart_rows * 8)) - row * 8);
}

}  // namespace

std::string draw_occupancy_chart(const std::vector<OccupancyPoint>& points, std::uint64_t block_threads,
                                 const Style& style) {
  const std::size_t width = style.columns >= chart_margin + 2 * points.size() ? 2 : 1;
  const auto is_marked = [&](const OccupancyPoint& point) {
    return block_threads <= point.block_threads && point.block_threads - block_threads < points.front().block_threads;
  };
  std::string text = format_text("  {}\n", style.paint(Tone::faint, tr("Occupancy by threads a block")));
  for (int row = chart_rows - 1; row >= 0; --row) {
    std::string line = format_text("  {:>3}% {}", (row + 1) * 100 / chart_rows, style.glyph("┤", "|"));
    for (const OccupancyPoint& point : points) {
      const std::string cell = repeat(chart_cell(point.percent, row, style), width);
      line += is_marked(point) && !trim(cell).empty() ? style.paint(Tone::accent, cell) : cell;
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }

  std::string axis;
  std::string labels;
  const std::size_t points_a_label = 8 / width;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const bool has_label = (i + 1) % points_a_label == 0;
    const std::string_view rule = style.glyph("─", "-");
    axis += repeat(rule, width - 1);
    axis += is_marked(points[i]) ? style.paint(Tone::accent, style.glyph("▲", "^"))
                                 : std::string(has_label ? style.glyph("┬", "+") : rule);
    if (has_label) labels += pad(std::to_string(points[i].block_threads), 8, Align::right);
  }
  return text + pad(style.glyph("└", "+"), chart_margin, Align::right) + axis + '\n' + repeat(" ", chart_margin) +
         labels + '\n';
}

}  // namespace gpuscope::app
