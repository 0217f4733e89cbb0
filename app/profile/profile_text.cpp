#include <algorithm>
#include <cmath>

#include "profile/views.hpp"
#include "profile/wording.hpp"
#include "summary/findings.hpp"
#include "summary/summary_text.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "view/language.hpp"
#include "view/layout.hpp"
#include "view/values.hpp"
#include "view/width.hpp"

namespace gpuscope::app {
namespace {

std::size_t usable_columns(const Style& style) { return std::clamp<std::size_t>(style.columns, 60, 160); }

/// How much of each column's time `part` took. Blank is none at all.
std::string span_strip(const std::vector<SpanSlice>& slices, double SpanSlice::* part, std::size_t width,
                       const Style& style) {
  std::string strip;
  for (std::size_t column = 0; column < width; ++column) {
    const double from = static_cast<double>(column) / static_cast<double>(width);
    const double to = static_cast<double>(column + 1) / static_cast<double>(width);
    double share = 0;
    for (const SpanSlice& slice : slices)
      share += slice.*part * std::max(std::min(to, slice.to) - std::max(from, slice.from), 0.0) / (to - from);
    strip += style.block(steps_filled(share, 8));
  }
  return strip.substr(0, strip.find_last_not_of(' ') + 1);
}

/// As many of `parts` as fit, from the first on.
std::string joined_to_fit(const std::vector<std::string>& parts, std::string_view separator, std::size_t width) {
  std::string text;
  for (const std::string& part : parts) {
    const std::string longer = text.empty() ? part : format_text("{}{}{}", text, separator, part);
    if (display_width(longer) > width && !text.empty()) break;
    text = longer;
  }
  return text;
}

/// As wrap(), but a quoted command stays on one line, so that it can be pasted. `text` has no tabs.
std::string wrap_around_quotes(std::string text, std::size_t width) {
  for (std::size_t open = text.find(" '"); open != std::string::npos; open = text.find(" '", open + 1)) {
    const std::size_t close = text.find('\'', open + 2);
    if (close == std::string::npos) break;
    std::replace(&text[open + 1], &text[close], ' ', '\t');
    open = close;
  }
  text = wrap(text, width);
  std::replace(text.begin(), text.end(), '\t', ' ');
  return text;
}

std::vector<std::string> idle_remarks(const GpuProfile& gpu) {
  std::vector<std::string> remarks;
  // It explains why much idle time can come with no finding.
  if (gpu.one_off_idle_seconds >= 0.1 * gpu.span_seconds && gpu.one_off_idle_seconds > 0)
    remarks.push_back(tr_format("{} does not recur", fine_seconds_text(gpu.one_off_idle_seconds)));
  if (gpu.tracing_seconds > 0)
    remarks.push_back(tr_format("tracing added ~{}", fine_seconds_text(gpu.tracing_seconds)));
  if (gpu.waits > 0) remarks.push_back(tr_counted(gpu.waits, "host wait"));
  return remarks;
}

/// The means that `run` has. Where they differ, those of the time in use say more.
std::vector<std::string> sampled_remarks(const GpuSummary& gpu, double span_seconds) {
  const bool in_use = report::was_partly_in_use(gpu);
  std::vector<std::string> remarks;
  const auto add = [&](std::string_view pattern, const Reading<double>& reading, Unit unit) {
    if (reading) remarks.push_back(format_runtime(pattern, quantity_text(*reading, unit)));
  };
  // The driver's readings lag, so over a short span they would only contradict the trace.
  if (span_seconds >= recording::shortest_to_judge) {
    add(tr("busy {}"), in_use ? gpu.in_use_busy_percent : gpu.mean_busy_percent, Unit::percent);
    add(tr("SM active {}"), in_use ? gpu.in_use_sm_active_percent : gpu.mean_sm_active_percent, Unit::percent);
    add(tr("tensor {}"), in_use ? gpu.in_use_tensor_active_percent : gpu.mean_tensor_active_percent, Unit::percent);
    add(tr("DRAM {}"), in_use ? gpu.in_use_dram_active_percent : gpu.mean_dram_active_percent, Unit::percent);
    if (in_use && !remarks.empty()) remarks.front() = tr_format("in use: {}", remarks.front());
  }
  if (gpu.energy_joules) remarks.push_back(report::energy_text(gpu));
  add(tr("peak {}"), gpu.peak_power_watts, Unit::watts);
  add("{}", gpu.peak_temperature_celsius, Unit::celsius);
  if (gpu.throttle_reasons.bits != 0) remarks.push_back(tr_format("throttled {}", report::throttled_text(gpu)));
  return remarks;
}

/// A line over the strips that reaches as far as the warm-up.
std::string warm_up_ruler(const GpuProfile& gpu, std::size_t width, const Style& style) {
  const auto length =
      static_cast<std::size_t>(steps_filled(gpu.warm_up_seconds / gpu.span_seconds, static_cast<int>(width)));
  const std::string label = ' ' + tr_format("warm-up, {}", fine_seconds_text(gpu.warm_up_seconds)) + ' ';
  const std::string_view line = style.glyph("─", "-"), end = style.glyph("┤", "|");
  const std::size_t before_end = std::max<std::size_t>(length, 1) - 1;
  if (before_end < display_width(label) + 2)
    return repeat(line, before_end).append(end) + label.substr(0, label.size() - 1);
  const std::size_t lines = before_end - display_width(label);
  return repeat(line, lines / 2) + label + repeat(line, lines - lines / 2).append(end);
}

std::string span_rows(const GpuProfile& gpu, const Style& style) {
  const bool with_steady = is_notable_warm_up(gpu.warm_up_seconds, gpu.span_seconds);
  const std::size_t width = std::min<std::size_t>(usable_columns(style) - (with_steady ? 36 : 28), 84);
  const std::vector<SpanSlice> slices = span_slices(gpu);
  const std::array beside{style.paint(Tone::accent, span_strip(slices, &SpanSlice::kernels, width, style)),
                          style.paint(Tone::good, span_strip(slices, &SpanSlice::copies, width, style)),
                          style.paint(Tone::faint, joined_to_fit(idle_remarks(gpu), "; ", width))};
  std::vector<Align> alignments(with_steady ? 5 : 4, Align::right);
  alignments.front() = alignments.back() = Align::left;
  Table table(alignments);
  if (with_steady) {
    table.add_row({"", "", style.paint(Tone::faint, tr("all")), style.paint(Tone::faint, tr("steady")),
                   style.paint(Tone::faint, warm_up_ruler(gpu, width, style))});
  }
  std::size_t row = 0;
  for (const SpanPart& part : span_parts(gpu)) {
    std::vector<std::string> cells{std::string(part.label), pad(fine_seconds_text(part.seconds), 8, Align::right),
                                   pad(part.share, 5, Align::right)};
    if (with_steady) cells.push_back(style.paint(Tone::heading, part.steady_share));
    cells.push_back(beside.at(row++));
    table.add_row(std::move(cells));
  }
  return table.render("  ");
}

std::string span_table(const Summary& summary, const GpuSummary& sampled, const GpuProfile& gpu, const Style& style) {
  constexpr std::size_t label_width = 11;
  const std::size_t columns = usable_columns(style);
  Table table({Align::left, Align::left});
  std::vector<std::string> memory{gpu.peak_allocated_bytes
                                      ? tr_format("{} allocated at the peak", peak_allocated_text(gpu, style))
                                      : tr_text("the peak of its allocations is unknown")};
  if (sampled.own_peak_memory_bytes.value_or(0) > gpu.peak_allocated_bytes.value_or(0))
    memory.push_back(tr_format("{} with CUDA's own", bytes_text(*sampled.own_peak_memory_bytes)));
  table.add_row({pad(tr("Memory"), 7), joined_to_fit(memory, "; ", columns - label_width)});
  // With two samples the GPU was only seen before and after.
  if (const std::vector<std::string> remarks = sampled_remarks(sampled, gpu.span_seconds);
      summary.samples > 2 && !remarks.empty())
    table.add_row({tr_text("Sampled"), joined_to_fit(remarks, ", ", columns - label_width)});
  return (gpu.timeline.empty() ? "" : span_rows(gpu, style)) + table.render("  ");
}

/// Kernels, copies and ranges in the same columns. The names come first, and get the room that the figures leave.
class WorkTable {
 public:
  explicit WorkTable(const Style& style) : style_(&style) {}

