#include "tune/session.hpp"

#include <algorithm>

#include "cli/monitoring.hpp"
#include "cli/output.hpp"
#include "support/format.hpp"
#include "support/unicode.hpp"
#include "terminal/console.hpp"
#include "tune/disturbance.hpp"
#include "tune/kernel_runner.hpp"
#include "tune/program_runner.hpp"
#include "view/width.hpp"

namespace gpuscope::app {
namespace {

using SessionClock = std::chrono::steady_clock;

/// One line that rewrites itself on a terminal. A log gets a line every ten seconds.
class TuneProgressLine {
 public:
  explicit TuneProgressLine(const Arguments& arguments)
      : on_terminal_(terminal::is_terminal(terminal::Stream::error)),
        style_(choose_style(arguments, false)),
        pause_(on_terminal_ ? 100 : 10'000),
        due_(SessionClock::now() + (on_terminal_ ? std::chrono::milliseconds(0) : pause_)) {}
  ~TuneProgressLine() { redraw(""); }
  TuneProgressLine(const TuneProgressLine&) = delete;
  TuneProgressLine& operator=(const TuneProgressLine&) = delete;

  void show(const TuneProgress& progress) {
    if (SessionClock::now() < due_) return;
    due_ = SessionClock::now() + pause_;
    std::string line = progress.finalists > 0 ? format_text("measuring the best {} again", progress.finalists)
                                              : format_text("{} of {} tried", progress.tried, progress.total);
    if (progress.best_milliseconds) line += ", best " + milliseconds_figure(*progress.best_milliseconds) + " ms";
    if (!on_terminal_) return notify(line);
    redraw(style_.bar(static_cast<double>(progress.tried) / static_cast<double>(progress.total), 16, Tone::plain) +
           " " + line);
  }

 private:
  void redraw(const std::string& line) {
    if (width_ == 0 && line.empty()) return;
    terminal::write_standard_error("\r" + std::string(width_, ' ') + "\r" + line);
    width_ = display_width(line);
  }

  bool on_terminal_;
  Style style_;
  std::chrono::milliseconds pause_;
  SessionClock::time_point due_;
  std::size_t width_ = 0;
};

/// Of the GPU that -i chooses; empty without -i.
std::string chosen_gpu_uuid(const Arguments& arguments) {
  if (!arguments.has("--id")) return {};
  Options options;
  options.metrics = {};
  options.devices = arguments.list("--id");
  if (options.devices.size() != 1) throw std::invalid_argument("-i: tune measures on one GPU");
  const Snapshot snapshot = open_system(std::move(options)).sample();
  require_usable_gpu(snapshot);
  const Gpu& gpu = snapshot.gpus.front();
  if (gpu.vendor != "nvidia" || !gpu.uuid) throw Failure(exit_no_gpu, gpu.name + " does not run CUDA");
  return *gpu.uuid;
}

void run_tune_search(tuning::Runner& runner, const tuning::SearchPlan& plan, const Arguments& arguments,
                     SessionClock::time_point began, TuneReport& report) {
  TuneProgressLine line(arguments);
  SearchOptions options = report.job.search;
  options.on_progress = [&](const TuneProgress& progress) { line.show(progress); };
  options.should_stop = terminal::stop_requested;
  if (options.budget)
    *options.budget -= std::chrono::duration_cast<std::chrono::milliseconds>(SessionClock::now() - began);
  tuning::DisturbanceWatch watch(report.gpu_uuid);
  report.found = tuning::search(runner, plan, options);
  for (std::string& warning : watch.finish()) report.found.warnings.push_back(std::move(warning));
  report.seconds = std::chrono::duration<double>(SessionClock::now() - began).count();
}

void note_output_check(TuneReport& report, bool has_outputs, const std::string& remedy) {
  const bool wanted = report.job.search.check != OutputCheck::none;
  report.outputs_compared = has_outputs && wanted;
  const auto& timings = report.found.timings;
  const auto is_ok = [](const Timing& timing) { return timing.status == TuneStatus::ok; };
  if (!report.found.best && std::any_of(timings.begin(), timings.end(), is_ok)) {
    report.found.warnings.emplace_back("name a configuration that you trust with --reference");
  }
  if (wanted && !has_outputs && report.found.best) {
    report.found.warnings.push_back("no output was compared, so a wrong answer could win; " + remedy);
  }
}

/// Where nothing compiles, the source is at fault rather than any configuration.
void require_some_binary(const tuning::SearchResult& found, const std::string& compiler_log) {
  const auto& timings = found.timings;
  const auto failure = std::find_if(timings.begin(), timings.end(),
                                    [](const Timing& timing) { return timing.status == TuneStatus::compile_failed; });
  const bool some_ran = std::any_of(timings.begin(), timings.end(),
                                    [](const Timing& timing) { return timing.status < TuneStatus::compile_failed; });
  if (failure == timings.end() || some_ran) return;
  throw std::invalid_argument(compiler_log.empty() ? failure->message : "no configuration compiles:\n" + compiler_log);
}

void check_example_tally(KernelRunner& runner, TuneReport& report) {
  const tuning::Trial trial =
      runner.run({*report.found.best, 0, true, tuning::SearchPlan{}.first_limit, terminal::stop_requested});
  if (trial.outputs) report.analytic = check_against_theory(*trial.outputs, report.job.work->count());
}

}  // namespace

TuneReport tune_kernel(const TuneJob& job, const Arguments& arguments) {
  const SessionClock::time_point began = SessionClock::now();
  const bool is_example = arguments.has("--example");
  const KernelJob kernel = read_kernel_job(arguments, job, is_example ? monte_carlo_source() : "");
  const tuning::SearchPlan plan = job.space.plan(job.reference);
  terminal::catch_stop_requests();
  KernelRunner runner(job, kernel, plan.order, chosen_gpu_uuid(arguments));

  TuneReport report{
      .job = job, .subject = plain_text(kernel.kernel), .gpu_name = runner.gpu().name, .gpu_uuid = runner.gpu().uuid};
  run_tune_search(runner, plan, arguments, began, report);
  if (is_example && report.found.best && report.found.end == TuneEnd::finished) check_example_tally(runner, report);
  require_some_binary(report.found, runner.first_compiler_log());
  note_output_check(report, kernel.has_outputs(), "put out: before a buffer's --arg");
  report.binaries_compiled = runner.compiled_count();
  if (report.found.best) report.lines_to_paste = kernel_lines_to_paste(job, kernel, *report.found.best);
  return report;
}

TuneReport tune_program(const TuneJob& job, const Arguments& arguments) {
  const SessionClock::time_point began = SessionClock::now();
  TuneReport report{
      .job = job, .subject = plain_text(arguments.trailing_command.front()), .gpu_uuid = chosen_gpu_uuid(arguments)};
  ProgramRunner runner(job, arguments, report.gpu_uuid);
  terminal::catch_stop_requests();
  tuning::SearchPlan plan = job.space.plan(job.reference);
  plan.first_limit = std::chrono::hours(1);
  run_tune_search(runner, plan, arguments, began, report);
  note_output_check(report, runner.has_outputs(), "give --result-regex");
  if (const auto best = report.found.best) {
    report.lines_to_paste = {command_line_to_paste(runner.command_to_show(*best))};
    if (arguments.has("--template"))
      report.lines_to_paste.push_back("# {file} is the template with " + job.space.describe(*best));
  }
  return report;
}

}  // namespace gpuscope::app
