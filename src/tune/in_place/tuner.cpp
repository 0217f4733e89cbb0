#include "tune/in_place/tuner.hpp"

#include <algorithm>

#include "cuda/driver.hpp"
#include "platform/environment.hpp"
#include "snapshot/snapshot_json.hpp"
#include "support/phrase.hpp"
#include "support/unicode.hpp"
#include "tune/disturbance.hpp"
#include "tune/in_place/kernel_result.hpp"
#include "tune/kernel/worker.hpp"
#include "tune/program/program_runner.hpp"

namespace gpuscope::tuning {
namespace {

class InPlaceTuner {
 public:
  InPlaceTuner(const TuneRequest& request, const TuneHost& host) : request_(request), host_(host) {}

  Json run() {
    // A mistake in the options should not wait for the program.
    const Candidates sample(request_, {{1}, {256}, 1024});
    host_.on_start();
    try {
      if (platform::is_macos()) throw NoGpu(cuda::no_cuda_on_macos);
      platform::ChildOptions program{.command = request_.command};
      const std::string uuid = uuid_of(request_.gpu);
      if (!uuid.empty()) program.environment.emplace_back("CUDA_VISIBLE_DEVICES", uuid);
      const std::string library = host_.injected_library.empty() ? injected_library_of(host_.worker_program)
                                                                 : std::string(host_.injected_library);
      survey_ = survey_program(program, request_, library, host_, [this] { return is_over(); });
      runs_ = 1;
      if (!survey_.kernels.empty()) tune_kernels(program, library, uuid);
    } catch (const NoGpu& error) {
      survey_.problem = {"cuda", "no_gpu", error.what()};
    } catch (const platform::StartError& error) {
      explain_shell_syntax(request_.command, error);
      throw;
    }
    return document();
  }

 private:
  Milliseconds elapsed() const { return std::chrono::steady_clock::now() - began_; }
  bool is_over() const {
    return host_.should_stop() || (request_.search.budget && elapsed() >= *request_.search.budget);
  }

  /// A kernel's stops have the ids 2i, where its first launch is only checked, and 2i + 1, where it is tuned.
  std::vector<relaunch::Stop> plan_stops() {
    std::vector<relaunch::Stop> stops;
    for (const SurveyedKernel& kernel : survey_.kernels) {
      const std::size_t index = results_.size();
      results_.push_back({kernel, Candidates(request_, kernel.typical.shape), kernel.refusal});
      if (kernel.refusal) continue;
      if (kernel.first_launch && request_.search.check != OutputCheck::none) {
        stops.push_back({2 * index, kernel.symbol, *kernel.first_launch});
      }
      stops.push_back({2 * index + 1, kernel.symbol, kernel.typical.number});
      ++kernels_left_;
    }
    return stops;
  }

  void tune_kernels(const platform::ChildOptions& options, std::string_view library, const std::string& uuid) {
    StoppedProgram program(options, library, survey_, plan_stops(), request_.search, host_,
                           [this] { return is_over(); });
    DisturbanceWatch watch(uuid);
    while (const std::optional<StoppedProgram::Position> position = program.next_stop()) {
      const Milliseconds arrived = elapsed();
      KernelResult& result = results_[position->stop / 2];
      position->stop % 2 == 0 ? check_first_launch(program, *position, result)
                              : tune_launch(program, *position, result);
      result.seconds += (elapsed() - arrived).count() / 1000;
      program.leave_stop(!host_.should_stop() && (request_.finish || kernels_left_ > 0));
    }
    if (program.runs() > 0) warnings_ = watch.finish();
    for (KernelResult& result : results_) {
      if (result.gpu || result.refusal) continue;
      result.refusal.emplace(is_over() ? "stopped" : "not_reached",
                             is_over() ? phrase("the search was stopped first")
                                       : phrase("its launch {} did not come in the second run: {:<}",
                                                result.surveyed.typical.number, program.why_none_came()));
    }
    was_cut_short_ = is_over();
    if (program.status()) ending_ = "not_stopped";
    if (request_.finish && !host_.should_stop()) finish(program);
    runs_ += program.runs();
  }

  /// For the same shape, they keep the shared memory that an earlier launch showed them to need.
  Candidates& candidates_for(KernelResult& result, const relaunch::Shape& written) const {
    if (result.candidates.written != written) result.candidates = Candidates(request_, written);
    return result.candidates;
  }

  /// A kernel that repeats its work finds its result in place at every later launch, where skipping work would pass.
  void check_first_launch(StoppedProgram& program, const StoppedProgram::Position& position, KernelResult& result) {
    try {
      result.learnt = program.learn();
    } catch (const relaunch::Refusal&) {
      return;  // The launch that is tuned says so again, if it holds there too.
    }
    Candidates& candidates = candidates_for(result, position.shape);
    const LaunchRunner::Failures none;
    LaunchRunner runner(program, candidates, none, !request_.dynamic_shared.empty());
    const Milliseconds limit = request_.search.timeout.value_or(first_limit(result.learnt));
    for (const std::size_t configuration : candidates.job.space.plan(candidates.job.reference).order) {
      if (configuration == candidates.job.reference) continue;
      Trial trial = runner.run({configuration, 0, true, limit, [this] { return is_over(); }});
      if (trial.status == TuneStatus::ok || trial.status == TuneStatus::skipped) continue;
      if (trial.status != TuneStatus::not_run)
        trial.message = phrase("at launch {:d}, {:<}", position.launch, trial.message);
      trial.fatal = false;
      result.earlier_failures.emplace(candidates.job.space.describe(configuration), std::move(trial));
    }
    result.checked_launches.push_back(position.launch);
  }

