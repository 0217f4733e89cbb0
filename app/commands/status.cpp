#include "cli/monitoring.hpp"
#include "cli/output.hpp"
#include "hosts/watching.hpp"
#include "monitor/one_shot.hpp"
#include "status/printer.hpp"
#include "terminal/console.hpp"
#include "terminal/pacer.hpp"

namespace gpuscope::app {
namespace {

int run_status(const Arguments& arguments) {
  arguments.allow_one_of({"--json", "--csv"});
  arguments.allow_one_of({"--holders", "--replay", "--demo"});
  const auto window = arguments.interval("--window");
  const auto watch = arguments.interval("--watch");
  if (arguments.has("--count") && (!watch || arguments.count("--count") == 0U)) {
    throw std::invalid_argument("--count needs --watch, and a number of 1 or more");
  }
  const std::uint64_t rounds = arguments.count("--count").value_or(UINT64_MAX);
  const bool has_rates = window || watch || arguments.has("--replay") || arguments.has("--demo");
  const Options options = monitor_options(arguments, one_shot_metrics(has_rates));
  Output output(arguments);
  StatusPrinter printer(arguments, options.metrics, output);
  if (std::optional<HostsOptions> hosts = hosts_options(arguments, options.metrics)) {
    hosts->interval = watch.value_or(hosts->interval);
    hosts->window = window.value_or(hosts->window);
    show_hosts(*hosts, watch ? rounds : 1, [&](const std::vector<Host>& latest) { printer.print(latest); });
    return exit_done;
  }

  System& system = open_leaked_system(options);
  const auto print = [&](const Snapshot& snapshot) {
    printer.print(snapshot, arguments.has("--holders") ? std::optional(system.holders()) : std::nullopt);
  };
  const Snapshot first = sample_once(system, window.value_or(std::chrono::milliseconds(0)));
  check_selection(first.problems);
  if (watch) terminal::catch_stop_requests();
  print(first);
  if (watch) {
    require_gpu_to_watch(first);
  } else {
    require_usable_gpu(first);
  }
  notify_problems(first);

  if (!watch) return exit_done;
  terminal::Pacer pacer(*watch);
  for (std::uint64_t round = 1; round < rounds && !system.finished() && pacer.wait(); ++round) print(system.sample());
  return exit_done;
}

}  // namespace

Command status_command() {
  return {
      .name = "status",
      .topic = Topic::watch,
      .place = 1,
      .summary = "Show each GPU's load, memory and processes (the default)",
      .description =
          "Busy is the share of time in which any kernel ran: one spinning thread reads 100 %. With --window "
          "or --watch, SM active shows how much of the chip worked, on GPUs that count it.",
      .options = {{"--csv", "", "Print CSV, one row a GPU (also chosen by -o NAME.csv)"},
                  metrics_option(),
                  {"--window", "DURATION", "Watch this long first, so that rates have a value (try 200ms)"},
                  {"--watch", "DURATION", "Print again at this interval; JSON is then one line a sample"},
                  {"--count", "N", "With --watch, stop after N samples"},
                  {"--holders", "", "Also list what keeps the GPUs' device files open"},
                  hosts_option(),
                  hosts_file_option()},
      .examples = {"gpuscope", "gpuscope --window 200ms --metrics all",
                   "gpuscope -i 0 --csv --metrics busy,memory_free --watch 1s",
                   "gpuscope --hosts gpu1,gpu2,http://gpu3:9400"},
      .run = run_status,
  };
}

}  // namespace gpuscope::app
