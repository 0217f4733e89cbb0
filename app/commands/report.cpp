#include "report/report.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "profile/saved/reader.hpp"
#include "profile/showing.hpp"
#include "snapshot/reader.hpp"
#include "snapshot/readings.hpp"
#include "terminal/console.hpp"
#include "view/csv.hpp"
#include "view/language.hpp"
#include "view/progress.hpp"

namespace gpuscope::app {
namespace {

/// Rows go out in batches: a write for each would take longer than the reading.
class BatchedRows {
 public:
  explicit BatchedRows(Output& output) : output_(&output) {}

  void add(std::string_view rows) {
    batch_ += rows;
    if (batch_.size() >= std::size_t{1} << 16U) flush();
  }

  void flush() {
    output_->write(batch_);
    batch_.clear();
  }

 private:
  Output* output_;
  std::string batch_;
};

recording::RecordingInput recording_input(const Arguments& arguments, ProgressLine& progress) {
  std::vector<std::string> paths = arguments.texts("--replay");
  paths.insert(paths.end(), arguments.operands.begin(), arguments.operands.end());
  if (paths.empty() != arguments.has("--demo")) {
    throw std::invalid_argument(
        "report needs one FILE or more, as 'gpuscope record -o FILE' or 'gpuscope profile --json -o FILE' writes it, "
        "or else --demo");
  }
  return {.paths = std::move(paths),
          .gpus = arguments.list("--id"),
          .from = arguments.parsed("--from", recording::parse_moment),
          .to = arguments.parsed("--to", recording::parse_moment),
          .warn =
              [&progress](const std::string& warning) {
                progress.clear();
                notify(warning);
              },
          .on_progress = [&progress](std::uint64_t read, std::uint64_t total) { progress.show_read(read, total); }};
}

bool shows_progress_in_place(const Arguments& arguments) {
  // Rows that stream to the same terminal would run into the progress line.
  const bool rows_on_terminal =
      arguments.has("--rows") && !arguments.has("--output") && terminal::is_terminal(terminal::Stream::output);
  return terminal::is_terminal(terminal::Stream::error) && !rows_on_terminal;
}

MetricSet recorded_metrics(const Snapshot& snapshot) {
  MetricSet metrics;
  for (const Gpu& gpu : snapshot.gpus) {
    for (const MetricInfo& info : all_metrics()) {
      if (reason_of(gpu, info.metric) != Reason::not_requested) metrics.add(info.metric);
    }
  }
  return metrics;
}

void write_sample_rows(const Arguments& arguments, const recording::RecordingInput& input, Output& output) {
  BatchedRows rows(output);
  std::optional<MetricSet> columns = arguments.parsed("--metrics", MetricSet::parse);
  bool first = true;
  read_recording(input, [&](const Snapshot& snapshot) {
    if (snapshot.gpus.empty()) return;
    if (!columns) columns = recorded_metrics(snapshot);
    rows.add(exported_csv(snapshot, *columns, first));
    first = false;
  });
  if (first) rows.add(exported_csv({}, columns.value_or(MetricSet{}), true));
  rows.flush();
}

void write_process_rows(const recording::RecordingInput& input, Output& output) {
  BatchedRows rows(output);
  rows.add(report::processes_csv_heading());
  recording::ProcessFollower follower(
      [&](const report::ProcessSpan& span) { rows.add(report::process_csv_row(span)); });
  read_recording(input, [&](const Snapshot& snapshot) { follower.add(snapshot); });
  follower.finish();
  rows.flush();
}

std::string whole_report(const Arguments& arguments, const recording::RecordingInput& input, const Style& style) {
  report::ReportBuilder builder;
  const report::Report made =
      builder.finish(read_recording(input, [&](const Snapshot& snapshot) { builder.add(snapshot); }));
  if (arguments.has("--json")) return recording::to_json(made).pretty();
  if (arguments.has("--csv") || arguments.has("--rows")) return report::gpus_csv(made);
  return wants_page(arguments) ? report::report_html(made) : report::report_text(made, style);
}

int run_report(const Arguments& arguments) {
  arguments.allow_one_of({"--json", "--csv", "--html"});
  arguments.allow_one_of({"--json", "--rows", "--html"});
  // These share words with the text.
  if (arguments.has("--json") || arguments.has("--csv") || arguments.has("--rows") || wants_page(arguments))
    set_language(Language::english);
  const std::string rows = arguments.text("--rows").value_or("gpus");
  if (arguments.has("--metrics") && rows != "samples")
    throw std::invalid_argument("--metrics chooses the columns of --rows samples");
  ProgressLine progress(shows_progress_in_place(arguments), std::chrono::milliseconds(250));
  recording::RecordingInput input = recording_input(arguments, progress);
  if (arguments.has("--against") && input.paths.size() > 1)
    throw std::invalid_argument("--against compares one profile with another");
  std::optional<LineReader> file;
  if (input.paths.size() == 1) input.opened = &file.emplace(LineReader::open_unpacking(input.paths.front()));
  // Telling a profile takes more text than a log in a pipe brings in minutes.
  const bool is_profile = file && (arguments.has("--against") ||
                                   (!recording::starts_like_log(*file) && recording::starts_like_profile(*file)));
  const SavedWork replaced_by_rows = rows == "samples" ? SavedWork::exported_rows : SavedWork::none;
  Output output(arguments, is_profile ? replaced_by_profile(arguments) : replaced_by_rows);
  if (is_profile) {
    output.write(saved_profile_report(arguments, *file, output.style()));
    return exit_done;
  }
  arguments.refuse({"--against", "--top"}, "is for saved profiles, and this is a recording");
  if (rows == "samples") {
    write_sample_rows(arguments, input, output);
  } else if (rows == "processes") {
    write_process_rows(input, output);
  } else {
    const std::string text = whole_report(arguments, input, output.style());
    progress.clear();
    output.write(text);
  }
  return exit_done;
}

}  // namespace

Command report_command() {
  return {
      .name = "report",
      .topic = Topic::explain,
      .place = 3,
      .summary = "Summarise recordings and nvidia-smi's logs, or show and compare saved profiles",
      .description =
          "Means are weighted by time, gaps are shown as gaps, and charts keep the peaks. A recording of any "
          "length is read in constant memory, and so are the CSV logs of gpuscope and of nvidia-smi --query-gpu. A "
          "profile that 'gpuscope profile --json' saved is shown again.",
      .operand = {.name = "FILE",
                  .help = "Recordings or CSV logs, or one saved profile; any may be gzip, and - is standard input",
                  .repeatable = true},
      .options = {{"--from", "TIME", "Start this long after the first sample (10m), or at this date and time (UTC)"},
                  {"--to", "TIME", "End there, in the same way"},
                  {"--csv", "", "Print CSV (also chosen by -o NAME.csv)"},
                  {"--html", "", "Print one self-contained page with charts (also chosen by -o NAME.html)"},
                  {"--rows",
                   "WHAT",
                   "CSV with a row for each of: gpus (the default), processes or samples",
                   "",
                   {"gpus", "processes", "samples"}},
                  {"--metrics", "LIST", "The columns of --rows samples (default: what the first sample has)"},
                  {"--against", "FILE", "Compare a saved profile with this earlier one"},
                  top_option()},
      .unused_options = {"--timeout"},
      .examples = {"gpuscope report night.jsonl", "gpuscope report night.jsonl --html -o night.html",
                   "gpuscope report night.jsonl --csv --rows samples -i 0",
                   "gpuscope report node1.csv node2.csv.gz -o gpus.csv",
                   "gpuscope report after.json --against before.json"},

      .run = run_report,
  };
}

}  // namespace gpuscope::app
