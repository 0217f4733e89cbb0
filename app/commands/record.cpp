#include <gpuscope/summary.hpp>

#include "cli/command_lines.hpp"
#include "cli/monitoring.hpp"
#include "cli/output.hpp"
#include "cli/unused_options.hpp"
#include "record/recording_file.hpp"
#include "report/summary_text.hpp"
#include "support/timestamps.hpp"
#include "support/unicode.hpp"
#include "terminal/console.hpp"

namespace gpuscope::app {
namespace {

MetricSet metrics_worth_recording() {
  return MetricSet::defaults() | MeterOptions().system.metrics |
         MetricSet{Metric::energy_joules,    Metric::sm_occupancy_percent, Metric::core_clock_mhz,
                   Metric::memory_clock_mhz, Metric::xid_errors,           Metric::last_xid,
                   Metric::instances};
}

struct RecordPlan {
  std::chrono::milliseconds interval;
  std::optional<std::uint64_t> count;
  std::optional<std::chrono::milliseconds> duration;
};

RecordPlan record_plan(const Arguments& arguments) {
  arguments.allow_one_of({"--count", "--duration"});
  const RecordPlan plan{arguments.interval("--interval").value_or(std::chrono::seconds(1)), arguments.count("--count"),
                        arguments.duration("--duration")};
  if (plan.count == 0U) throw std::invalid_argument("--count: it must be at least 1");
  return plan;
}

/// Goes on after the first sample, and returns the number written in all.
std::uint64_t keep_recording(System& system, const RecordPlan& plan, RecordingFile& file) {
  const auto start = std::chrono::steady_clock::now();
  std::uint64_t written = 1;
  for (auto tick = start; written != plan.count && !system.finished(); ++written) {
    if (plan.duration && tick - start >= *plan.duration) break;
    tick = next_tick(tick, plan.interval);
    if (plan.duration) tick = std::min(tick, start + *plan.duration);
    if (!terminal::sleep_unless_stopped(tick)) break;
    file.append(system.sample());
  }
  return written;
}

int run_record(const Arguments& arguments) {
  const std::optional<std::string> path = arguments.text("--output");
  if (!path) throw std::invalid_argument("record needs -o FILE, or '-o -' for standard output");
  const RecordPlan plan = record_plan(arguments);
  Options options = monitor_options(arguments, metrics_worth_recording());
  choose_command_lines(arguments, options.metrics);
  RecordingFile file(*path, arguments);

  System& system = open_system(std::move(options));
  const Snapshot first = system.sample();
  require_usable_gpu(first);
  notify_problems(first);
  terminal::catch_stop_requests();
  file.append(first);

  const bool watched = *path != "-" && terminal::is_terminal(terminal::Stream::error);
  if (watched && !plan.count && !plan.duration) notify("recording to " + in_quotes(*path) + "; Ctrl-C stops");
  const std::uint64_t written = keep_recording(system, plan, file);
  if (watched) notify("wrote " + report::counted(written, "sample", "samples") + ". Next: gpuscope report " + *path);
  return exit_done;
}

}  // namespace

Command record_command() {
  Command command{
      .name = "record",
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
      .examples = {"gpuscope record -o night.jsonl --duration 8h",
                   "gpuscope record -o - --interval 200ms | jq '.gpus[0].power_watts'"},
      .run = run_record,
  };
  return hiding_options({"--json", "--lang", "--color"}, std::move(command));
}

}  // namespace gpuscope::app
