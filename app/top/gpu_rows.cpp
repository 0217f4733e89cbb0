#include <algorithm>

#include "support/format.hpp"
#include "top/panels.hpp"
#include "view/values.hpp"

namespace gpuscope::app::top {
namespace {

constexpr int index_width = 4;
constexpr int temperature_width = 5;

/// Where each part of a row lies.
struct RowColumns {
  struct Gauge {
    Series series;
    int x;
    int value_width;
  };

  int name_width = 0;
  int graph_width = 0;
  std::vector<Gauge> gauges;

  RowColumns(const std::vector<Gpu>& gpus, int width) {
    int fixed = index_width + temperature_width;
    for (const Series series : series_shown(gpus.data(), gpus.data() + gpus.size())) {
      const int value_width = series == Series::memory ? 8 : (series == Series::power ? 6 : 4);
      gauges.push_back({series, 0, value_width + (gpus.front().lower_bounds.contains(metric_of(series)) ? 1 : 0)});
      fixed += gauges.back().value_width + 2;
    }
    for (const Gpu& gpu : gpus) name_width = std::max(name_width, width_of(short_gpu_name(gpu.name)));
    name_width = std::clamp((width - fixed) * 3 / 8, 0, name_width);
    graph_width = std::max(0, (width - fixed - name_width) / 4);
    name_width = std::max(0, width - fixed - 4 * graph_width);
    int x = index_width + name_width + temperature_width + 1;
    for (Gauge& gauge : gauges) {
      gauge.x = x;
      x += gauge.value_width + graph_width + 2;
    }
  }
};

void draw_gpu_row(const Canvas& row, const Gpu& gpu, const History& history, const RowColumns& columns) {
  const Line alerts = alerts_of(gpu);
  row.write(0, 0, format_text("{:2}", gpu.index), {Ink::accent, true});
  if (!alerts.empty() && gpu.state != State::asleep) row.put(2, 0, U'!', alerts.front().pen);
  row.part(index_width, 0, columns.name_width, 1).write(0, 0, short_gpu_name(gpu.name));
  if (gpu.state != State::ok) {
    row.write(columns.gauges.front().x, 0, alerts);
    return;
  }
  row.part(index_width + columns.name_width, 0, temperature_width, 1).write_right(0, {temperature_span(gpu)});
  for (const RowColumns::Gauge& gauge : columns.gauges) {
    row.part(gauge.x, 0, gauge.value_width, 1).write_right(0, {series_value(gpu, gauge.series)});
    draw_graph(row.part(gauge.x + gauge.value_width + 1, 0, columns.graph_width, 1), gpu, history, gauge.series);
  }
}

}  // namespace

void draw_gpu_rows(const Canvas& canvas, const Model& model) {
  const std::vector<Gpu>& gpus = model.gpus();
  const Canvas inside = canvas.frame();
  const RowColumns columns(gpus, inside.width());
  canvas.caption(0, {{counted(gpus.size(), "GPU"), {Ink::accent, true}}});
  for (const RowColumns::Gauge& gauge : columns.gauges) {
    const std::string label = format_text(" {} ", series_label(gauge.series));
    canvas.part(gauge.x + 1, 0, gauge.value_width + columns.graph_width + 2, 1)
        .write(0, 0, label, {ink_of(gauge.series)});
  }

  Line notes;
  if (const auto hidden = std::ssize(gpus) - inside.height(); hidden > 0) {
    notes.push_back({format_text("{} more: ←→ shows each", hidden), {Ink::faint}});
  }
  int y = 0;
  for (const Gpu& gpu : gpus) {
    const bool shown = y < inside.height();
    if (shown) draw_gpu_row(inside.row(y++), gpu, model.history, columns);
    const Line alerts = alerts_of(gpu);
    if (alerts.empty() || (shown && gpu.state != State::ok)) continue;
    notes.push_back({format_text("{}GPU {} ", notes.empty() ? "" : "  ", gpu.index)});
    notes += alerts;
  }
  canvas.caption(canvas.height() - 1, notes);
}

}  // namespace gpuscope::app::top
