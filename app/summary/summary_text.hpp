#pragma once

#include <gpuscope/summary.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "platform/child_process.hpp"
#include "summary/time_axis.hpp"
#include "view/style.hpp"

// The words that the terminal summaries and the HTML page share.
namespace gpuscope::app::report {

std::string_view missing_text(Reason reason);
/// A reading with its unit, or the reason why there is none.
std::string figure_text(const Reading<double>& reading, Unit unit);
std::string figure_text(const Reading<std::uint64_t>& bytes);
/// "1.2 kJ", "3.4 kWh".
std::string energy_text(const GpuSummary& gpu);
/// "never", or "12 s (power cap)".
std::string throttled_text(const GpuSummary& gpu);
/// One of the figures that are a share of what the GPU could do.
struct ShareFigure {
  std::string_view label;
  Series series;
  Reading<double> mean;
  Reading<double> in_use;
  Reading<double> peak;
};

/// Busy and SM active, then those of the finer ones that were read.
std::vector<ShareFigure> share_figures(const GpuSummary& gpu);
/// "3.4 s of 15.1 s".
std::string in_use_text(const GpuSummary& gpu);
/// Whether it was in use for clearly less than the whole time, so that the means of the two differ.
bool was_partly_in_use(const GpuSummary& gpu);
/// "24.1 s (1.6 cores)"; empty where it was not measured.
std::string cpu_text(const Summary& summary);
/// The first line of `run` and `profile`. A block of code has no `status`.
std::string run_heading(const Summary& summary, std::string_view program, std::optional<platform::ExitStatus> status,
                        const Style& style);
/// "node7 " where the summary has several hosts; otherwise empty.
std::string host_prefix(const Summary& summary, const std::string& host);
/// "GPU 0", with its host where the summary has several.
std::string gpu_label(const Summary& summary, const GpuSummary& gpu);

/// One GPU in the terminal: a heading, and a table with small charts. An empty `track` leaves the charts out.
std::string gpu_figures(const Summary& summary, const GpuSummary& gpu, const Track& track, const TimeAxis& axis,
                        const Style& style);
std::string with_stake(const std::string& message, const Finding& finding);
/// A remedy may end in ": gpuscope ...". That command is to be pasted, so it gets a line of its own, however long.
std::pair<std::string_view, std::string_view> words_and_command(std::string_view remedy);
/// Each finding with the time at stake, and its next step below it. Empty for none.
std::string findings_text(const std::vector<Finding>& findings, const Style& style);
/// One of them, with `message` in place of its own.
std::string finding_text(const Finding& finding, const std::string& message, const Style& style);

}  // namespace gpuscope::app::report
