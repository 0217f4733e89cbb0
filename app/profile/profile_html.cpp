#include <algorithm>
#include <cmath>
#include <gpuscope/version.hpp>

#include "embedded/profile_css.hpp"
#include "profile/views.hpp"
#include "profile/wording.hpp"
#include "summary/html_charts.hpp"
#include "summary/summary_html.hpp"
#include "summary/summary_text.hpp"
#include "support/format.hpp"
#include "support/timestamps.hpp"
#include "support/unicode.hpp"
#include "view/values.hpp"

namespace gpuscope::app {
namespace {

using report::figure_tile_html;
using report::html_text;

std::string span_tiles_html(const GpuSummary& sampled, const GpuProfile& gpu) {
  std::string html = "<dl>";
  if (!gpu.timeline.empty()) {
    const bool with_steady = is_notable_warm_up(gpu.warm_up_seconds, gpu.span_seconds);
    html += figure_tile_html(
        "Span", fine_seconds_text(gpu.span_seconds),
        with_steady ? fine_seconds_text(gpu.warm_up_seconds) + " of it warm-up" : "first work to last");
    for (const SpanPart& part : span_parts(gpu)) {
      html += figure_tile_html(part.label, fine_seconds_text(part.seconds),
                               part.share + (with_steady ? "; " + part.steady_share + " after the warm-up" : ""));
    }
    html += figure_tile_html("Launches", count_text(gpu.launches),
                             gpu.tracing_seconds > 0 ? "tracing added ~" + fine_seconds_text(gpu.tracing_seconds) : "");
  }
  return html +
         figure_tile_html("Peak allocated", peak_allocated_text(gpu, {}),
                          sampled.memory_total_bytes ? "of " + bytes_text(*sampled.memory_total_bytes) : "") +
         "</dl>\n";
}

/// Kernels, with copies stacked on them. What is left is idle.
std::string timeline_html(const GpuProfile& gpu) {
  const std::vector<SpanSlice> slices = span_slices(gpu);
  if (slices.empty() || gpu.span_seconds < 1e-9) return {};
  std::string kernels = "M0,100", busy = kernels;
  for (const SpanSlice& slice : slices) {
    kernels += format_text("V{:.1f}H{:.1f}", 100 * (1 - slice.kernels), 1000 * slice.to);
    busy += format_text("V{:.1f}H{:.1f}", 100 * (1 - slice.kernels - slice.copies), 1000 * slice.to);
  }
  std::string grid = "M0,0H1000M0,50H1000M0,100H1000", times;
  const double step = report::round_top(gpu.span_seconds / 8, Unit::none);
  for (int tick = 0; tick * step <= gpu.span_seconds; ++tick) {
    const double position = tick * step / gpu.span_seconds;
    grid += format_text("M{:.1f},0V100", 1000 * position);
    times += format_text(R"(<span style="left:{:.2f}%">{}</span>)", 100 * position, fine_seconds_text(tick * step));
  }
  std::string warm_up;
  if (is_notable_warm_up(gpu.warm_up_seconds, gpu.span_seconds)) {
    const double share = std::min(gpu.warm_up_seconds / gpu.span_seconds, 1.0);
    warm_up = format_text(R"(<div class="gap" style="left:0;width:{:.2f}%" title="Warm-up">{}</div>)", 100 * share,
                          share > 0.07 ? "<span>warm-up</span>" : "");
  }
  return format_text(
      R"(<div class="charts"><figure class="tall"><figcaption><span class="key busy">Kernels</span>)"
      R"(<span class="key power">Copies</span><small>The rest is idle</small></figcaption>)"
      R"(<div class="scale"><span>100%</span><span>50%</span><span>0</span></div><div class="plot">{})"
      R"(<svg viewBox="0 0 1000 100" preserveAspectRatio="none" role="img" aria-label="Kernels and copies over time">)"
      R"(<path class="grid" d="{}"/><path class="area power" d="{}V100Z"/><path class="area busy" d="{}V100Z"/></svg>)"
      R"(</div></figure><div class="times">{}</div></div>)"
      "\n",
      warm_up, grid, busy, kernels, times);
}

std::string mean_time_text(double seconds, std::uint64_t count) {
  return count == 0 ? "-" : fine_seconds_text(seconds / static_cast<double>(count));
}

std::string share_cell_html(double seconds, double whole) {
  return format_text(R"(<td class="share"><i style="width:{:.1f}%"></i>{})",
                     whole > 0 ? std::min(100 * seconds / whole, 100.0) : 0, html_text(share_text(seconds, whole)));
}

std::string shape_cells_html(const LaunchShape& shape) {
  return format_text("<td>{}<td>{}<td>{}<td>{}<td>{}<td>{}\n", sizes_text(shape.grid, {}), sizes_text(shape.block, {}),
                     shape.registers, bytes_text(shape.static_shared_bytes + shape.dynamic_shared_bytes),
                     occupancy_text(shape), html_text(waves_text(shape)));
}

/// A line may break before the template arguments.
std::string breakable_name_html(std::string_view name) {
  std::string html = html_text(abridged(name, 120));
  const std::size_t bracket = html.find("&lt;");
  return bracket == 0 || bracket == std::string::npos ? html : html.insert(bracket, "<wbr>");
}

/// A row for the kernel, and with several shapes one for each, which show while its name is open.
std::string kernel_rows_html(const KernelProfile& kernel, double all_seconds) {
  const auto figures = [&](double seconds, std::uint64_t launches) {
    return format_text("<td>{}{}<td>{}<td>{}", fine_seconds_text(seconds), share_cell_html(seconds, all_seconds),
                       count_text(launches), mean_time_text(seconds, launches));
  };
  const bool has_several = kernel.shapes.size() > 1;
  std::string html = format_text(
      R"(<tbody><tr><td class="name"><details><summary>{}{}</summary><code>{}</code><small>{} to {} a launch</small></details>{}{})",
      breakable_name_html(kernel.short_name),
      has_several ? format_text(" <small>{} shapes</small>", kernel.shapes.size()) : "", html_text(kernel.name),
      fine_seconds_text(kernel.shortest_seconds), fine_seconds_text(kernel.longest_seconds),
      figures(kernel.total_seconds, kernel.launches),
      kernel.shapes.empty() ? "<td colspan=\"6\">\n" : shape_cells_html(kernel.shapes.front()));
  if (!has_several) return html;
  for (const LaunchShape& shape : kernel.shapes)
    html += R"(<tr class="shape"><td>)" + figures(shape.total_seconds, shape.launches) + shape_cells_html(shape);
  if (kernel.other_shapes_launches == 0) return html;
  return html + R"(<tr class="shape"><td>other shapes)" +
         figures(kernel.other_shapes_seconds, kernel.other_shapes_launches) + "<td colspan=\"6\">\n";
}

std::string titled_table_html(std::string_view title, std::string_view headings, const std::string& rows) {
  if (rows.empty()) return {};
  return format_text("<div class=\"rows\"><table><thead><tr><th>{}{}</thead>\n{}</table></div>\n", title, headings,
                     rows);
}

std::string kernels_html(const std::vector<const KernelProfile*>& kernels, std::size_t top) {
  double all_seconds = 0, rest_seconds = 0;
  for (const KernelProfile* kernel : kernels) all_seconds += kernel->total_seconds;
  std::string rows;
  for (std::size_t rank = 0; rank < kernels.size(); ++rank) {
    if (rank < top) {
      rows += kernel_rows_html(*kernels[rank], all_seconds);
    } else {
      rest_seconds += kernels[rank]->total_seconds;
    }
  }
  if (kernels.size() > top) {
    rows += format_text("<tbody><tr><td><small>{}</small><td>{}{}<td colspan=\"8\">\n",
                        counted(kernels.size() - top, "more kernel"), fine_seconds_text(rest_seconds),
                        share_cell_html(rest_seconds, all_seconds));
  }
  return titled_table_html(
      "Kernels", "<th>Time<th>Share<th>Launches<th>Mean<th>Grid<th>Block<th>Registers<th>Shared<th>Occupancy<th>Waves",
      rows);
}

std::string copies_html(const Profile& profile, int gpu) {
  std::string rows;
  for (const CopyProfile& copy : profile.copies) {
    if (copy.gpu != gpu) continue;
    rows += format_text("<tr><td class=\"name\">{}<td>{}<td>{}<td>{}<td>{}\n", html_text(copy_kind_text(copy)),
                        fine_seconds_text(copy.total_seconds), count_text(copy.count), bytes_text(copy.bytes),
                        copy_rate_text(copy));
  }
  return titled_table_html("Copies", "<th>Time<th>Count<th>Size<th>Rate", rows);
}

std::string ranges_html(const std::vector<RangeProfile>& ranges, std::size_t top) {
  if (ranges.empty()) return {};
  std::string rows;
  for (std::size_t rank = 0; rank < std::min(top, ranges.size()); ++rank) {
    const RangeProfile& range = ranges[rank];
    rows += format_text("<tr><td class=\"name\">{}<td>{}<td>{}<td>{}<td>{}\n", html_text(abridged(range.name, 300)),
                        fine_seconds_text(range.wall_seconds), count_text(range.count),
                        mean_time_text(range.wall_seconds, range.count),
                        range.kernel_seconds ? fine_seconds_text(*range.kernel_seconds) : "unknown");
  }
  if (ranges.size() > top)
    rows += format_text("<tr><td colspan=\"5\"><small>{}</small>\n", counted(ranges.size() - top, "more range"));
  return "<section class=\"ranges\">" +
         titled_table_html("NVTX ranges", "<th>Wall time<th>Count<th>Mean<th>Kernel time", rows) + "</section>\n";
}

std::string profiled_gpu_html(const Profile& profile, const GpuSummary& gpu, std::size_t top) {
  const GpuProfile* const traced = profiling::find_traced(profile, gpu.index);
  if (traced == nullptr && !is_worth_showing_untraced(profile, gpu)) return {};
  std::string html = "<section>" + report::gpu_heading_html(profile.summary, gpu);
  if (traced != nullptr) {
    html += span_tiles_html(gpu, *traced) + timeline_html(*traced) + kernels_html(kernels_on(profile, gpu.index), top) +
            copies_html(profile, gpu.index);
  }
  if (profile.summary.samples > 2)
    html += "<h3 class=\"sampled\">Sampled <small>over the whole run</small></h3>" + report::gpu_figures_html(gpu);
  return html + "</section>\n";
}

}  // namespace

std::string profile_html(const profiling::ProfiledRun& run, std::optional<std::size_t> top) {
  const std::size_t rows = top.value_or(40);
  const Profile& profile = run.profile;
  std::string html = report::page_start_html(run.command ? run.command->program : "A block of code", "profile",
                                             embedded::profile_css());
  html += format_text("<p>Started {} UTC{}; wall time {}</p>\n", utc_text(profile.summary.start),
                      run.command ? ", and " + html_text(run.command->status.text()) : "",
                      seconds_text(profile.summary.wall_seconds) +
                          (profile.summary.cpu_seconds ? "; CPU " + report::cpu_text(profile.summary) : ""));
  for (const std::string& note : profiling::notes_on(profile)) html += "<p>" + html_text(note) + "</p>\n";
  html += "</header>\n";
  std::string problems;
  for (const Problem& problem : profile.summary.problems) problems += "<p>" + html_text(problem.message) + "</p>\n";
  if (!profile.complete) problems.insert(0, "<h2>This profile is not complete</h2>\n");
  if (!problems.empty()) html += "<section class=\"problems\">" + problems + "</section>\n";
  for (const GpuSummary& gpu : profile.summary.gpus) html += profiled_gpu_html(profile, gpu, rows);
  return html + ranges_html(profile.ranges, rows) +
         format_text(
             "<footer><p>Time in which several things ran counts once in the span, for the kernel. A kernel's "
             "<b>share</b> is of the time of all kernels on its GPU, and its shape is the one that took the most time; "
             "its name opens to show the rest. <b>Occupancy</b> is the share of an SM's warps that the shape can fill, "
             "and <b>waves</b> is how many times its grid fills the GPU.</p><p>gpuscope "
             "{}</p></footer></body></html>\n",
             version());
}

}  // namespace gpuscope::app
