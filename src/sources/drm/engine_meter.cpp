#include "sources/drm/engine_meter.hpp"

#include <algorithm>

namespace gpuscope::sources::drm {
namespace {

Reading<double> busier(const Reading<double>& left, const Reading<double>& right) {
  if (!left || !right) return left ? right : left;
  return std::max(*left, *right);
}

Reading<double> share_between(const EngineCounter& before, const EngineCounter& after, double seconds) {
  double elapsed = seconds * 1e9;
  if (after.clock) {
    if (!before.clock || *after.clock < *before.clock) return Reason::needs_window;
    elapsed = static_cast<double>(*after.clock - *before.clock);
  }
  if (after.busy == before.busy) return 0.0;
  if (elapsed <= 0) return Reason::needs_window;
  const auto [low, high] = std::minmax(before.busy, after.busy);
  const double share = static_cast<double>(high - low) / (elapsed * static_cast<double>(after.capacity));
  // Drivers book a job's time late and correct it, so a counter may be off by a job's length, but not by a minute.
  constexpr double longest_job_seconds = 60;
  if ((share - 1) * seconds > longest_job_seconds) return Reason::driver_error;
  return after.busy > before.busy ? 100 * share : 0;
}

/// Returns the engine's share since the last call, and updates its entry in `totals`.
Reading<double> advance(std::vector<EngineCounter>& totals, const EngineCounter& engine, double seconds) {
  auto total = std::find_if(totals.begin(), totals.end(), [&](const auto& known) { return known.name == engine.name; });
  // amdgpu leaves an engine out until it has been used.
  if (total == totals.end()) total = totals.insert(total, {engine.name});
  const Reading<double> share = share_between(*total, engine, seconds);
  // Keep the highest value, so that a counter that dips is not counted twice. After an impossible jump, take the new
  // one.
  total->busy = share.reason() == Reason::driver_error ? engine.busy : std::max(total->busy, engine.busy);
  total->clock = engine.clock;
  return share;
}

}  // namespace

void EngineLoads::add(const std::string& engine, const Reading<double>& percent) {
  Reading<double>& sum = percents_.try_emplace(engine, 0.0).first->second;
  if (sum) sum = percent ? std::min(*sum + *percent, 100.0) : percent;
}

Reading<double> EngineLoads::busiest() const {
  Reading<double> most = 0.0;
  for (const auto& [engine, percent] : percents_) {
    // v3d lists a queue that runs on the processor.
    if (engine != "cpu") most = busier(most, percent);
  }
  return most;
}

Reading<double> EngineLoads::busiest_of(std::initializer_list<std::string_view> engines) const {
  Reading<double> most = 0.0;
  for (const auto& [engine, percent] : percents_) {
    if (std::find(engines.begin(), engines.end(), engine) != engines.end()) most = busier(most, percent);
  }
  return most;
}

std::optional<Loads> EngineMeter::measure(const std::vector<Client>& clients,
                                          std::chrono::steady_clock::time_point now) {
  const double seconds = std::chrono::duration<double>(now - measured_.value_or(now)).count();
  Loads loads;
  std::map<Key, std::vector<EngineCounter>> totals;
  for (const Client& client : clients) {
    const Key key{client.id, client.id ? 0 : client.pid};
    auto known = totals_.extract(key);
    if (!known) {
      totals.try_emplace(key, client.engines);
      continue;
    }
    EngineLoads& process = loads.processes[client.pid];
    for (const EngineCounter& engine : client.engines) {
      const Reading<double> share = advance(known.mapped(), engine, seconds);
      process.add(engine.name, share);
      loads.device.add(engine.name, share);
    }
    totals.insert(std::move(known));
  }
  totals_ = std::move(totals);
  if (!std::exchange(measured_, now)) return std::nullopt;
  return loads;
}

}  // namespace gpuscope::sources::drm
