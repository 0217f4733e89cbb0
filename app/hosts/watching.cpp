#include "hosts/watching.hpp"

#include <algorithm>

#include "cli/monitoring.hpp"
#include "hosts/addresses.hpp"
#include "terminal/console.hpp"
#include "terminal/pacer.hpp"

namespace gpuscope::app {
namespace {

using Clock = std::chrono::steady_clock;

/// Until none is still connecting, or `until`. False if the program is asked to stop.
bool await_hosts(const Hosts& hosts, Clock::time_point until) {
  while (!hosts.wait_for_answers(std::chrono::milliseconds(50))) {
    if (terminal::stop_requested()) return false;
    if (Clock::now() >= until) break;
  }
  return true;
}

}  // namespace

Option hosts_option() {
  return {.name = "--hosts",
          .value_name = "LIST",
          .help = "Other machines instead: what ssh takes, or the http:// address of 'serve'",
          .repeatable = true};
}

Option hosts_file_option() { return {"--hosts-file", "FILE", "The same from a file, one a line"}; }

std::optional<HostsOptions> hosts_options(const Arguments& arguments, const MetricSet& default_metrics) {
  if (!arguments.has("--hosts") && !arguments.has("--hosts-file")) return std::nullopt;
  for (const char* other : {"--replay", "--demo", "--holders", "--sensors"})
    arguments.allow_one_of({arguments.has("--hosts") ? "--hosts" : "--hosts-file", other});
  const Options shared = monitor_options(arguments, default_metrics);
  HostsOptions options{.metrics = shared.metrics, .devices = shared.devices};
  if (arguments.has("--timeout")) options.timeout = shared.timeout;
  for (const std::string& list : arguments.texts("--hosts")) {
    for (std::string& address : hosts::split_addresses(list)) options.addresses.push_back(std::move(address));
  }
  for (const std::string& path : arguments.texts("--hosts-file")) {
    for (std::string& address : read_hosts_file(path)) options.addresses.push_back(std::move(address));
  }
  return options;
}

Hosts open_hosts(HostsOptions options) {
  // Each host keeps its own beat, so a look can find a reading that is a whole interval old.
  constexpr std::chrono::milliseconds longest_interval{5000};
  options.interval = std::min(options.interval, longest_interval);
  terminal::make_room_for_hosts();
  return Hosts(std::move(options));
}

void show_hosts(const HostsOptions& options, std::uint64_t rounds,
                const std::function<void(const std::vector<Host>&)>& show) {
  terminal::catch_stop_requests();
  const Hosts hosts = open_hosts(options);
  if (!await_hosts(hosts, rounds == UINT64_MAX ? Clock::now() + first_look_patience : Clock::time_point::max()))
    throw Failure(exit_interrupted, "stopped before every host had answered.");
  std::optional<terminal::Pacer> pacer;
  for (std::uint64_t round = 1;; ++round) {
    const std::vector<Host> latest = hosts.latest();
    show(latest);
    if (round >= rounds) break;
    if (std::any_of(latest.begin(), latest.end(), [](const Host& host) { return host.connecting(); })) {
      if (await_hosts(hosts, Clock::now() + options.interval)) continue;
      break;
    }
    if (!pacer) {
      terminal::sleep_unless_stopped(Clock::now() + look_delay(options.interval));
      pacer.emplace(options.interval);
    }
    if (!pacer->wait()) break;
  }
  const std::vector<Host> last = hosts.latest();
  if (std::none_of(last.begin(), last.end(), [](const Host& host) { return host.snapshot != nullptr; }))
    throw Failure(exit_no_gpu, "no host answered.");
}

}  // namespace gpuscope::app
