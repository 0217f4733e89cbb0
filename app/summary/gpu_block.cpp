#include <algorithm>

#include "summary/summary_text.hpp"
#include "view/language.hpp"
#include "view/layout.hpp"
#include "view/values.hpp"

namespace gpuscope::app::report {
namespace {

/// The peak in each of `width` columns, with `full` at the top. Where there is no reading it is blank.
std::string peak_strip(const Track& track, Series series, const TimeAxis& axis, double full, std::size_t width,
                       const Style& style) {
  const auto column_at = [&](double time) {
    return std::min(width - 1, static_cast<std::size_t>(axis.position(time) * static_cast<double>(width)));
  };
  std::vector<Spread> columns(width);
  const Bucket* before = nullptr;
  for (const auto& [place, bucket] : track.buckets) {
    const std::size_t first = column_at(bucket.first);
    const std::size_t from = before != nullptr && bucket.joined ? std::min(first, column_at(before->last) + 1) : first;
    for (std::size_t column = from; column <= column_at(bucket.last); ++column) columns[column].merge(bucket[series]);
    before = &bucket;
  }
  std::string strip;
  for (const Spread& column : columns) strip += column.known() ? style.level(column.high / full) : " ";
  return strip;
}

/// Rows of a label, a mean, perhaps the mean while in use, a peak and a chart; or of a label and free text.
class FigureTable {
 public:
  FigureTable(const Track& track, const TimeAxis& axis, const Style& style, bool with_in_use)
      : table_(with_in_use ? std::vector{Align::left, Align::right, Align::right, Align::right, Align::left}
                           : std::vector{Align::left, Align::right, Align::right, Align::left}),
        track_(&track),
        axis_(&axis),
        style_(&style),
        with_in_use_(with_in_use) {
    const auto heading = [&](std::string_view word, std::size_t width) {
      return style.paint(Tone::faint, pad(word, width, Align::right));
    };
    add_figures({"", heading(tr("mean"), 7), heading(tr("in use"), 6), heading(tr("peak"), 8), ""});
  }

  void add_text(std::string label, std::string text) { table_.add_row({std::move(label), std::move(text)}); }

  template <class T>
  void add_chart(std::string label, std::string mean, const Reading<T>& peak, Unit unit, Series series, double full,
                 std::string in_use = {}) {
    if (!peak.requested()) return;
    if (!peak) return add_text(std::move(label), style_->paint(Tone::faint, missing_text(peak.reason())));
    const std::size_t figures_width = with_in_use_ ? 44 : 36;
    const std::size_t width =
        std::clamp<std::size_t>(style_->columns, figures_width + 10, figures_width + 84) - figures_width;
    add_figures({std::move(label), std::move(mean), std::move(in_use), quantity_text(static_cast<double>(*peak), unit),
                 style_->paint(Tone::accent, peak_strip(*track_, series, *axis_, full, width, *style_))});
  }

  void add_share(const ShareFigure& share) {
    add_chart(std::string(share.label), figure_text(share.mean, Unit::percent), share.peak, Unit::percent, share.series,
              100, percent_cell(share.in_use));
  }

  std::string render() const { return table_.render("  "); }

 private:
  void add_figures(std::vector<std::string> cells) {
    if (!with_in_use_) cells.erase(cells.begin() + 2);
    table_.add_row(std::move(cells));
  }

  Table table_;
  const Track* track_;
  const TimeAxis* axis_;
  const Style* style_;
  bool with_in_use_;
};

std::string own_memory_text(const GpuSummary& gpu) {
  const Reading<std::uint64_t>& own = gpu.own_peak_memory_bytes;
  // A note under the table explains foreign pids.
  if (!own)
    return own.reason() == Reason::foreign_pid ? tr_text("unknown") : tr_format("unknown: {}", figure_text(own));
  std::string text = *own == 0 ? tr_text("none seen") : tr_format("{} at its peak", figure_text(own));
  if (gpu.start_memory_bytes)
    text += tr_format("; the device had {} in use before", figure_text(gpu.start_memory_bytes));
  return text;
}

bool has_no_reading(const GpuSummary& gpu) {
  return !gpu.peak_busy_percent && !gpu.peak_sm_active_percent && !gpu.peak_memory_bytes && !gpu.peak_power_watts &&
         !gpu.peak_temperature_celsius && !gpu.energy_joules && !gpu.throttled_seconds;
}

}  // namespace

std::string gpu_figures(const Summary& summary, const GpuSummary& gpu, const Track& track, const TimeAxis& axis,
                        const Style& style) {
  std::string text = style.paint(Tone::heading, gpu_label(summary, gpu) + "  " + gpu.name);
  if (gpu.memory_total_bytes) text += style.paint(Tone::faint, "  " + bytes_text(*gpu.memory_total_bytes));
  if (gpu.state != State::ok) {
    text += "  " + style.paint(Tone::bad, tr_format("{} at the end", state_text(gpu.state)));
    if (has_no_reading(gpu)) return text + tr_text(", and nothing was read from it") + '\n';
  }

  FigureTable table(track, axis, style, was_partly_in_use(gpu));
  const auto all_memory = static_cast<double>(gpu.memory_total_bytes.value_or(gpu.peak_memory_bytes.value_or(1)));
  for (const ShareFigure& share : share_figures(gpu)) table.add_share(share);
  table.add_chart(tr_text("Power"), figure_text(gpu.mean_power_watts, Unit::watts), gpu.peak_power_watts, Unit::watts,
                  Series::power, gpu.peak_power_watts.value_or(1));
  table.add_chart(tr_text("Temperature"), "", gpu.peak_temperature_celsius, Unit::celsius, Series::temperature, 100);
  table.add_chart(tr_text("Memory"), "", gpu.peak_memory_bytes, Unit::bytes, Series::memory, all_memory);
  if (was_partly_in_use(gpu))
    table.add_text(tr_text("In use"), tr_format("{}, from its first work to its last", in_use_text(gpu)));
  if (gpu.own_peak_memory_bytes.requested()) table.add_text(tr_text("Own memory"), own_memory_text(gpu));
  if (gpu.energy_joules.requested()) {
    table.add_text(tr_text("Energy"),
                   energy_text(gpu) + (gpu.energy_is_estimate ? tr_text(", estimated from power readings") : ""));
  }
  if (gpu.throttled_seconds.requested()) table.add_text(tr_text("Throttled"), throttled_text(gpu));
  return text + '\n' + table.render();
}

}  // namespace gpuscope::app::report
