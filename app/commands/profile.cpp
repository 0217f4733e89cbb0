#include <utility>

#include "cli/foreground.hpp"
#include "embedded/demo_profile_json.hpp"
#include "embedded/injection_image.hpp"
#include "profile/profile_json.hpp"
#include "profile/saved/reader.hpp"
#include "profile/session.hpp"
#include "profile/showing.hpp"
#include "profile/views.hpp"
#include "run/measuring.hpp"
#include "summary/findings.hpp"

namespace gpuscope::app {
namespace {

void check_trace_file(const Arguments& arguments) {
  const std::optional<std::string> path = arguments.text("--trace");
  if (!path) return;
  if (path->empty() || path == "-") throw std::invalid_argument("--trace needs the name of a file");
  for (const std::string other : {"--output", "--record", "--replay"}) {
    if (path == arguments.text(other) || platform::same_file(*path, arguments.text(other).value_or("")))
      throw std::invalid_argument("--trace and " + other + " name the same file");
  }
  spare_saved_work("--trace", *path);
}

int show_demo_profile(const Arguments& arguments) {
  if (!arguments.trailing_command.empty())
    throw std::invalid_argument("--demo shows a saved profile, and runs no command");
  arguments.refuse({"--trace", "--delay", "--duration", "--record", "--interval", "--metrics", "--replay"},
                   "needs a command to profile, and --demo runs none");
  Output output(arguments, replaced_by_profile(arguments));
  LineReader demo = LineReader::over(embedded::demo_profile_json(), "the demo");
  output.write(saved_profile_report(arguments, demo, output.style()));
  return exit_done;
}

int run_profile(const Arguments& arguments) {
  if (arguments.has("--demo")) return show_demo_profile(arguments);
  if (arguments.trailing_command.empty()) {
    throw std::invalid_argument("profile needs a command: gpuscope profile -- CMD... (or --demo)");
  }
  const std::optional<std::size_t> top = arguments.count_from_one("--top");
  Measuring measuring(arguments, replaced_by_profile(arguments));
  check_trace_file(arguments);
  profiling::Session session({.meter = measuring.meter_options(),
                              .delay = arguments.duration("--delay").value_or(std::chrono::milliseconds(0)),
                              .duration = arguments.duration("--duration"),
                              .trace_file = arguments.text("--trace").value_or("")});
  measuring.run.status =
      run_trailing_command({.command = arguments.trailing_command,
                            .environment = session.inject(embedded::injection_image(), arguments.trailing_command)});
  profiling::ProfiledRun run{.command = profiling::ProfiledCommand{measuring.run.program, measuring.run.status}};
  bool first_try = true;
  const auto render = [&](const Style& style) {
    // A page that could not be written would be no use on standard error.
    if (!std::exchange(first_try, false) && !arguments.has("--json")) return profile_text(run, style, top);
    const bool follows_the_command = !arguments.has("--json") && !arguments.has("--output");
    return (follows_the_command ? "\n" : "") + profile_in_chosen_form(arguments, run, style);
  };
  const auto finish = [&] {
    run.profile = session.finish();
    recording::judge_ending(run.profile.summary, run.command->status);
    for (const Problem& problem : run.profile.summary.problems) {
      if (problem.code == "trace_not_written") measuring.note_failed_write();
    }
  };
  return measuring.conclude(finish, render);
}

}  // namespace

Command profile_command() {
  Command command{
      .name = "profile",
      .topic = Topic::explain,
      .place = 1,
      .summary = "Run a CUDA program, and say which kernels take the time and why the GPU waits",
      .description =
          "Traces an unmodified program and its children, without root: every kernel and copy, where the GPU's time "
          "went, and findings with a next step. Streams, signals and the exit status pass through, and the command "
          "runs even where it cannot be traced. -o NAME.html writes a page, and 'gpuscope report' shows and compares "
          "what --json -o FILE has saved.",
      .trailing_command = "The command to run and profile",
      .options = {{"--trace", "FILE", "Also write a timeline that Perfetto opens"},
                  top_option(),
                  {"--delay", "DURATION", "Start tracing this long after the command"},
                  {"--duration", "DURATION", "Trace for this long; the command goes on untraced"},
                  {"--demo", "", "Show a real profile from an H100, and run nothing"}},
      .examples = {"gpuscope profile -- python train.py", "gpuscope profile --delay 30s --duration 5s -- ./sim",
                   "gpuscope profile --json -o before.json --trace timeline.json -- ./sim"},

      .run = run_profile,
  };
  for (Option& option : Measuring::options()) command.options.push_back(std::move(option));
  return command;
}

}  // namespace gpuscope::app
