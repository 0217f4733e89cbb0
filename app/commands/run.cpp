#include "cli/foreground.hpp"
#include "run/measuring.hpp"
#include "summary/findings.hpp"
#include "summary/notes.hpp"

namespace gpuscope::app {
namespace {

int run_measured(const Arguments& arguments) {
  if (arguments.trailing_command.empty()) throw std::invalid_argument("run needs a command: gpuscope run -- CMD...");
  Measuring measuring(arguments);
  MeasuredRun& run = measuring.run;
  Meter meter(measuring.meter_options());
  run.status = run_trailing_command({.command = arguments.trailing_command});
  return measuring.conclude(
      [&] {
        run.summary = meter.finish();
        run.history.finish();
        recording::judge_ending(run.summary, run.status);
      },
      [&](const Style& style) {
        return arguments.has("--json") ? recording::run_json(run.summary, run.program, run.status).pretty()
                                       : run_text(run, style);
      });
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .topic = Topic::explain,
      .place = 2,
      .summary = "Run a command, and say what it did with the GPU",
      .description =
          "Like time, for the GPU: wall time, the command's own peak memory, busy and SM active, energy and "
          "throttling. Streams, signals and the exit status pass through, and the command runs even where "
          "there is no GPU.",
      .trailing_command = "The command to run and measure",
      .options = Measuring::options(),
      .examples = {"gpuscope run -- python train.py",
                   "gpuscope run --json -o cost.json --record train.jsonl -- ./train"},

      .run = run_measured,
  };
}

}  // namespace gpuscope::app
