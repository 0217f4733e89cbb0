#include "cli/monitoring.hpp"

#include <algorithm>

#include "snapshot/states.hpp"
#include "support/strings.hpp"

namespace gpuscope::app {
namespace {

State usable_state(const Gpu& gpu) { return gpu.state; }
/// A GPU that NVML cannot read is still usable if CUDA described it.
State usable_state(const Properties& card) { return card.attributes.empty() ? card.state : State::ok; }

template <class Found>
bool has_usable_gpu_in(const Found& found) {
  return std::any_of(found.gpus.begin(), found.gpus.end(), [](const auto& gpu) {
    const State state = usable_state(gpu);
    return (state == State::ok && gpu.uuid.reason() != Reason::no_permission) || state == State::asleep;
  });
}

template <class Found>
void require_usable_gpu_in(const Found& found) {
  check_selection(found.problems);
  if (has_usable_gpu_in(found)) return;
  std::vector<std::string> lines{"no usable GPU."};
  for (const Problem& problem : found.problems) lines.push_back(problem.message);
  for (const auto& gpu : found.gpus) {
    const std::string why = usable_state(gpu) == State::ok ? "is closed to this user" : state_clause(gpu.state);
    lines.push_back("GPU " + std::to_string(gpu.index) + " " + why + ".");
  }
  lines.emplace_back("'gpuscope doctor' looks closer; 'gpuscope --demo' shows a recorded H100.");
  throw Failure(exit_no_gpu, join(lines, "\n"));
}

}  // namespace

Option metrics_option() {
  return {"--metrics", "LIST", "What to read: keys, groups, 'default' or 'all' (see 'gpuscope metrics')"};
}

Options monitor_options(const Arguments& arguments, const MetricSet& default_metrics) {
  arguments.allow_one_of({"--replay", "--demo"});
  Options options;
  options.metrics = arguments.parsed("--metrics", MetricSet::parse).value_or(default_metrics);
  // What a command reads of its own accord, nobody has asked for.
  options.undocumented_calls = arguments.has("--metrics");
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

System& open_leaked_system(Options options) { return *new System(std::move(options)); }

void require_usable_gpu(const Snapshot& snapshot) { require_usable_gpu_in(snapshot); }
void require_usable_gpu(const Inventory& inventory) { require_usable_gpu_in(inventory); }
bool has_usable_gpu(const Inventory& inventory) { return has_usable_gpu_in(inventory); }

void require_gpu_to_watch(const Snapshot& snapshot) {
  check_selection(snapshot.problems);
  const auto needs_reset = [](const Gpu& gpu) { return gpu.state == State::needs_reset; };
  if (std::none_of(snapshot.gpus.begin(), snapshot.gpus.end(), needs_reset)) require_usable_gpu(snapshot);
}

Option command_lines_option() { return {"--command-lines", "", "Record command lines too; they can hold secrets"}; }

void choose_command_lines(const Arguments& arguments, MetricSet& metrics) {
  const bool named = ascii_lower(arguments.text("--metrics").value_or("")).find("process_command") != std::string::npos;
  if (named || arguments.has("--command-lines")) {
    metrics.add(Metric::process_command);
  } else {
    metrics.remove(Metric::process_command);
  }
}

}  // namespace gpuscope::app