  void tune_launch(StoppedProgram& program, const StoppedProgram::Position& position, KernelResult& result) {
    const std::size_t sharing_the_budget = kernels_left_--;
    candidates_for(result, position.shape);
    gpu_ = position.gpu;
    try {
      Json learnt = program.learn();
      if (!learnt["buffers"].items().empty() || result.learnt.is_null()) result.learnt = std::move(learnt);
    } catch (const relaunch::Refusal& refusal) {
      result.refusal = refusal;
      return;
    }
    result.gpu = position.gpu;
    result.checked_launches.push_back(position.launch);
    const Job& job = result.candidates.job;
    SearchPlan plan = job.space.plan(job.reference);
    plan.baselines.push_back({{*job.reference, *job.reference + 1}});
    plan.first_limit = first_limit(result.learnt);
    SearchOptions options = job.search;
    options.on_progress = host_.on_progress;
    options.should_stop = host_.should_stop;
    if (options.budget) {
      options.budget =
          std::chrono::duration_cast<std::chrono::milliseconds>((*options.budget - elapsed()) / sharing_the_budget);
    }
    LaunchRunner runner(program, result.candidates, result.earlier_failures, !request_.dynamic_shared.empty());
    result.found = search(runner, plan, options);
  }

  /// Learning takes three runs or more.
  static std::chrono::milliseconds first_limit(const Json& learnt) {
    return std::chrono::milliseconds(
        std::max<std::int64_t>(3000, std::llround(7 * learnt["wall_milliseconds"].as_number().value())));
  }

  void finish(StoppedProgram& program) {
    constexpr std::size_t kept_bytes = std::size_t{1} << 20U;
    const TuneHost::OnOutput keep = [&](std::string_view text, bool is_error) {
      std::string& kept = (is_error ? errors_ : output_).append(text);
      kept.erase(0, kept.size() - std::min(kept.size(), kept_bytes));
    };
    const bool went_on = program.finish(host_.on_output ? host_.on_output : keep);
    status_ = program.status();
    if (status_) ending_ = went_on ? "finished" : "finished_afresh";
    if (status_ && !status_->succeeded()) warnings_.push_back(phrase("the program {:s}", status_->text()));
  }

  TuneEnd end() const {
    if (host_.should_stop()) return TuneEnd::interrupted;
    if (survey_.problem && survey_.problem->code == "no_gpu") return TuneEnd::no_gpu;
    for (const KernelResult& result : results_) {
      if (result.found.end != TuneEnd::finished) return result.found.end;
    }
    return (results_.empty() ? !survey_.problem : was_cut_short_) ? TuneEnd::budget : TuneEnd::finished;
  }

  Json document() const {
    const double gpu_seconds = survey_.kernel_seconds + survey_.copy_seconds;
    const Json kernels = json_list(
        results_, [&](const KernelResult& result) { return kernel_json(result, survey_.kernel_seconds, gpu_seconds); });
    std::optional<double> gained_seconds;
    for (const Json& kernel : kernels.items()) {
      if (const auto gained = kernel["gained_seconds"].as_number())
        gained_seconds = gained_seconds.value_or(0) + *gained;
    }
    Json program = Json::object({{"runs", runs_},
                                 {"gpu_seconds", results_.empty() ? Json() : Json(gpu_seconds)},
                                 {"watched_seconds", survey_.wall_seconds},
                                 {"watched_to_its_end", survey_.status.has_value()},
                                 {"ending", runs_ == 1 && survey_.status ? "not_stopped" : ending_},
                                 {"exit_status", status_ ? Json(status_->code) : Json()}});
    if (status_ && !host_.on_output) program.set("output", output_).set("errors", errors_);
    std::vector<std::string> warnings = survey_.warnings;
    warnings.insert(warnings.end(), warnings_.begin(), warnings_.end());
    Json problems = Json::array();
    if (survey_.problem) problems.push(recording::to_json(*survey_.problem));
    return Json::object(
        {{"schema", recording::schema_version},
         {"subject", plain_text(request_.command.front())},
         {"gpu", gpu_json(gpu_)},
         {"program_speedup", gained_seconds ? Json(gpu_seconds / (gpu_seconds - *gained_seconds)) : Json()},
         {"program", std::move(program)},
         {"end", to_string(end())},
         {"wall_seconds", elapsed().count() / 1000},
         {"warnings", warnings},
         {"problems", std::move(problems)},
         {"kernels", kernels}});
  }

  const TuneRequest& request_;
  const TuneHost& host_;
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  Survey survey_;
  std::vector<KernelResult> results_;
  std::size_t kernels_left_ = 0, runs_ = 0;
  std::optional<TunedGpu> gpu_;
  std::vector<std::string> warnings_;
  bool was_cut_short_ = false;
  const char* ending_ = "ended";
  std::optional<platform::ExitStatus> status_;
  std::string output_, errors_;
};

}  // namespace

Json tune_in_place(const TuneRequest& request, const TuneHost& host) {
  request.check_options();
  return InPlaceTuner(request, host).run();
}

}  // namespace gpuscope::tuning
