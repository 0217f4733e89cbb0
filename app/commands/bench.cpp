#include <algorithm>
#include <gpuscope/bench.hpp>

#include "bench/bench_view.hpp"
#include "cli/monitoring.hpp"
#include "embedded/demo_bench_json.hpp"
#include "platform/child_process.hpp"
#include "speed_test/bench_json.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "terminal/console.hpp"
#include "view/language.hpp"
#include "view/progress.hpp"

namespace gpuscope::app {
namespace {

void write_bench(Output& output, const Arguments& arguments, const Json& document) {
  output.write_or_show(arguments.has("--json") ? document.pretty() : bench_text(document, output.style()));
}

int show_demo_bench(const Arguments& arguments, Output& output) {
  arguments.refuse({"--only", "--duration", "--force", "--id", "--replay"},
                   "needs a GPU to test, and --demo tests none");
  write_bench(output, arguments, Json::parse(embedded::demo_bench_json()));
  return exit_done;
}

BenchOptions bench_options(const Arguments& arguments) {
  BenchOptions options{monitor_options(arguments, {})};
  options.only = arguments.list("--only");
  options.duration = arguments.duration("--duration");
  options.force = arguments.has("--force");
  options.hang_timeout = arguments.duration("--timeout").value_or(options.hang_timeout);
  options.worker_program = platform::own_executable_path();
  return options;
}

int run_bench(const Arguments& arguments) {
  Output output(arguments);
  if (arguments.has("--demo")) return show_demo_bench(arguments, output);
  BenchOptions options = bench_options(arguments);
  ProgressLine line(terminal::is_terminal(terminal::Stream::error), {});
  options.on_progress = [&line, style = choose_style(arguments, false)](const BenchProgress& progress) {
    if (line.due()) line.show(bench_progress_text(progress), style.bar(progress.share, 16, Tone::plain));
  };
  options.should_stop = terminal::stop_requested;
  terminal::catch_stop_requests();
  const BenchResult result = bench(options);
  line.clear();

  const auto any_gpu = [&](auto has) { return std::any_of(result.gpus.begin(), result.gpus.end(), has); };
  if (arguments.has("--json") || !result.gpus.empty()) write_bench(output, arguments, speed_test::bench_json(result));
  if (result.gpus.empty() && result.complete) {
    std::vector<std::string> lines{tr_text("no usable GPU.")};
    for (const Problem& problem : result.problems) lines.push_back(tr_phrases(problem.message));
    lines.emplace_back(tr("'gpuscope doctor' looks closer; 'gpuscope bench --demo' shows a real result."));
    throw Failure(exit_no_gpu, join(lines, "\n"));
  }
  for (const Problem& problem : result.problems) notify(tr_phrases(problem.message));
  if (any_gpu([](const BenchGpu& gpu) { return gpu.verdict == BenchStatus::fault || gpu.in_use; }))
    return exit_answer_is_no;
  if (!result.complete) return exit_interrupted;
  return any_gpu([](const BenchGpu& gpu) { return gpu.verdict != BenchStatus::skipped; }) ? exit_done : exit_no_gpu;
}

}  // namespace

Command bench_command() {
  return {
      .name = "bench",
      .topic = Topic::identify,
      .place = 2,
      .summary = "Test whether each card is healthy, and as fast as it should be",
      .description =
          "It loads each NVIDIA GPU for a few seconds, checks every result, and sets each rate beside the card's own "
          "peak. A shortfall comes with its cause. It needs only the driver, and changes no setting.\n\n"
          "The tests are memory_read, memory_write, memory_copy, memory_patterns, fp32, fp64, tensor_fp16, "
          "host_to_device, device_to_host, peer, launch_latency and sustained, which is the burn-in.\n\n"
          "The exit status is 1 for a fault or a GPU that is in use, 3 if nothing could be tested, and 130 after "
          "Ctrl-C. A warning leaves it at 0.",
      .options = {{.name = "--only",
                   .value_name = "LIST",
                   .help = "Run these tests only; 'memory' is the first four",
                   .repeatable = true},
                  {"--duration", "DURATION", "Follow the tests with a burn-in this long, such as 10m"},
                  {"--force", "", "Test a GPU that others compute on too, without a verdict on speed"},
                  {"--timeout", "DURATION", "Take a GPU that is silent for this long as hung (default: 20s)"},
                  {"--demo", "", "Show a real card's result, and test nothing"}},
      .unused_options = {"--replay"},
      .examples = {"gpuscope bench", "gpuscope bench -i 2 --only memory,fp32", "gpuscope bench --duration 10m"},

      .run = run_bench,
  };
}

}  // namespace gpuscope::app
