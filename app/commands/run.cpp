#include <system_error>
#include <utility>

#include "cli/foreground.hpp"
#include "cli/monitoring.hpp"
#include "cli/output.hpp"
#include "record/recording_file.hpp"
#include "run/measured_run.hpp"
#include "support/unicode.hpp"
#include "terminal/console.hpp"

namespace gpuscope::app {
namespace {

/// Puts each sample into the charts' history and any recording. Once the command runs, a failed write does not end it.
class SampleKeeper {
 public:
  SampleKeeper(report::History& history, const std::optional<std::string>& recording, const std::string& replayed)
      : history_(&history) {
    if (recording) recording_.emplace(*recording, replayed);
  }

  void add(const Snapshot& snapshot) {
    const bool before_start = std::exchange(before_start_, false);
    if (before_start) check_selection(snapshot);
    history_->add(snapshot);
    if (!recording_ || failed_) return;
    try {
      recording_->append(snapshot);
    } catch (const std::system_error& error) {
      if (before_start) throw;
      failed_ = true;
      notify(std::string(error.what()) + ". The recording ends here; the command goes on.");
    }
  }

  bool failed() const { return failed_; }

 private:
  report::History* history_;
  std::optional<RecordingFile> recording_;
  bool before_start_ = true;
  bool failed_ = false;
};

/// Refuses a bad -o before the command runs, which may take hours.
void check_summary_file(const Arguments& arguments) {
  const std::string path = arguments.text("--output").value_or("-");
  if (path == "-") return;
  const std::string recording = arguments.text("--record").value_or("");
  // A named pipe is not tried: its reader would take the closing for the end of the output.
  if (!platform::path_exists(path) || platform::regular_file_size(path) || platform::list_folder(path)) {
    const platform::OutputFile trial(path, platform::OutputFile::Mode::append);
  }
  if (platform::same_file(path, recording)) throw std::invalid_argument("-o and --record name the same file");
  if (holds_samples(path)) {
    throw std::invalid_argument("-o would write the summary over the recording " + in_quotes(path) +
                                "; --record appends samples to it");
  }
}

/// False if it could not go where it should. It then goes to standard error.
bool deliver_summary(const MeasuredRun& run, const Arguments& arguments, Output& output) {
  const auto render = [&](const Style& style) {
    return arguments.has("--json") ? run_json(run).pretty() : run_text(run, style);
  };
  if (arguments.has("--output")) {
    try {
      output.write(render(output.style()));
      return true;
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::broken_pipe) return true;
      notify(error.what());
    }
  }
  Style style = choose_style(arguments, terminal::is_terminal(terminal::Stream::error));
  if (const auto size = terminal::terminal_size(terminal::Stream::error))
    style.columns = static_cast<std::size_t>(size->columns);
  terminal::write_standard_error(render(style));
  return !arguments.has("--output");
}

int run_measured(const Arguments& arguments) {
  if (arguments.trailing_command.empty()) throw std::invalid_argument("run needs a command: gpuscope run -- CMD...");
  MeasuredRun run{.program = arguments.trailing_command.front()};
  MeterOptions options;
  options.system = monitor_options(arguments, options.system.metrics);
  choose_command_lines(arguments, options.system.metrics);
  options.interval = arguments.interval("--interval").value_or(options.interval);
  Output output(arguments);
  SampleKeeper keeper(run.history, arguments.text("--record"), options.system.replay_file);
  options.on_sample = [&](const Snapshot& snapshot) { keeper.add(snapshot); };
  check_summary_file(arguments);

  Meter meter(std::move(options));
  run.status = run_trailing_command({.command = arguments.trailing_command});
  bool all_written = false;
  try {
    run.summary = meter.finish();
    all_written = deliver_summary(run, arguments, output) && !keeper.failed();
  } catch (const std::exception& error) {
    notify(error.what());
  }
  return run.status.succeeded() && !all_written ? exit_bad_input : terminal::pass_status_on(run.status);
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Run a command, and say what it did with the GPU",
      .description =
          "Like time, for the GPU: wall time, the command's own peak memory, busy and SM active, energy and "
          "throttling. Streams, signals and the exit status pass through, and the command runs even where "
          "there is no GPU.",
      .trailing_command = "The command to run and measure",
      .options = {{"--output", "FILE", "Write the summary to FILE instead of standard error; - is standard output",
                   "-o"},
                  {"--record", "FILE", "Also append the samples to this recording"},
                  {"--interval", "DURATION", "Time between samples (default 200ms, at least 10ms)"},
                  metrics_option(),
                  command_lines_option()},
      .examples = {"gpuscope run -- python train.py",
                   "gpuscope run --json -o cost.json --record train.jsonl -- ./train"},
      .translated = false,
      .run = run_measured,
  };
}

}  // namespace gpuscope::app