  /// `cells` has a time, a share and a count, then the four of a shape or one remark.
  void add(Tone tone, std::string name, std::vector<std::string> cells) {
    rows_.push_back({tone, std::move(name), std::move(cells)});
  }

  /// It keeps free the room that the remarks need.
  void add_heading_without_shapes(std::string name) {
    add(Tone::faint, std::move(name), {tr_text("Time"), "", tr_text("Count"), pad("", 18), "", "", ""});
  }

  std::string render() const {
    const std::size_t columns = usable_columns(*style_);
    const std::size_t figures = 2 + table_with(0).width();
    const Table table = table_with(std::max(columns, figures + 12) - figures);
    return table.render("  ");
  }

 private:
  struct Row {
    Tone tone;
    std::string name;
    std::vector<std::string> cells;
  };

  Table table_with(std::size_t name_width) const {
    std::vector<Align> alignments(8, Align::right);
    alignments.front() = Align::left;
    Table table(alignments);
    std::vector<std::string> names;
    names.reserve(rows_.size());
    for (const Row& row : rows_) names.push_back(row.name);
    names = fit_kernel_names(names, name_width, *style_);
    std::size_t index = 0;
    for (const Row& row : rows_) {
      std::vector<std::string> cells{style_->paint(row.tone, names[index++])};
      for (const std::string& cell : row.cells) cells.push_back(style_->paint(row.tone, cell));
      table.add_row(std::move(cells));
    }
    return table;
  }

