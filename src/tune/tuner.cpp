#include "tune/tuner.hpp"

#include <algorithm>
#include <gpuscope/system.hpp>

#include "snapshot/selection.hpp"
#include "support/phrase.hpp"
#include "support/unicode.hpp"
#include "tune/disturbance.hpp"
#include "tune/kernel/kernel_runner.hpp"
#include "tune/program/program_runner.hpp"

namespace gpuscope::tuning {

std::string uuid_of(const std::string& selector) {
  if (selector.empty()) return {};
  Options options;
  options.metrics = {};
  options.devices = {selector};
  const Snapshot snapshot = System(options).sample();
  check_selection(snapshot.problems);
  std::string problems;
  for (const Problem& problem : snapshot.problems) problems += '\n' + problem.message;
  if (snapshot.gpus.empty()) throw NoGpu(phrase("no usable GPU.") + problems);
  const Gpu& gpu = snapshot.gpus.front();
  if (gpu.vendor != "nvidia") throw NoGpu(phrase("{} does not run CUDA", gpu.name));
  const bool usable = gpu.uuid && (gpu.state == State::ok || gpu.state == State::asleep);
  if (!usable)
    throw NoGpu(phrase("GPU {} is not usable; 'gpuscope doctor' looks closer.", in_quotes(selector)) + problems);
  return *gpu.uuid;
}

namespace {

void expect_scatter(SearchPlan& plan, bool takes_seed, const std::string& how_to_pass_it) {
  plan.takes_seed = takes_seed;
  plan.remedy_for_scatter = phrase("for random numbers, use --check statistical{:s}; for rounding, --check close:RTOL",
                                   takes_seed ? "" : phrase(" and {:s}", how_to_pass_it));
}

class Tuner {
 public:
  Tuner(const TuneRequest& request, const TuneHost& host) : request_(request), host_(host), report_{job_of(request)} {}

  TuneReport run() && {
    try {
      request_.command.empty() ? tune_kernel() : tune_program();
    } catch (const NoGpu& error) {
      report_.found.end = host_.should_stop() ? TuneEnd::interrupted : TuneEnd::no_gpu;
      if (report_.found.end == TuneEnd::no_gpu) report_.problem = error.what();
    }
    for (std::string& line : report_.lines_to_paste) line = plain_text(line);
    report_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
    return std::move(report_);
  }

 private:
  void tune_kernel() {
    const Job& job = report_.job;
    const KernelJob kernel = kernel_job_of(request_, job);
    SearchPlan plan = job.space.plan(job.reference);
    expect_scatter(plan, kernel.passes("seed"), phrase("pass the kernel its seed as --arg u64=seed"));
    report_.tolerances = kernel.tolerances;
    report_.subject = plain_text(kernel.kernel);
    host_.on_start();
    KernelRunner runner(job, kernel, plan.order, uuid_of(request_.gpu), host_);
    report_.gpu = runner.gpu();
    run_search(runner, plan, runner.gpu().uuid);

    const SearchResult& found = report_.found;
    if (request_.monte_carlo_example && found.best && found.end == TuneEnd::finished) {
      const Trial trial = runner.run({*found.best, 0, true, plan.first_limit, host_.should_stop});
      if (trial.outputs) report_.analytic = check_against_theory(*trial.outputs, job.work->count());
    }
    runner.require_some_binary();
    note_output_check(kernel.has_outputs(), phrase("put out: before a buffer's --arg"));
    if (const auto judged = found.best ? found.best : found.reference; judged && runner.changed_nothing(*judged)) {
      report_.found.warnings.emplace_back(
          phrase("no out: or sum: buffer changed, so the kernel may have done no work, and then its times and the "
                 "check of its output mean nothing; look at its arguments"));
    }
    report_.binaries_compiled = runner.compiled_count();
    if (found.best) report_.lines_to_paste = kernel.lines_to_paste(job, *found.best);
  }

  void tune_program() {
    report_.subject = plain_text(request_.command.front());
    const std::string uuid = uuid_of(request_.gpu);
    ProgramRunner runner(report_.job, request_, uuid);
    host_.on_start();
    SearchPlan plan = report_.job.space.plan(report_.job.reference);
    plan.first_limit = std::chrono::hours(1);
    expect_scatter(plan, runner.takes_seed(), phrase("pass the program its seed as {}", "{seed}"));
    for (bool done = false; !done;) {
      try {
        run_search(runner, plan, uuid);
        done = true;
      } catch (const DecimalMarkLearnt&) {  // NOLINT(bugprone-empty-catch): it comes once at most for each figure
      }
    }
    report_.rate = runner.figures().rate_scale();
    for (std::string& warning : runner.figures().warnings()) report_.found.warnings.push_back(std::move(warning));
    note_output_check(!request_.result_patterns.empty(), phrase("give --result-regex"));
    if (report_.found.best) report_.lines_to_paste = runner.lines_to_paste(*report_.found.best);
  }

  void run_search(Runner& runner, const SearchPlan& plan, const std::string& uuid) {
    SearchOptions options = report_.job.search;
    options.on_progress = host_.on_progress;
    if (host_.on_progress && !request_.rate_pattern.empty()) {
      options.on_progress = [this](TuneProgress progress) {
        progress.best_milliseconds.reset();
        host_.on_progress(progress);
      };
    }
    options.should_stop = host_.should_stop;
    if (options.budget) {
      *options.budget -=
          std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - began_);
    }
    DisturbanceWatch watch(uuid);
    report_.found = search(runner, plan, options);
    for (std::string& warning : watch.finish()) report_.found.warnings.push_back(std::move(warning));
  }

  void note_output_check(bool has_outputs, const std::string& remedy) {
    SearchResult& found = report_.found;
    const bool wanted = report_.job.search.check != OutputCheck::none;
    report_.outputs_compared = has_outputs && wanted;
    const auto is_ok = [](const Timing& timing) { return timing.status == TuneStatus::ok; };
    if (!found.best && std::any_of(found.timings.begin(), found.timings.end(), is_ok)) {
      found.warnings.emplace_back(phrase("name a configuration that you trust with --reference"));
    }
    if (wanted && !has_outputs && found.best) {
      found.warnings.push_back(phrase("no output was compared, so a wrong answer could win; {:s}", remedy));
    }
  }

  const TuneRequest& request_;
  const TuneHost& host_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  TuneReport report_;
};

}  // namespace

TuneReport run_tuning(TuneRequest request, const TuneHost& host) {
  request.check_options();
  if (request.monte_carlo_example) fill_in_monte_carlo(request);
  return Tuner(request, host).run();
}

}  // namespace gpuscope::tuning
