#include "summary/time_in_use.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

namespace gpuscope::recording {
namespace {

constexpr std::size_t most_phases = 512;
constexpr std::ptrdiff_t bursts_kept_at_each_end = 32;

}  // namespace

void TimeInUse::Bursts::add(const Coverage::Stretch& when, bool loaded, const LoadSums& sums) {
  const auto next = phases_.upper_bound(when.from);
  Phase* phase = next == phases_.begin() ? nullptr : &std::prev(next)->second;
  const bool belongs =
      phase != nullptr && (loaded == phase->loaded ? when.from <= phase->to : phase->loaded && when.from < phase->to);
  if (!belongs) phase = &phases_.try_emplace(next, when.from)->second;
  phase->to = std::max(phase->to, when.to);
  phase->loaded = phase->loaded || loaded;
  phase->sums.add(sums);
  if (phases_.size() > most_phases) make_room();
}

void TimeInUse::Bursts::merge_next_into(Phases::iterator phase) {
  const auto next = std::next(phase);
  phase->second.to = std::max(phase->second.to, next->second.to);
  phase->second.sums.add(next->second.sums);
  phases_.erase(next);
}

void TimeInUse::Bursts::make_room() {
  // Whatever is added later, what lies between many bursts stays in use.
  std::vector<Phases::iterator> bursts;
  for (auto phase = phases_.begin(); phase != phases_.end(); ++phase) {
    if (phase->second.loaded) bursts.push_back(phase);
  }
  if (std::ssize(bursts) > 2 * bursts_kept_at_each_end + 1) {
    const auto middle = bursts.begin()[bursts_kept_at_each_end];
    const auto end = std::next(bursts.rbegin()[bursts_kept_at_each_end]);
    while (std::next(middle) != end) merge_next_into(middle);
  }
  // Then merge neighbouring idle phases, which only gaps separate.
  for (auto phase = phases_.begin(); phases_.size() > most_phases / 2 && std::next(phase) != phases_.end();) {
    if (phase->second.loaded || std::next(phase)->second.loaded) {
      ++phase;
    } else {
      merge_next_into(phase);
    }
  }
}

// Creating a context or loading weights shows as a brief load, often many seconds before the work begins.
LoadSums TimeInUse::Bursts::without_brief_ends() const {
  std::vector<LoadSums> starts;
  std::vector<LoadSums> ends;
  LoadSums totals;
  bool loaded = false;
  for (const auto& [from, phase] : phases_) {
    if (phase.loaded && !loaded) {
      starts.push_back(totals);
      ends.emplace_back();
    }
    totals.add(phase.sums);
    if (phase.loaded) ends.back() = totals;
    loaded = phase.loaded;
  }
  if (starts.empty()) return {};
  const double work = ends.back().since(starts.front()).work();
  const double negligible_work = std::max(0.02 * work, std::min(0.1, work / 3));
  const std::ptrdiff_t last = std::min(std::ssize(starts), bursts_kept_at_each_end) - 1;
  auto start = starts.begin();
  while (start - starts.begin() < last && start[1].since(starts.front()).work() < negligible_work) ++start;
  auto end = ends.rbegin();
  while (end - ends.rbegin() < last && ends.back().since(end[1]).work() < negligible_work) ++end;
  return end->since(*start);
}

void TimeInUse::add(PendingSteps& pending, const SampleStep& step, const Load& load) {
  const Reading<double>& busy = load[LoadSums::busy];
  const Reading<double>& sm_active = load[LoadSums::sm_active];
  // A sample that still waits for its reading is no sign of rest: its time goes to the next.
  const bool is_read = busy || sm_active;
  const bool waits = !is_read && (busy.reason() == Reason::needs_window || sm_active.reason() == Reason::needs_window);
  const SampleStep time = pending.take(step, waits);
  if (!time.joined || !is_read) return;
  const bool works = shows_work(busy, sm_active);
  // Without "busy", little SM activity can be a full load on few SMs.
  const bool light = busy && std::max(*busy, sm_active.value_or(0)) < 10;
  for (const Coverage::Stretch& part : counted_.claim_parts({time.from, time.to})) {
    LoadSums sums;
    sums.add(load, time.seconds * (part.share * (part.to - part.from) / (time.to - time.from)));
    totals_.add(sums);
    of_any_load_.add(part, works, sums);
    of_heavy_load_.add(part, works && !light, sums);
  }
}

// A GPU that drives a display is never quite idle. Its light load counts only where that is much of the work.
LoadSums TimeInUse::sums() const {
  const LoadSums heavy = of_heavy_load_.without_brief_ends();
  return heavy.work() >= 0.9 * totals_.work() && heavy.seconds() > 0 ? heavy : of_any_load_.without_brief_ends();
}

}  // namespace gpuscope::recording