  const Style* style_;
  std::vector<Row> rows_;
};

void add_kernel_rows(WorkTable& table, const std::vector<const KernelProfile*>& kernels, std::size_t top) {
  if (kernels.empty()) return;
  double all_seconds = 0;
  for (const KernelProfile* kernel : kernels) all_seconds += kernel->total_seconds;
  double rest_seconds = 0;
  std::uint64_t rest_launches = 0;
  for (std::size_t rank = 0; rank < kernels.size(); ++rank) {
    const KernelProfile& kernel = *kernels[rank];
    if (rank >= top) {
      rest_seconds += kernel.total_seconds;
      rest_launches += kernel.launches;
      continue;
    }
    std::vector<std::string> cells{fine_seconds_text(kernel.total_seconds),
                                   share_text(kernel.total_seconds, all_seconds), count_text(kernel.launches)};
    if (!kernel.shapes.empty()) {
      const LaunchShape& shape = kernel.shapes.front();
      cells.insert(cells.end(), {format_text("{}{}", kernel.shapes.size() > 1 ? "*" : "", shape.grid.count()),
                                 std::to_string(shape.block.count()), occupancy_text(shape), waves_text(shape)});
    }
    cells.resize(7, "-");
    table.add(Tone::plain, kernel.short_name, std::move(cells));
  }
  if (kernels.size() <= top) return;
  table.add(Tone::faint, tr_counted(kernels.size() - top, "more kernel"),
            {fine_seconds_text(rest_seconds), share_text(rest_seconds, all_seconds), count_text(rest_launches),
             tr_text("--top N shows more")});
}

void add_copy_rows(WorkTable& table, const Profile& profile, int gpu) {
  for (const CopyProfile& copy : profile.copies) {
    if (copy.gpu != gpu) continue;
    const std::string rate = copy_rate_text(copy);
    table.add(Tone::plain, copy_kind_text(copy),
              {fine_seconds_text(copy.total_seconds), tr_text("copy"), count_text(copy.count),
               rate.empty() ? bytes_text(copy.bytes) : tr_format("{} at {}", bytes_text(copy.bytes), rate)});
  }
}

void add_range_rows(WorkTable& table, const std::vector<RangeProfile>& ranges, std::size_t top) {
  for (std::size_t rank = 0; rank < std::min(top, ranges.size()); ++rank) {
    const RangeProfile& range = ranges[rank];
    table.add(Tone::plain, range.name,
              {fine_seconds_text(range.wall_seconds), tr_text("range"), count_text(range.count),
               range.kernel_seconds ? tr_format("{} of kernels", fine_seconds_text(*range.kernel_seconds)) : ""});
  }
  if (ranges.size() > top) table.add(Tone::faint, tr_counted(ranges.size() - top, "more range"), {""});
}

class ProfileText {
 public:
  ProfileText(const profiling::ProfiledRun& run, const Style& style, std::optional<std::size_t> top)
      : run_(run), profile_(run.profile), style_(style), top_(top) {}

