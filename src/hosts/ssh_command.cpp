#include "hosts/ssh_command.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "platform/environment.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace gpuscope::hosts {
namespace {

/// The metrics up to `last`, or else the cheapest one.
std::string metric_list(const MetricSet& wanted, Metric last) {
  std::vector<std::string> keys;
  for (const MetricInfo& info : all_metrics()) {
    if (wanted.contains(info.metric) && info.metric <= last) keys.emplace_back(info.key);
  }
  return keys.empty() ? "busy_percent" : join(keys, ",");
}

/// Numbers and our own words alone, which mean the same to every login shell.
std::string remote_command(const HostsOptions& options) {
  constexpr Metric last_of_release_0_1 = Metric::serial_number;
  // These two can bar a GPU that looks free.
  const MetricSet metrics = options.metrics | MetricSet{Metric::compute_mode, Metric::fabric_ready};
  return format_text("exec sh -s -- {:.3f} '{}' {} {}", std::chrono::duration<double>(options.interval).count(),
                     options.window.count() > 0 ? format_text("{}ms", options.window.count()) : "",
                     metric_list(metrics, all_metrics().back().metric), metric_list(metrics, last_of_release_0_1));
}

/// For a host and its jump host alike. An open master connection is used, but none is started.
std::vector<std::string> ssh_without_prompts(const HostsOptions& options) {
  // Later than our own deadline. It ends an ssh that we could not: see dies_with_parent.
  const auto connect_seconds = std::min<std::int64_t>(options.timeout.count() / 1000 + 2, 3600);
  return {"ssh",
          "-oBatchMode=yes",
          "-oLogLevel=ERROR",
          "-oControlMaster=no",
          "-oPermitLocalCommand=no",
          format_text("-oConnectTimeout={}", connect_seconds)};
}

/// What ssh makes of ProxyJump, but with our options, which it would not pass on. Without BatchMode, a jump host that
/// refuses the key is sent empty passwords. Double quotes mean the same to every shell, and to Windows.
std::string jump_command(const HostsOptions& options, std::string_view jumps) {
  std::string command = join(ssh_without_prompts(options), " ");
  const std::size_t comma = jumps.rfind(',');
  if (comma != std::string_view::npos) command += format_text(" -J \"{}\"", jumps.substr(0, comma));
  std::string last(jumps.substr(comma + 1));
  if (const std::size_t colon = last.find_last_of(":]"); colon != std::string::npos && last[colon] == ':') {
    command += " -p " + last.substr(colon + 1);
    last.resize(colon);
  }
  std::erase_if(last, [](char letter) { return letter == '[' || letter == ']'; });
  return command + format_text(" -W \"[%h]:%p\" -- \"{}\"", last);
}

/// Windows would look in the current folder first, which may hold anyone's files.
std::string windows_ssh() {
  if (auto path = platform::find_program(platform::search_path("PATH"), "ssh")) return *std::move(path);
  throw platform::StartError(platform::StartError::Cause::not_found, "ssh", "not found on PATH");
}

platform::ChildOptions piped_ssh(std::vector<std::string> command, platform::ChildStream input) {
  if (platform::is_windows()) command.front() = windows_ssh();
  return {.command = std::move(command),
          // The ssh of a further jump host or a ProxyCommand lacks BatchMode. With the first two it asks a program
          // that says no. The third keeps Windows from looking for such programs in the current folder.
          .environment = {{"SSH_ASKPASS_REQUIRE", "force"},
                          {"SSH_ASKPASS", "false"},
                          {"NoDefaultCurrentDirectoryInExePath", "1"}},
          .input = input,
          .output = platform::ChildStream::pipe,
          .error = platform::ChildStream::pipe,
          .own_group = true,
          .dies_with_parent = true};
}

}  // namespace

platform::ChildOptions ssh_settings_command(const WatchedHost& host) {
  return piped_ssh({"ssh", "-G", "--", host.address()}, platform::ChildStream::discard);
}

platform::ChildOptions ssh_reading_command(const WatchedHost& host, std::string_view settings) {
  std::vector<std::string> command = ssh_without_prompts(host.options());
  command.insert(command.end(), {"-T", "-a", "-x", "-oClearAllForwardings=yes", "-oRemoteCommand=none"});
  // An ssh before 8.7 would refuse these.
  if (!value_of(settings, "stdinnull", ' ').empty())
    command.insert(command.end(), {"-oStdinNull=no", "-oSessionType=default", "-oForkAfterAuthentication=no"});
  if (const std::string_view jumps = value_of(settings, "proxyjump", ' '); !jumps.empty()) {
    command.insert(command.end(), {"-oProxyCommand=" + jump_command(host.options(), jumps), "-oProxyUseFdpass=no"});
  }
  command.insert(command.end(), {"--", host.address(), remote_command(host.options())});
  return piped_ssh(std::move(command), platform::ChildStream::pipe);
}

platform::ChildOptions ssh_direct_command(const WatchedHost& host) {
  platform::ChildOptions options = ssh_reading_command(host, "");
  // ssh runs a proxy through the user's shell.
  options.environment.emplace_back("SHELL", "/dev/null/none");
  return options;
}

}  // namespace gpuscope::hosts
