#pragma once

#include <gpuscope/snapshot.hpp>
#include <gpuscope/summary.hpp>
#include <string>
#include <vector>

#include "report/recording_summary.hpp"
#include "summary/history.hpp"
#include "view/style.hpp"

namespace gpuscope::app::report {

using recording::ProcessSpan;

/// All that is kept of a recording.
struct Report : recording::RecordingSummary {
  History history;
};

class ReportBuilder {
 public:
  void add(const Snapshot& snapshot);
  Report finish(recording::RecordingRead read);

 private:
  recording::SummaryBuilder figures_;
  History history_;
};

/// When, how long, and what a reader should know before trusting the figures.
std::vector<std::string> overview_lines(const Report& report);
/// What sampling cannot tell.
std::string closing_notes(const Summary& summary);
std::string report_text(const Report& report, const Style& style);
/// Without the charts and the processes, which a summary does not hold.
std::string figures_text(const Summary& summary, const Style& style);
/// One page that loads nothing and runs no script.
std::string report_html(const Report& report);

/// A heading, then a row for each GPU: the keys of the JSON summary, and the names of its processes.
/// An unknown value is an empty cell.
std::string gpus_csv(const Report& report);

std::string processes_csv_heading();
std::string process_csv_row(const ProcessSpan& span);

}  // namespace gpuscope::app::report
