#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <gpuscope/snapshot.hpp>
#include <gpuscope/summary.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "platform/line_reader.hpp"
#include "report/history.hpp"
#include "report/process_timeline.hpp"
#include "support/json.hpp"
#include "view/style.hpp"

namespace gpuscope::app::report {

/// All that is kept of a recording.
struct Report {
  std::string title;
  Summary summary;
  History history;
  std::vector<ProcessSpan> processes;  ///< The largest, and those first.
  std::uint64_t process_count = 0;
  std::uint64_t skipped_lines = 0;
};

class ReportBuilder {
 public:
  ReportBuilder() = default;
  ReportBuilder(const ReportBuilder&) = delete;
  ReportBuilder& operator=(const ReportBuilder&) = delete;

  void add(const Snapshot& snapshot);
  Report finish(std::string title, std::uint64_t skipped_lines);

 private:
  Summarizer summarizer_;
  History history_;
  LargestProcesses largest_;
  ProcessFollower follower_{[this](ProcessSpan span) { largest_.add(std::move(span)); }};
};

Json report_json(const Report& report);
Json span_json(const ProcessSpan& span);
/// When, how long, and what a reader should know before trusting the figures.
std::vector<std::string> overview_lines(const Report& report);
/// What sampling cannot tell.
std::string closing_notes(const Summary& summary);
std::string report_text(const Report& report, const Style& style);
/// One page that loads nothing and runs no script.
std::string report_html(const Report& report);

/// A heading, then a row for each GPU: the keys of the JSON summary, and the names of its processes.
/// An unknown value is an empty cell.
std::string gpus_csv(const Report& report);

std::string processes_csv_heading();
std::string process_csv_row(const ProcessSpan& span);

/// A time after a recording's first sample, or a time of day.
using Moment = std::variant<std::chrono::milliseconds, std::chrono::system_clock::time_point>;
/// "10m", "2026-03-01 12:00" (UTC) or RFC 3339. Throws std::invalid_argument.
Moment parse_moment(std::string_view text);

struct RecordingInput {
  std::optional<std::string> path;  ///< "-" is standard input, and nothing the demo.
  std::vector<std::string> gpus;    ///< Selectors of the GPUs to keep; empty for all.
  bool progress_in_place = false;
  std::optional<Moment> from = {};  ///< The samples to keep. Both ends belong to the range.
  std::optional<Moment> to = {};
  LineReader* opened = nullptr;  ///< `path`, if it is open already. Reading takes it over.
};

struct RecordingRead {
  std::string title;
  std::uint64_t skipped_lines = 0;
};

/// Streams a recording, with progress and warnings on standard error. Throws std::invalid_argument
/// where none of its samples is in the range.
RecordingRead read_recording(const RecordingInput& input, const std::function<void(const Snapshot&)>& take);

}  // namespace gpuscope::app::report
