#include "cli/foreground.hpp"
#include "embedded/injection_image.hpp"
#include "profile/profile_json.hpp"
#include "profile/session.hpp"
#include "run/measuring.hpp"

namespace gpuscope::app {
namespace {

int run_profile(const Arguments& arguments) {
  if (arguments.trailing_command.empty()) {
    throw std::invalid_argument("profile needs a command: gpuscope profile -- CMD...");
  }
  Measuring measuring(arguments);
  profiling::Session session({.meter = measuring.meter_options(),
                              .delay = arguments.duration("--delay").value_or(std::chrono::milliseconds(0)),
                              .duration = arguments.duration("--duration"),
                              .trace_file = arguments.text("--trace").value_or("")});
  measuring.run.status =
      run_trailing_command({.command = arguments.trailing_command,
                            .environment = session.inject(embedded::injection_image(), arguments.trailing_command)});
  Profile profile;
  return measuring.conclude([&] { profile = session.finish(); },
                            [&](const Style&) { return profiling::to_json(profile).pretty(); });
}

}  // namespace

Command profile_command() {
  Command command{
      .name = "profile",
      .summary = "Run a CUDA program, and say which kernels take the time and why the GPU waits",
      .description =
          "Traces an unmodified program and its children, without root: every kernel and copy, where the GPU's time "
          "went, and findings with a next step. Streams, signals and the exit status pass through, and the command "
          "runs even where it cannot be traced.",
      .trailing_command = "The command to run and profile",
      .options = {{"--trace", "FILE", "Also write a timeline that Perfetto opens"},
                  {"--top", "N", "Show this many kernels (default: as many as fit one screen)"},
                  {"--delay", "DURATION", "Start tracing this long after the command"},
                  {"--duration", "DURATION", "Trace for this long; the command goes on at full speed"}},
      .examples = {"gpuscope profile -- python train.py", "gpuscope profile --delay 30s --duration 5s -- ./sim",
                   "gpuscope profile --json -o before.json --trace timeline.json -- ./sim"},
      .translated = false,
      .run = run_profile,
  };
  for (Option& option : Measuring::options()) command.options.push_back(std::move(option));
  return command;
}

}  // namespace gpuscope::app
