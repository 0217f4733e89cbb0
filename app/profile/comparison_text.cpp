#include <algorithm>
#include <cmath>

#include "profile/views.hpp"
#include "profile/wording.hpp"
#include "summary/summary_text.hpp"
#include "support/format.hpp"
#include "view/language.hpp"
#include "view/layout.hpp"
#include "view/values.hpp"

namespace gpuscope::app {
namespace {

using profiling::Change;

std::string whole_number_text(double number) {
  return count_text(static_cast<std::uint64_t>(std::fmin(number, 0x1p63)));
}
std::string amount_of_bytes_text(double bytes) { return quantity_text(bytes, Unit::bytes); }

using FigureText = std::string (*)(double);

std::string side_text(std::optional<double> figure, FigureText text) { return figure ? text(*figure) : "-"; }

std::string signed_text(double difference, FigureText text) {
  const std::string size = text(std::abs(difference));
  return size == text(0) ? tr_text("same") : (difference < 0 ? "-" : "+") + size;
}

/// "-12%"; or "÷3.4" and "×2.1", since "-97%" hides how much it was.
std::string ratio_text(const Change& change, const Style& style) {
  const std::optional<double> percent = change.percent();
  if (!percent || std::abs(*percent) < 0.05) return {};
  const double ratio = *change.after / *change.before;
  const auto times = [](double factor) { return format_text("{:.{}f}", factor, factor < 9.95 ? 1 : 0); };
  if (ratio >= 2) return std::string(style.glyph("×", "x")) + times(ratio);
  if (ratio <= 0.5 && ratio > 0) return std::string(style.glyph("÷", "/")) + times(1 / ratio);
  return signed_text(*percent, percent_text);
}

/// Two runs of one program differ by a few percent.
Tone tone_of_change(const Change& change) {
  const double before = change.before.value_or(0), after = change.after.value_or(0);
  if (std::abs(after - before) <= 0.05 * before) return Tone::plain;
  return after < before ? Tone::good : Tone::bad;
}

std::vector<std::string> change_cells(std::string label, const Change& change, FigureText text, Tone tone,
                                      const Style& style) {
  const std::optional<double> difference = change.difference();
  return {std::move(label), side_text(change.before, text), side_text(change.after, text),
          style.paint(tone, difference ? signed_text(*difference, text) : ""),
          style.paint(tone, ratio_text(change, style))};
}

std::vector<std::string> faint_cells(std::vector<std::string> cells, const Style& style) {
  for (std::string& cell : cells) cell = style.paint(Tone::faint, cell);
  return cells;
}

std::string gpu_changes(const profiling::GpuChange& gpu, const Style& style) {
  const int index = gpu.index_after.value_or(gpu.index_before.value_or(0));
  std::string text =
      style.paint(Tone::heading, format_text("GPU {}  {}", index, gpu.index_after ? gpu.name_after : gpu.name_before));
  if (gpu.index_before && gpu.index_before != index)
    text += style.paint(Tone::faint, "  " + tr_format("against GPU {}", *gpu.index_before));

  Table table({Align::left, Align::right, Align::right, Align::right, Align::right});
  table.add_row(faint_cells(
      {"", pad(tr("Old"), 9, Align::right), pad(tr("New"), 9, Align::right), tr_text("Change"), ""}, style));
  std::vector<std::pair<std::string, Change>> parts{{tr_text("Span"), gpu.span_seconds},
                                                    {tr_text("Kernels"), gpu.kernel_seconds},
                                                    {tr_text("Copies"), gpu.copy_seconds},
                                                    {tr_text("Idle"), gpu.idle_seconds}};
  const auto warmed_up = [&](std::optional<double> Change::* side) {
    return is_notable_warm_up((gpu.warm_up_seconds.*side).value_or(0), (gpu.span_seconds.*side).value_or(0));
  };
  if (warmed_up(&Change::before) || warmed_up(&Change::after))
    parts.insert(parts.end(),
                 {{tr_text("Steady span"), gpu.steady_seconds}, {tr_text("Steady idle"), gpu.steady_idle_seconds}});
  for (const auto& [label, change] : parts) {
    const bool matters = std::abs(change.difference().value_or(0)) >= 0.01 * gpu.span_seconds.before.value_or(0);
    table.add_row(
        change_cells(label, change, fine_seconds_text, matters ? tone_of_change(change) : Tone::plain, style));
  }
  table.add_row(change_cells(tr_text("Launches"), gpu.launches, whole_number_text, Tone::plain, style));
  const Change& peak = gpu.peak_allocated_bytes;
  std::vector<std::string> memory =
      change_cells(tr_text("Peak memory"), peak, amount_of_bytes_text, Tone::plain, style);
  if (gpu.peak_was_lower_bound && peak.before) memory[1].insert(0, style.at_least());
  if (gpu.peak_is_lower_bound && peak.after) memory[2].insert(0, style.at_least());
  if (gpu.peak_was_lower_bound || gpu.peak_is_lower_bound) memory[3] = memory[4] = "";
  table.add_row(std::move(memory));
  return text + '\n' + table.render("  ");
}

Table kernel_changes(const std::vector<profiling::KernelChange>& kernels, std::size_t top, std::size_t name_width,
                     const Style& style) {
  Table table({Align::left, Align::right, Align::right, Align::right, Align::right, Align::right});
  table.add_row(faint_cells(
      {style.fit(tr("Kernel"), name_width), tr_text("Old"), tr_text("New"), tr_text("Change"), "", tr_text("Count")},
      style));
  std::vector<std::string> names(std::min(top, kernels.size()));
  for (std::size_t rank = 0; rank < names.size(); ++rank) names[rank] = kernels[rank].short_name;
  names = fit_kernel_names(names, name_width, style);
  Change rest{0, 0};
  for (std::size_t rank = 0; rank < kernels.size(); ++rank) {
    const profiling::KernelChange& kernel = kernels[rank];
    const Change& time = kernel.total_seconds;
    if (rank >= top) {
      rest = {*rest.before + time.before.value_or(0), *rest.after + time.after.value_or(0)};
      continue;
    }
    const Tone tone = tone_of_change(time);
    std::vector<std::string> cells = change_cells(names[rank], time, fine_seconds_text, tone, style);
    if (kernel.status() != "both") {
      cells[3] = style.paint(tone, signed_text(kernel.added_seconds(), fine_seconds_text));
      cells[4] = style.paint(tone, kernel.status() == "new" ? tr("new") : tr("gone"));
    }
    const Change& launches = kernel.launches;
    cells.push_back(whole_number_text(launches.after.value_or(launches.before.value_or(0))));
    if (launches.difference().value_or(0) != 0)
      cells.back().insert(0, whole_number_text(*launches.before) + std::string(style.glyph("→", "->")));
    table.add_row(std::move(cells));
  }
  if (kernels.size() > top) {
    std::vector<std::string> cells =
        change_cells(style.fit(tr_counted(kernels.size() - top, "more kernel"), name_width), rest, fine_seconds_text,
                     Tone::plain, style);
    cells.emplace_back();
    table.add_row(faint_cells(std::move(cells), style));
  }
  return table;
}

std::string finding_changes(const profiling::Comparison& comparison, const Style& style) {
  std::string cured, open;
  for (const profiling::GpuChange& gpu : comparison.gpus) {
    const int index = gpu.index_after.value_or(gpu.index_before.value_or(0));

    for (const profiling::FindingChange& change : gpu.findings) {
      std::string status(change.status == "new"       ? tr("New")
                         : change.status == "remains" ? tr("Remains")
                         : change.status == "cured"   ? tr("Cured")
                                                      : tr("In one profile only"));
      if (comparison.gpus.size() > 1) status = tr_format("{} on GPU {}", status, index);
      const std::string message = tr_format("{}: {}", status, tr_phrases(change.finding.message));
      if (change.status == "cured") {
        cured += marked_text(style.glyph("✓", "+"), message, Tone::good, style);
      } else {
        open += report::finding_text(change.finding, message, style);
      }
    }
  }
  return cured + open;
}

}  // namespace

std::string comparison_text(const profiling::Comparison& comparison, const Style& style,
                            std::optional<std::size_t> top) {
  const Change& wall = comparison.wall_seconds;
  std::string before =
      tr_format("Wall time {}, and was {}", style.paint(Tone::heading, side_text(wall.after, seconds_text)),
                side_text(wall.before, seconds_text)) +
      '\n';
  for (const profiling::GpuChange& gpu : comparison.gpus) before += '\n' + gpu_changes(gpu, style);

  std::string after = finding_changes(comparison, style);
  if (!after.empty()) after.insert(0, "\n");
  if (!comparison.notes.empty()) after += '\n';
  for (const std::string& note : comparison.notes) after += wrap(tr_phrases(note), style.columns) + '\n';
  if (comparison.kernels.empty()) return before + after;

  const std::size_t more_gpus = std::max<std::size_t>(comparison.gpus.size(), 1) - 1;
  return fitted_to_screen(top, style.rows + 12 * more_gpus, [&](std::size_t shown) {
    const std::size_t figures = 2 + kernel_changes(comparison.kernels, shown, 0, style).width();
    const std::size_t name_width = std::max(style.columns, figures + 12) - figures;
    return before + '\n' + kernel_changes(comparison.kernels, shown, name_width, style).render("  ") + after;
  });
}

}  // namespace gpuscope::app
