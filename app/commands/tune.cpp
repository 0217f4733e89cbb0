#include <algorithm>
#include <system_error>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/unused_options.hpp"
#include "platform/files.hpp"
#include "support/format.hpp"
#include "terminal/console.hpp"
#include "tune/session.hpp"

namespace gpuscope::app {
namespace {

void refuse_tune_options(const Arguments& arguments, std::initializer_list<std::string_view> options,
                         std::string_view why) {
  for (const std::string_view option : options) {
    if (arguments.has(option)) throw std::invalid_argument(format_text("{} {}", option, why));
  }
}

void check_tune_subject(const Arguments& arguments) {
  const bool is_program = !arguments.trailing_command.empty();
  const bool is_example = arguments.has("--example");
  if (int{is_program} + int{is_example} + int{!arguments.operands.empty()} != 1) {
    throw std::invalid_argument(
        "give one thing to tune: a SOURCE with --kernel, a program after --, or --example monte-carlo\n"
        "'gpuscope tune --help' has examples.");
  }
  refuse_tune_options(arguments, {"--replay", "--demo"}, "has no GPU to measure on; tune needs a real one");
  if (is_program) {
    refuse_tune_options(
        arguments,
        {"--kernel", "--arg", "--constant", "--dynamic-shared", "--include", "--define", "--compiler-option"},
        "is for a kernel, not for a finished program");
  } else {
    refuse_tune_options(arguments, {"--template", "--time-regex", "--result-regex"},
                        "is for a finished program, given after --");
  }
  if (is_example) refuse_tune_options(arguments, {"--kernel", "--arg", "--per-thread"}, "is set by the example");
}

/// Output guards the source; these are the other files that a search reads.
void protect_tune_inputs(const Arguments& arguments) {
  const std::string output = arguments.text("--output").value_or("-");
  std::vector<std::string> inputs = arguments.texts("--template");
  inputs.insert(inputs.end(), arguments.trailing_command.begin(), arguments.trailing_command.end());
  for (const std::string_view option : {"--arg", "--constant"}) {
    for (const std::string& text : arguments.texts(option)) inputs.push_back(text.substr(text.find('=') + 1));
  }
  for (const std::string& input : inputs) {
    if (output != "-" && platform::same_file(input, output)) {
      throw std::invalid_argument("-o would write over an input; choose another file");
    }
  }
}

int tune_exit_status(const TuneReport& report) {
  const auto& timings = report.found.timings;
  const bool any_wrong = std::any_of(timings.begin(), timings.end(),
                                     [](const Timing& timing) { return timing.status == TuneStatus::wrong; });
  return !report.found.best || any_wrong || (report.analytic && !report.analytic->agrees) ? exit_answer_is_no
                                                                                          : exit_done;
}

/// A long search is not lost to an -o that cannot be written.
void write_tune_report(Output& output, const std::string& text) {
  try {
    output.write(text);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::broken_pipe) terminal::write_standard_error(text);
    throw;
  }
}

int run_tune(const Arguments& given) {
  check_tune_subject(given);
  protect_tune_inputs(given);
  Output output(given);
  const Arguments arguments = given.has("--example") ? with_monte_carlo_example(given) : given;
  const TuneJob job = read_tune_job(arguments);
  try {
    const TuneReport report =
        arguments.trailing_command.empty() ? tune_kernel(job, arguments) : tune_program(job, arguments);
    write_tune_report(output, arguments.has("--json") ? tune_json(report).pretty() : tune_text(report, output.style()));
    return tune_exit_status(report);
  } catch (const Failure& failure) {
    if (arguments.has("--json")) output.write(tune_json_without_gpu(failure.what()).pretty());
    throw;
  }
}

Option repeatable_tune_option(std::string_view name, std::string_view value, std::string_view help,
                              std::string_view letter = {}) {
  return {.name = name, .value_name = value, .help = help, .short_name = letter, .repeatable = true};
}

}  // namespace

Command tune_command() {
  Command command{
      .name = "tune",
      .topic = Topic::launch,
      .summary = "Measure which launch of a kernel or program is fastest",
      .description =
          "Tries every block with every value of each parameter, checks the outputs, and measures the leaders again. "
          "A parameter that no --arg names becomes a macro.\n\n"
          "An --arg is a scalar (i32=7, i32=work, i32=PARAM, u64=seed), a struct (bytes=FILE) or a buffer "
          "(f32[N]=zero, random, a number or FILE.npy). The prefix out: compares a buffer's elements, and sum: their "
          "sum.\n\n"
          "{block}, {grid}, {seed} and {PARAM} are replaced in a program's arguments and --template; {block} and "
          "{PARAM} also in --kernel and -D.",
      .operand = {"SOURCE", "A .cu file of device code, PTX or a cubin"},
      .trailing_command = "A finished program to tune from outside, started without a shell",
      .options =
          {
              {"--example", "NAME", "Tune a built-in kernel: monte-carlo", "", {"monte-carlo"}},
              {"--kernel", "NAME", "The kernel, such as transport or 'sim::tile<float, {block}>'"},
              {"--work", "N", "The items that the grid must cover, such as 1e8 or 4096x4096"},
              repeatable_tune_option("--block", "LIST", "Blocks to try, such as 128,256,16x16 (default: 32 to 1024)"),
              repeatable_tune_option("--param", "NAME=LIST", "Another setting to vary"),
              {"--per-thread", "NAME", "The parameter that says how many items a thread takes"},
              repeatable_tune_option("--arg", "SPEC", "Each argument of the kernel, in order"),
              repeatable_tune_option("--constant", "NAME=FILE", "Fill a __constant__ table from raw bytes or .npy"),
              {"--dynamic-shared", "SIZE", "Dynamic shared memory, such as 16K or 'block*4'"},
              repeatable_tune_option("--include", "DIR", "Look for headers here", "-I"),
              repeatable_tune_option("--define", "NAME=VALUE", "Define a macro", "-D"),
              repeatable_tune_option("--compiler-option", "OPTION", "For NVRTC: --compiler-option=--use_fast_math"),
              {"--template", "FILE", "The program's input file; a filled-in copy is passed as {file}"},
              {"--time-regex", "REGEX", "Time the program by the figure that this group finds in its output"},
              repeatable_tune_option("--result-regex", "REGEX",
                                     "Compare what these groups find in the program's output"),
              {"--check", "HOW", "exact, close[:RTOL], statistical or none (default: integers exact, floats close)"},
              {"--reference", "SETTINGS", "The configuration whose output is right, such as block=64,unroll=1"},
              {"--budget", "DURATION", "End the whole search within this time"},
              {"--timeout", "DURATION", "Give up a run after this (default: 20 times the first run, at least 3s)"},
              {"--exhaustive", "", "Measure every configuration ten times or more, and drop none"},
          },
      .examples = {"gpuscope tune --example monte-carlo",
                   "gpuscope tune transport.cu --kernel transport --work 67108864 --param histories=1,16,256 "
                   "--per-thread histories --arg 'out:u64[1]=zero' --arg i32=work",
                   "gpuscope tune --block 64,128,256 --param histories=10,100 -- ./sim {block} {histories}"},
      .run = run_tune,
  };
  return hiding_options({"--replay", "--demo"}, std::move(command));
}

}  // namespace gpuscope::app
