#include "tune/worker_process.hpp"

#include "platform/threads.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::app {
namespace {

platform::ChildOptions worker_options(const std::string& uuid) {
  // The worker uses one stream, and a context with one connection is made sooner.
  platform::ChildOptions options{.command = {platform::own_executable_path(), "tune-worker"},
                                 .environment = {{"CUDA_DEVICE_MAX_CONNECTIONS", "1"}},
                                 .input = platform::ChildStream::pipe,
                                 .output = platform::ChildStream::pipe,
                                 .error = platform::ChildStream::with_output,
                                 .own_group = true,
                                 .dies_with_parent = true};
  if (!uuid.empty()) options.environment.emplace_back("CUDA_VISIBLE_DEVICES", uuid);
  return options;
}

}  // namespace

WorkerProcess::WorkerProcess(const std::string& uuid) : child_(worker_options(uuid)) {}

void WorkerProcess::dismiss(std::unique_ptr<WorkerProcess> worker) {
  if (!worker) return;
  worker->child_.kill();
  try {
    platform::start_in_background([dying = std::shared_ptr(std::move(worker))] {});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): without a thread, it has been waited for here
  }
}

void WorkerProcess::report_fault(const std::string& cause) const {
  const std::string_view said = trim(chatter_);
  const std::string last_line = plain_text(said.substr(said.rfind('\n') + 1));
  throw WorkerLost(TuneStatus::faulted, last_line.empty() ? cause : cause + "; it printed: " + last_line);
}

WorkerMessage WorkerProcess::receive(tuning::Milliseconds limit, const Cancelled& cancelled) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds glance{20};
  const Clock::time_point began = Clock::now();
  for (bool closed = false;;) {
    if (std::optional<WorkerMessage> reply = take_message(child_.output(), chatter_)) {
      if (reply->fields.contains("mistake")) throw std::invalid_argument(text_field(reply->fields, "mistake"));
      if (reply->fields.contains("fault")) report_fault(text_field(reply->fields, "fault"));
      return std::move(*reply);
    }
    if (closed) {
      chatter_ += child_.output();
      const auto status = child_.wait(Clock::now() + std::chrono::seconds(5));
      report_fault("the measuring process " + (status ? status->text() : "stopped answering"));
    }
    if (cancelled()) throw WorkerLost(TuneStatus::not_run, "stopped");
    if (Clock::now() - began > limit) throw WorkerLost(TuneStatus::timed_out, tuning::overrun_text(limit));
    closed = child_.read(Clock::now() + glance) == platform::ChildProcess::Transfer::closed;
  }
}

WorkerMessage WorkerProcess::ask(const WorkerMessage& request, tuning::Milliseconds limit, const Cancelled& cancelled) {
  chatter_.clear();
  child_.write(encode_message(request), std::chrono::steady_clock::now() + std::chrono::minutes(1));
  return receive(limit, cancelled);
}

}  // namespace gpuscope::app
