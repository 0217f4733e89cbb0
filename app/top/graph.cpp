#include <algorithm>
#include <cmath>

#include "support/strings.hpp"
#include "top/panels.hpp"
#include "view/style.hpp"

namespace gpuscope::app::top {
namespace {

constexpr int eighths_a_cell = 8;

/// The value at the top of a graph: the capacity where it is known, otherwise the peak.
double full_scale(const Gpu& gpu, const History::Points& points, Series series) {
  if (series != Series::memory && series != Series::power) return 100;
  const Metric capacity = series == Series::memory ? Metric::memory_total_bytes : Metric::power_limit_watts;
  double scale = number_of(gpu, capacity).value_or(0);
  if (scale > 0) return scale;
  for (const History::Point& point : points) scale = std::fmax(scale, point.at(static_cast<std::size_t>(series)));
  return std::max(scale, 1.0);
}

/// A tinted background shows where the top of a graph is.
Ground ground_of(const Canvas& canvas) { return canvas.height() > 1 ? Ground::plot : Ground::none; }

void draw_column(const Canvas& canvas, int x, double share, Ink ink) {
  const int height = canvas.height();
  // One-line graphs stop short of the top, so that those of neighbouring rows stay apart.
  int eighths = steps_filled(share, height == 1 ? eighths_a_cell - 1 : height * eighths_a_cell);
  if (eighths == 0) canvas.put(x, height - 1, lowest_block, {Ink::frame, false, ground_of(canvas)});
  for (int y = height - 1; eighths > 0; --y, eighths -= eighths_a_cell) {
    const auto shade = static_cast<std::uint8_t>(height < Pen::shades ? y + 1 : y * Pen::shades / height);
    canvas.put(x, y, static_cast<char32_t>(lowest_block + std::min(eighths, eighths_a_cell) - 1),
               {ink, false, ground_of(canvas), shade});
  }
}

}  // namespace

Ink ink_of(Series series) {
  constexpr std::array inks{Ink::busy, Ink::sm_active, Ink::memory, Ink::power, Ink::sm_active};
  return inks.at(static_cast<std::size_t>(series));
}

void draw_graph(const Canvas& canvas, const Gpu& gpu, const History& history, Series series) {
  const History::Points& points = history.of(gpu);
  const double scale = full_scale(gpu, points, series);
  canvas.fill(U' ', {.ground = ground_of(canvas)});
  canvas.row(canvas.height() - 1).fill(U'·', {Ink::frame, false, ground_of(canvas)});
  auto point = points.rbegin();
  for (int x = canvas.width() - 1; x >= 0 && point != points.rend(); --x, ++point) {
    const float value = point->at(static_cast<std::size_t>(series));
    if (!std::isnan(value)) draw_column(canvas, x, value / scale, ink_of(series));
  }
}

Line meter(double share, int width, Ink ink) {
  const int filled = steps_filled(share, width);
  return {{repeat("■", static_cast<std::size_t>(filled)), {ink}},
          {repeat("·", static_cast<std::size_t>(width - filled)), {Ink::frame}}};
}

}  // namespace gpuscope::app::top
