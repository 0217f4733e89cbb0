#include "plan/plan.hpp"

#include <gpuscope/properties.hpp>

#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "cli/monitoring.hpp"
#include "cli/output.hpp"
#include "plan/plan_view.hpp"
#include "terminal/console.hpp"
#include "view/progress.hpp"

namespace gpuscope::app {
namespace {

PlanRequest plan_request(const Arguments& arguments) {
  return {.input = {.path = arguments.operands.empty() ? std::nullopt : std::optional(arguments.operands.front()),
                    .kernel = arguments.text("--kernel"),
                    .include_folders = arguments.texts("--include"),
                    .macros = arguments.texts("--define")},
          .registers = arguments.count("--registers"),
          .static_shared_bytes = arguments.size("--static-shared"),
          .launch = {.block = arguments.parsed("--block", parse_dim3),
                     .grid = arguments.parsed("--grid", parse_dim3),
                     .dynamic_shared_bytes = arguments.size("--dynamic-shared").value_or(0),
                     .shared_opt_in = arguments.has("--shared-opt-in")},
          .work = arguments.parsed("--work", parse_dim3),
          .per_thread = arguments.count_from_one("--per-thread").value_or(1),
          .sm_count = arguments.count_from_one("--sm-count")};
}

PlannedCard named_card(const std::string& query) {
  if (std::optional<PlannedCard> card = card_from_catalog(query)) return std::move(*card);
  throw Failure(exit_answer_is_no, unknown_card_text(query));
}

PlannedCard local_card(const Arguments& arguments, Output& output) {
  const Snapshot snapshot = open_leaked_system(monitor_options(arguments, property_metrics())).sample();
  check_selection(snapshot.problems);
  if (std::optional<PlannedCard> card = card_from_snapshot(snapshot, !arguments.has("--id"))) return std::move(*card);

  const std::string message =
      "found no NVIDIA GPU with known limits to plan for. Name a card, such as --gpu 'RTX 4090' or --gpu 8.9.";
  std::vector<Problem> problems = snapshot.problems;
  problems.push_back({"gpuscope", "no_cuda_gpu", message});
  if (arguments.has("--json")) output.write(plan_json(problems).pretty());
  notify_problems(snapshot);
  throw Failure(exit_no_gpu, message);
}

Plan plan_unless_stopped(const PlannedCard& card, const PlanRequest& request) {
  try {
    return make_plan(card, request);
  } catch (const std::runtime_error& error) {
    if (terminal::stop_requested()) throw Failure(exit_interrupted, error.what());
    throw;
  }
}

int run_plan(const Arguments& arguments) {
  arguments.allow_one_of({"--gpu", "--id"});
  PlanRequest request = plan_request(arguments);
  ProgressLine progress(terminal::is_terminal(terminal::Stream::error), std::chrono::milliseconds(250));
  request.input.on_progress = [&](std::uint64_t read, std::uint64_t total) { progress.show_read(read, total); };
  // Ctrl-C ends us at once, until there is a compiler's temporary folder to remove first.
  request.input.give_up = [] {
    terminal::catch_stop_requests();
    return terminal::stop_requested();
  };
  Output output(arguments);
  const std::optional<std::string> query = arguments.text("--gpu");
  const Plan plan = plan_unless_stopped(query ? named_card(*query) : local_card(arguments, output), request);
  progress.clear();
  output.write(arguments.has("--json") ? plan_json(plan).pretty() : draw_plan(plan, output.style()));
  return plan.fits() ? exit_done : exit_answer_is_no;
}

}  // namespace

Command plan_command() {
  return {
      .name = "plan",
      .topic = Topic::launch,
      .place = 2,
      .summary = "Check a kernel launch and predict its occupancy, on any card",
      .description =
          "Every option is optional: what is given is judged. It ends with 1 when a launch does not fit. "
          "The highest occupancy is not always the fastest launch: gpuscope tune measures that.",
      .operand = {"FILE",
                  "A build log with nvcc's -Xptxas -v or cuobjdump's -res-usage (- reads it from standard input), "
                  "a .cu source, PTX, or a binary"},
      .options =
          {
              {"--gpu", "QUERY", "A card's name, PCI id or compute capability (default: CUDA's first GPU here)"},
              {"--kernel", "NAME", "Only this kernel: name, ns::name or name<float>"},
              {"--block", "XxYxZ", "Threads a block, such as 256 or 16x16 (default: the suggested block)"},
              {"--grid", "XxYxZ", "Blocks in the grid"},
              {"--registers", "N", "Registers a thread, in place of the compiler's figure"},
              {"--static-shared", "SIZE", "Static shared memory a block, likewise"},
              {"--dynamic-shared", "SIZE", "Dynamic shared memory a block"},
              {"--shared-opt-in", "", "The kernel opts in to more than 48 KiB of shared memory"},
              {"--work", "N", "Work items in all, such as 1e8 or 4096x4096; gives the grid and its waves"},
              {"--per-thread", "N", "Work items a thread (default 1)"},
              {"--sm-count", "N", "SMs, where the card's name does not tell, or for a MIG instance"},
              {.name = "--include",
               .value_name = "DIR",
               .help = "Look for a source's headers here",
               .short_name = "-I",
               .repeatable = true},
              {.name = "--define",
               .value_name = "NAME=VALUE",
               .help = "Define a macro for a source",
               .short_name = "-D",
               .repeatable = true},
          },
      .examples = {"gpuscope plan --gpu 'RTX 4090' --block 512 --registers 162",
                   "nvcc -arch=sm_90 -Xptxas -v -c sim.cu 2>&1 | gpuscope plan - --gpu 9.0",
                   "gpuscope plan kernel.cu --work 1e8 --per-thread 64", "gpuscope plan ./sim --gpu 'RTX 5090'"},
      .run = run_plan,
  };
}

}  // namespace gpuscope::app
