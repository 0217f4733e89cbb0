#include "cli/monitoring.hpp"

#include <algorithm>

#include "cli/output.hpp"
#include "support/strings.hpp"
#include "terminal/console.hpp"

namespace gpuscope::app {

Option metrics_option() {
  return {"--metrics", "LIST", "What to read: keys, groups, 'default' or 'all' (see 'gpuscope metrics')"};
}

Options monitor_options(const Arguments& arguments, const MetricSet& default_metrics) {
  arguments.allow_one_of({"--replay", "--demo"});
  Options options;
  options.metrics = arguments.parsed("--metrics", MetricSet::parse).value_or(default_metrics);
  options.devices = arguments.list("--id");
  options.timeout = arguments.duration("--timeout").value_or(options.timeout);
  if (options.timeout.count() == 0) throw std::invalid_argument("--timeout: it must be at least 1ms");
  options.init_timeout = std::max(options.init_timeout, options.timeout);
  options.replay_file = arguments.text("--replay").value_or("");
  if (arguments.has("--replay") && options.replay_file.empty())
    throw std::invalid_argument("--replay: the file name is empty");
  options.demo = arguments.has("--demo");
  options.on_notice = notify;
  return options;
}

System& open_system(Options options) { return *new System(std::move(options)); }

Snapshot sample_once(System& system) {
  Snapshot snapshot = system.sample();
  const bool needs_window = std::any_of(snapshot.gpus.begin(), snapshot.gpus.end(), [](const Gpu& gpu) {
    return gpu.busy_percent.reason() == Reason::needs_window || gpu.encoder_percent.reason() == Reason::needs_window ||
           gpu.decoder_percent.reason() == Reason::needs_window;
  });
  if (!needs_window || snapshot.replay) return snapshot;
  terminal::sleep_unless_stopped(std::chrono::steady_clock::now() + std::chrono::milliseconds(200));
  return system.sample();
}

void check_selection(const Snapshot& snapshot) {
  for (const Problem& problem : snapshot.problems) {
    if (problem.code == "no_such_device") throw std::invalid_argument("-i: " + problem.message);
  }
}

bool has_usable_gpu(const Snapshot& snapshot) {
  return std::any_of(snapshot.gpus.begin(), snapshot.gpus.end(), [](const Gpu& gpu) {
    return (gpu.state == State::ok && gpu.uuid.reason() != Reason::no_permission) || gpu.state == State::asleep;
  });
}

void notify_problems(const Snapshot& snapshot) {
  for (const Problem& problem : snapshot.problems) notify(problem.message);
}

void require_usable_gpu(const Snapshot& snapshot) {
  check_selection(snapshot);
  if (has_usable_gpu(snapshot)) return;
  std::vector<std::string> lines{"no usable GPU."};
  for (const Problem& problem : snapshot.problems) lines.push_back(problem.message);
  for (const Gpu& gpu : snapshot.gpus) {
    const std::string_view why = gpu.state == State::ok ? "closed to this user" : to_string(gpu.state);
    lines.push_back("GPU " + std::to_string(gpu.index) + " is " + std::string(why) + ".");
  }
  lines.emplace_back("'gpuscope doctor' looks closer; 'gpuscope --demo' shows a recorded H100.");
  throw Failure(exit_no_gpu, join(lines, "\n"));
}

}  // namespace gpuscope::app