  std::string draw(std::size_t kernels) const {
    const std::size_t ranges = top_.value_or(std::max<std::size_t>(kernels / 2, 2));
    std::string text = heading();
    std::vector<std::string> unused;
    for (const GpuSummary& gpu : profile_.summary.gpus) {
      if (const GpuProfile* const traced = profiling::find_traced(profile_, gpu.index)) {
        text += '\n' + traced_gpu(gpu, *traced, kernels, ranges);
      } else if (is_worth_showing_untraced(profile_, gpu)) {
        text += '\n' + report::gpu_figures(profile_.summary, gpu, {}, report::TimeAxis({}), style_) +
                report::findings_text(gpu.findings, style_);
      } else if (!profile_.gpus.empty()) {
        unused.push_back(std::to_string(gpu.index));
      }
    }
    if (profile_.gpus.size() != 1 && !profile_.ranges.empty()) {
      WorkTable table(style_);
      table.add_heading_without_shapes(tr_text("NVTX range"));
      add_range_rows(table, profile_.ranges, ranges);
      text += '\n' + table.render();
    }
    const std::string notes = closing_lines(unused);
    return notes.empty() ? text : text + '\n' + notes;
  }

 private:
  std::string heading() const {
    if (!run_.command) return report::run_heading(profile_.summary, {}, std::nullopt, style_);
    return report::run_heading(profile_.summary, run_.command->program, run_.command->status, style_);
  }

  std::string traced_gpu(const GpuSummary& sampled, const GpuProfile& gpu, std::size_t top, std::size_t ranges) const {
    std::string text = style_.paint(Tone::heading, report::gpu_label(profile_.summary, sampled) + "  " + sampled.name);
    text += "  " + (gpu.timeline.empty() ? tr_text("no kernel and no copy")
                                         : tr_format("{} from first work to last",
                                                     style_.paint(Tone::heading, fine_seconds_text(gpu.span_seconds))));
    if (sampled.state != State::ok)
      text += "  " + style_.paint(Tone::bad, tr_format("{} at the end", state_text(sampled.state)));
    text += '\n' + span_table(profile_.summary, sampled, gpu, style_);

    const std::vector<const KernelProfile*> kernels = kernels_on(profile_, gpu.index);
    const bool with_ranges = profile_.gpus.size() == 1 && !profile_.ranges.empty();
    const bool with_copies = std::any_of(profile_.copies.begin(), profile_.copies.end(),
                                         [&](const CopyProfile& copy) { return copy.gpu == gpu.index; });
    if (!kernels.empty() || with_copies || with_ranges) {
      WorkTable table(style_);
      if (kernels.empty()) {
        table.add_heading_without_shapes("");
      } else {
        table.add(Tone::faint, tr_text("Kernel"),
                  {tr_text("Time"), tr_text("Share"), tr_text("Count"), tr_text("Grid"), tr_text("Block"),
                   tr_text("Occ."), tr_text("Waves")});
      }
      add_kernel_rows(table, kernels, top);
      add_copy_rows(table, profile_, gpu.index);
      if (with_ranges) add_range_rows(table, profile_.ranges, ranges);
      text += '\n' + table.render();
    }
    return sampled.findings.empty() ? text : text + '\n' + report::findings_text(sampled.findings, style_);
  }

  std::string closing_lines(const std::vector<std::string>& unused) const {
    std::string text;
    const auto add = [&](Tone tone, const std::string& line) {
      text += style_.paint(tone, wrap_around_quotes(plain_text(line), usable_columns(style_))) + '\n';
    };
    const bool no_findings = std::all_of(profile_.summary.gpus.begin(), profile_.summary.gpus.end(),
                                         [](const GpuSummary& gpu) { return gpu.findings.empty(); });
    if (no_findings && profile_.complete && !profile_.kernels.empty()) add(Tone::good, tr_text("No findings."));
    if (!unused.empty()) add(Tone::faint, tr_format("Nothing was traced on GPU {}.", join(unused, ", ")));
    for (const std::string& note : profiling::notes_on(profile_)) add(Tone::faint, tr_phrases(note));
    if (!profile_.complete) add(Tone::bad, tr_text("This profile is not complete."));
    for (const Problem& problem : profile_.summary.problems) add(Tone::plain, tr_phrases(problem.message));
    return text;
  }

  const profiling::ProfiledRun& run_;
  const Profile& profile_;
  const Style& style_;
  std::optional<std::size_t> top_;
};

}  // namespace

std::string profile_text(const profiling::ProfiledRun& run, const Style& style, std::optional<std::size_t> top) {
  const ProfileText text(run, style, top);
  // No screen holds several GPUs, so each gets the rows that it would have alone.
  const std::size_t rows = std::max(style.rows, 24 * run.profile.gpus.size());
  return fitted_to_screen(top, rows, [&](std::size_t kernels) { return text.draw(kernels); });
}

}  // namespace gpuscope::app
