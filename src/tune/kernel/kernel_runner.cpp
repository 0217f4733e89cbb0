#include "tune/kernel/kernel_runner.hpp"

#include <algorithm>

#include "catalog/versions.hpp"
#include "support/phrase.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "tune/kernel/worker.hpp"

namespace gpuscope::tuning {
namespace {

constexpr Milliseconds driver_patience{30'000};
/// For filling large buffers, and for the driver's own compiler.
constexpr Milliseconds setup_patience{600'000};

std::string first_error_line(const std::string& log) {
  const std::vector<std::string_view> lines = split(log, '\n');
  const auto error = std::find_if(lines.begin(), lines.end(),
                                  [](std::string_view line) { return line.find("error") != std::string_view::npos; });
  return std::string(trim(error != lines.end() ? *error : lines.front()));
}

std::string start_trouble(const WorkerLost& lost) {
  return lost.cause() == WorkerLost::Cause::timed_out ? phrase("the CUDA driver did not start within 30 s")
                                                      : lost.what();
}

}  // namespace

KernelRunner::KernelRunner(const Job& job, const KernelJob& kernel, const std::vector<std::size_t>& order,
                           std::string uuid, const TuneHost& host)
    : job_(job),
      kernel_(kernel),
      worker_program_(host.worker_program),
      chosen_uuid_(std::move(uuid)),
      worker_(std::make_unique<WorkerProcess>(worker_program_, "tune-worker", chosen_uuid_)) {
  if (!kernel.precompiled) KernelBinaries::warm_up();
  Json card;
  try {
    card = worker_->greet(driver_patience, host.should_stop);
  } catch (const WorkerLost& lost) {
    throw NoGpu(start_trouble(lost));
  }
  gpu_ = {text_field(card, "name"), text_field(card, "uuid")};
  const ComputeCapability capability = parse_compute_capability(text_field(card, "capability")).value();
  limits_ = limits(capability);
  std::vector<bool> ruled_out;
  for (const Dim3& block : job.space.blocks()) ruled_out.push_back(obstacle({block, Dim3{}}).has_value());
  std::vector<std::size_t> upcoming = order;
  std::erase_if(upcoming, [&](std::size_t index) -> bool { return ruled_out[index / job.space.combinations()]; });
  binaries_ = std::make_shared<KernelBinaries>(job, kernel, std::move(upcoming), catalog::sm_number(capability),
                                               static_cast<int>(count_field(card, "driver_major")));
  binaries_->start(host.start_thread);
}

KernelRunner::~KernelRunner() {
  binaries_->stop();
  WorkerProcess::dismiss(std::move(worker_));
}

std::optional<std::string> KernelRunner::obstacle(const KernelLaunch& launch) const {
  if (!limits_) return std::nullopt;
  return launch_obstacle(*limits_, {}, {launch.block, launch.grid, launch.dynamic_shared_bytes, true});
}

Trial KernelRunner::run(const TrialRequest& request) {
  KernelLaunch launch;
  try {
    launch = kernel_.launch(job_, request.configuration, request.seed);
  } catch (const std::invalid_argument& error) {
    return {TuneStatus::skipped, error.what()};
  }
  if (auto reason = obstacle(launch)) return {TuneStatus::skipped, std::move(*reason)};
  const KernelBinary* const binary = binaries_->wait_for(request.configuration, request.cancelled);
  if (binary == nullptr) return {TuneStatus::not_run};
  if (!binary->compilation.succeeded()) return compile_failure(binary->compilation);

  try {
    prepare_worker(launch, request.cancelled);
  } catch (const WorkerLost& lost) {
    if (status_after(lost) == TuneStatus::not_run) return {TuneStatus::not_run};
    if (!has_had_a_worker_) throw NoGpu(start_trouble(lost));
    return {.status = TuneStatus::failed, .message = start_trouble(lost), .fatal = true};
  }
  try {
    if (auto refusal = load(*binary, request.cancelled)) return {TuneStatus::compile_failed, std::move(*refusal)};
    has_loaded_ = true;
    if (auto refusal = fit_buffers(launch, request.cancelled)) return {TuneStatus::skipped, std::move(*refusal)};
    return measure(std::move(launch), request);
  } catch (const WorkerLost& lost) {
    if (status_after(lost) != TuneStatus::not_run) worker_.reset();
    return {status_after(lost), lost.what()};
  }
}

void KernelRunner::require_some_binary() const {
  if (!has_loaded_ && !first_failure_.empty()) throw std::invalid_argument(first_failure_);
}

Trial KernelRunner::compile_failure(const cuda::Compilation& compilation) {
  const std::string log = std::string(trim(compilation.log + "\n" + compilation.advice));
  if (compilation.outcome == cuda::Compilation::Outcome::host_code && !has_had_a_worker_) {
    throw std::invalid_argument(first_error_line(compilation.log) + "\n" + compilation.advice +
                                "\nMove the kernel to a file of its own, or build the program with nvcc and tune it as "
                                "it is:\n  gpuscope tune -- ./program");
  }
  if (first_failure_.empty()) first_failure_ = "no configuration compiles:\n" + log;
  return {TuneStatus::compile_failed, first_error_line(log)};
}

void KernelRunner::prepare_worker(const KernelLaunch& launch, const WorkerProcess::Cancelled& cancelled) {
  if (!worker_) {
    worker_is_ready_ = false;
    worker_ = std::make_unique<WorkerProcess>(worker_program_, "tune-worker", chosen_uuid_);
    worker_->greet(driver_patience, cancelled);
  }
  if (worker_is_ready_) return;
  worker_->receive(driver_patience, cancelled);  // Its context is ready.
  std::size_t next_buffer = 0;
  for (const ArgumentSpec& spec : kernel_.arguments) {
    if (spec.kind != ArgumentSpec::Kind::buffer) continue;
    // One that varies grows when it must, so that a length with no room rules out only its own configurations.
    const std::uint64_t length = launch.lengths[next_buffer++].length;
    WorkerMessage request{
        Json::object({{"task", worker_task::allocate}, {"length", spec.length_varies() ? 1 : length}}), {spec.text}};
    if (spec.bytes) request.attachments.push_back(*spec.bytes);
    worker_->ask(request, setup_patience, cancelled);
  }
  fitted_.clear();
  worker_is_ready_ = has_had_a_worker_ = true;
}

std::optional<std::string> KernelRunner::load(const KernelBinary& binary, const WorkerProcess::Cancelled& cancelled) {
  WorkerMessage request{Json::object({{"task", worker_task::select}, {"binary", binary.number}})};
  if (worker_->ask(request, driver_patience, cancelled).fields["loaded"].as_bool() == true) return std::nullopt;
  const std::vector<std::string>& symbols = binary.compilation.lowered_names;
  request.fields.set("task", worker_task::load);
  request.attachments = {binary.compilation.image, symbols.front()};
  std::size_t next_probe = 1 + kernel_.constants.size();
  for (std::size_t i = 0; i < kernel_.constants.size(); ++i) {
    request.attachments.push_back(symbols[i + 1]);
    const std::string& name = kernel_.constants[i].first;
    const Table& table = kernel_.constants[i].second;
    request.attachments.push_back(table.bytes);
    if (!table.type || kernel_.precompiled) continue;
    naming_errors("--constant " + in_quotes(name), [&] { check_table_type(*table.type, symbols.at(next_probe++)); });
  }
  const Json reply = worker_->ask(request, setup_patience, cancelled).fields;
  if (!reply.contains("refusal")) return std::nullopt;
  if (first_failure_.empty()) first_failure_ = text_field(reply, "refusal");
  return text_field(reply, "refusal");
}

// A task of its own, since filling a buffer must not count against a run's time limit.
std::optional<std::string> KernelRunner::fit_buffers(const KernelLaunch& launch,
                                                     const WorkerProcess::Cancelled& cancelled) {
  if (launch.lengths == fitted_) return std::nullopt;
  fitted_.clear();
  const Json buffers = json_list(launch.lengths, [](const BufferLength& buffer) {
    return Json::object({{"length", buffer.length}, {"needed", buffer.needed}});
  });
  const Json reply =
      worker_->ask({Json::object({{"task", worker_task::fit}, {"buffers", buffers}})}, setup_patience, cancelled)
          .fields;
  if (reply.contains("refusal")) return text_field(reply, "refusal");
  fitted_ = launch.lengths;
  return std::nullopt;
}

Trial KernelRunner::measure(KernelLaunch launch, const TrialRequest& request) {
  const WorkerMessage order{Json::object({{"task", worker_task::run},
                                          {"block", to_string(launch.block)},
                                          {"grid", to_string(launch.grid)},
                                          {"shared", launch.dynamic_shared_bytes}}),
                            std::move(launch.arguments)};
  const Json reply = worker_->ask(order, request.limit, request.cancelled).fields;
  Trial trial{.status = status_named(text_field(reply, "status")).value(),
              .message = text_field(reply, "message"),
              .milliseconds = reply["milliseconds"].as_number().value_or(0),
              .cold = reply["cold"].as_bool() == true};
  if (trial.status == TuneStatus::ok && request.wants_outputs && kernel_.has_outputs()) {
    fetch_outputs(request);
    trial.outputs = outputs_;
  }
  return trial;
}

void KernelRunner::fetch_outputs(const TrialRequest& request) {
  const std::size_t bins = job_.search.check == OutputCheck::statistical ? statistical_bins : 0;
  WorkerMessage reply =
      worker_->ask({Json::object({{"task", worker_task::outputs}, {"bins", bins}})}, setup_patience, request.cancelled);
  read_.insert(request.configuration);
  if (reply.fields["did_work"].as_bool() == true) working_.insert(request.configuration);
  if (reply.fields.contains("unchanged")) return;
  Outputs outputs;
  for (const ArgumentSpec& spec : kernel_.arguments) {
    if (spec.compare == ArgumentSpec::Compare::nothing) continue;
    const Json& array = reply.fields["arrays"].items().at(outputs.size());
    outputs.push_back({.name = text_field(array, "name"),
                       .type = element_type_named(text_field(array, "type")).value(),
                       .bytes = std::move(reply.attachments.at(outputs.size())),
                       .used = array["used"].as_unsigned(),
                       .least_tolerance = kernel_.tolerances.empty() ? 0 : tolerance_of(spec.type)});
  }
  outputs_ = std::make_shared<const Outputs>(std::move(outputs));
}

}  // namespace gpuscope::tuning
