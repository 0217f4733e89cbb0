#include <gpuscope/summary.hpp>

#include "cli/monitoring.hpp"
#include "cli/output.hpp"
#include "record/recording_file.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "terminal/console.hpp"
#include "terminal/pacer.hpp"
#include "view/values.hpp"

namespace gpuscope::app {
namespace {

MetricSet metrics_worth_recording() {
  return MetricSet::defaults() | MeterOptions().system.metrics |
         MetricSet{Metric::energy_joules, Metric::core_clock_mhz, Metric::memory_clock_mhz,
                   Metric::xid_errors,    Metric::last_xid,       Metric::instances};
}

int run_record(const Arguments& arguments) {
  const std::optional<std::string> path = arguments.text("--output");
  if (!path) throw std::invalid_argument("record needs -o FILE, or '-o -' for standard output");
  arguments.allow_one_of({"--count", "--duration"});
  const std::chrono::milliseconds interval = arguments.interval("--interval").value_or(std::chrono::seconds(1));
  const std::optional<std::uint64_t> count = arguments.count_from_one("--count");
  const std::optional<std::chrono::milliseconds> duration = arguments.duration("--duration");
  Options options = monitor_options(arguments, metrics_worth_recording());
  choose_command_lines(arguments, options.metrics);
  RecordingFile file(*path, options.replay_file);
  if (ascii_lower(*path).ends_with(".csv") || ascii_lower(*path).ends_with(".gz"))
    notify("a recording is plain JSON Lines, whatever its name. 'gpuscope --watch 1s -o NAME.csv' logs CSV");

  System& system = open_leaked_system(std::move(options));
  const Snapshot first = system.sample();
  require_gpu_to_watch(first);
  notify_problems(first);
  terminal::catch_stop_requests();
  file.append(first);

  const bool watched = *path != "-" && terminal::is_terminal(terminal::Stream::error);
  if (watched && !count && !duration) notify("recording to " + in_quotes(*path) + "; Ctrl-C stops");
  std::uint64_t written = 1;
  for (terminal::Pacer pacer(interval, duration); written != count && !system.finished() && pacer.wait(); ++written) {
    file.append(system.sample());
  }
  if (watched) notify("wrote " + counted(written, "sample") + ". Next: gpuscope report " + *path);
  return exit_done;
}

}  // namespace

Command record_command() {
  return {
      .name = "record",
      .topic = Topic::watch,
      .place = 3,
      .summary = "Append samples to a recording",
      .description =
          "Writes one status document a line (JSON Lines) until it is stopped. It appends to an existing "
          "recording, and refuses any other existing file. A kill loses at most the last line.",
      .options = {{"--output", "FILE", "The recording; - is standard output", "-o"},
                  {"--interval", "DURATION", "Time between samples (default 1s, at least 10ms)"},
                  {"--count", "N", "Stop after N samples"},
                  {"--duration", "DURATION", "Stop after this long"},
                  metrics_option(),
                  command_lines_option()},
      .unused_options = {"--json", "--color"},
      .examples = {"gpuscope record -o night.jsonl --duration 8h",
                   "gpuscope record -o - --interval 200ms | jq '.gpus[0].power_watts'"},
      .translated = false,
      .run = run_record,
  };
}

}  // namespace gpuscope::app
