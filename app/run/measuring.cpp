#include "run/measuring.hpp"

#include <system_error>
#include <utility>

#include "cli/monitoring.hpp"
#include "terminal/console.hpp"
#include "terminal/foreground.hpp"

namespace gpuscope::app {
namespace {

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
}

MeterOptions meter_options_of(const Arguments& arguments) {
  MeterOptions options;
  options.system = monitor_options(arguments, options.system.metrics);
  choose_command_lines(arguments, options.system.metrics);
  options.interval = arguments.interval("--interval").value_or(options.interval);
  options.launcher = true;
  return options;
}

}  // namespace

std::vector<Option> Measuring::options() {
  return {{"--output", "FILE", "Write the summary to FILE instead of standard error; - is standard output", "-o"},
          {"--record", "FILE", "Also append the samples to this recording"},
          {"--interval", "DURATION", "Time between samples (default 200ms, at least 10ms)"},
          metrics_option(),
          command_lines_option()};
}

Measuring::Measuring(const Arguments& arguments, SavedWork replaces)
    : run{.program = arguments.trailing_command.front()},
      arguments_(arguments),
      meter_options_(meter_options_of(arguments)),
      output_(arguments, replaces) {
  if (const auto path = arguments.text("--record")) recording_.emplace(*path, meter_options_.system.replay_file);
  meter_options_.on_sample = [this](const Snapshot& snapshot) { keep_sample(snapshot); };
  check_summary_file(arguments);
}

void Measuring::keep_sample(const Snapshot& snapshot) {
  const bool before_start = std::exchange(before_start_, false);
  if (before_start) check_selection(snapshot.problems);
  run.history.add(snapshot);
  try {
    if (recording_) recording_->append(snapshot);
  } catch (const std::system_error& error) {
    if (before_start) throw;
    recording_.reset();
    note_failed_write();
    notify(std::string(error.what()) + ". The recording ends here; the command goes on.");
  }
}

// What cannot go where it should goes to standard error.
void Measuring::deliver(const std::function<std::string(const Style&)>& render) {
  if (arguments_.has("--output")) {
    try {
      return output_.write(render(output_.style()));
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::broken_pipe) return;
      notify(error.what());
      note_failed_write();
    }
  }
  Style style = choose_style(arguments_, terminal::is_terminal(terminal::Stream::error));
  if (const auto size = terminal::terminal_size(terminal::Stream::error)) {
    style.columns = static_cast<std::size_t>(size->columns);
    style.rows = static_cast<std::size_t>(size->rows);
  }
  terminal::write_standard_error(render(style));
}

int Measuring::conclude(const std::function<void()>& finish, const std::function<std::string(const Style&)>& render) {
  try {
    finish();
    deliver(render);
  } catch (const std::exception& error) {
    notify(error.what());
    note_failed_write();
  }
  return run.status.succeeded() && !all_written_ ? exit_bad_input : terminal::pass_status_on(run.status);
}

}  // namespace gpuscope::app
