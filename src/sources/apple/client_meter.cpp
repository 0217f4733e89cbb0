#include "sources/apple/client_meter.hpp"

#include <algorithm>

#include "snapshot/readings.hpp"
#include "support/strings.hpp"

namespace gpuscope::sources::apple {
namespace {

Reading<double> nanoseconds_in(const Json& holder) {
  const std::optional<double> time = holder["accumulatedGPUTime"].as_number();
  if (!time) return Reason::not_supported;
  return *time >= 0 ? Reading(*time) : Reason::driver_error;
}

/// Apple's driver has a count for each command queue, and AMD's one for the client.
Reading<double> nanoseconds_of_client(const Json& client) {
  if (!client.contains("AppUsage")) return nanoseconds_in(client);
  Reading<double> sum = 0.0;
  for (const Json& queue : client["AppUsage"].items()) sum = sum_of(sum, nanoseconds_in(queue));
  return sum;
}

}  // namespace

std::optional<std::uint32_t> creator_of(const Json& client) {
  const std::string_view creator = client["IOUserClientCreator"].as_string().value_or("");
  if (!creator.starts_with("pid ")) return std::nullopt;
  return to_integer<std::uint32_t>(creator.substr(0, creator.find(',')).substr(4));
}

Reading<double> ClientMeter::busy_percent(std::uint64_t client, const Reading<double>& nanoseconds,
                                          double window) const {
  if (!nanoseconds) return nanoseconds;
  const auto earlier = nanoseconds_.find(client);
  // All of a new client's time lies in the window. One that is older than a known one was only missed.
  const bool is_new = read_at_ && nanoseconds_.lower_bound(client) == nanoseconds_.end();
  if (!is_new && (earlier == nanoseconds_.end() || !earlier->second)) return Reason::needs_window;
  const double growth = *nanoseconds - (is_new ? 0 : *earlier->second);
  // It falls when a command queue is destroyed.
  return growth >= 0 && window > 0 ? Reading(100 * growth / window) : Reason::needs_window;
}

Reading<std::vector<Process>> ClientMeter::read(const RegistryEntry& accelerator) {
  const auto now = std::chrono::steady_clock::now();
  const double window = std::chrono::duration<double, std::nano>(now - read_at_.value_or(now)).count();
  const Reading<std::vector<RegistryEntry>> children = accelerator.children();
  if (!children) return children.reason();
  std::map<std::uint64_t, Reading<double>> totals;
  std::map<std::uint32_t, Reading<double>> shares;
  for (const RegistryEntry& child : *children) {
    const Json client = child.properties(client_keys);
    const std::optional<std::uint32_t> pid = creator_of(client);
    if (!pid) continue;
    const auto& [id, total] = *totals.emplace(child.id(), nanoseconds_of_client(client)).first;
    // Dozens of services open the GPU without ever making a command queue.
    if (client.contains("AppUsage") && client["AppUsage"].items().empty()) continue;
    Reading<double>& share = shares.try_emplace(*pid, Reason::not_supported).first->second;
    if (total.reason() == Reason::not_supported) continue;  // Only some kinds of client are timed.
    if (share.reason() == Reason::not_supported) share = 0.0;
    share = sum_of(share, busy_percent(id, total, window));
  }
  nanoseconds_ = std::move(totals);
  read_at_ = now;

  std::vector<Process> processes;
  processes.reserve(shares.size());
  for (const auto& [pid, share] : shares) {
    // The driver does not tell computing from drawing. Queues that overlap add up to more than 100.
    processes.push_back({.pid = pid,
                         .compute = true,
                         .graphics = true,
                         .memory_bytes = Reason::not_supported,
                         .busy_percent = share ? Reading(std::min(*share, 100.0)) : share});
  }
  std::stable_sort(processes.begin(), processes.end(), [](const Process& left, const Process& right) {
    return left.busy_percent.value_or(0) > right.busy_percent.value_or(0);
  });
  return processes;
}

}  // namespace gpuscope::sources::apple
