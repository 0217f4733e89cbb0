#include "report/history.hpp"

#include <algorithm>
#include <cmath>

namespace gpuscope::app::report {
namespace {

Bucket bucket_of_one(const Gpu& gpu, double time, bool joined, double seconds) {
  // The first sample of a run spans no time, yet must be drawn.
  const double weight = std::max(seconds, 1e-6);
  const auto spread = [&](const auto& reading) {
    if (!reading) return Spread{};
    const auto value = static_cast<double>(*reading);
    return Spread{value, value, value, weight};
  };
  const Reading<bool> throttled = gpu.throttle_reasons ? gpu.throttle_reasons->throttled() : Reading<bool>{};
  return {time,
          time,
          joined,
          {spread(gpu.busy_percent), spread(gpu.sm_active_percent), spread(gpu.memory_used_bytes),
           spread(gpu.power_watts), spread(gpu.temperature_celsius), spread(throttled),
           spread(gpu.sm_occupancy_percent), spread(gpu.tensor_active_percent), spread(gpu.dram_active_percent)}};
}

void merge_into(std::map<std::int64_t, Bucket>& buckets, std::int64_t place, const Bucket& bucket) {
  const auto [found, is_new] = buckets.try_emplace(place, bucket);
  if (!is_new) found->second.merge(bucket);
}

}  // namespace

void Spread::merge(const Spread& other) {
  if (!other.known()) return;
  low = known() ? std::min(low, other.low) : other.low;
  high = known() ? std::max(high, other.high) : other.high;
  weight += other.weight;
  mean += (other.mean - mean) * (other.weight / weight);
}

void Bucket::merge(const Bucket& other) {
  if (other.first < first) joined = other.joined;
  first = std::min(first, other.first);
  last = std::max(last, other.last);
  for (std::size_t series = 0; series < series_count; ++series) spreads[series].merge(other.spreads[series]);
}

void History::add(const Snapshot& snapshot) {
  const double time = recording::epoch_seconds(snapshot.time);
  for (const Gpu& gpu : snapshot.gpus) {
    Track& track = tracks_[recording::gpu_key(snapshot, gpu)];
    if (track.id.empty()) track.id = gpu.id;
    if (track.host.empty()) track.host = snapshot.host;
    track.index = gpu.index;

    const recording::Step step = track.cadence.advance(snapshot);
    // After a suspend, or when the time is set, the time of day jumps but the monotonic clock does not.
    // Charts follow the time of day, so they show a gap there.
    const bool joined = step.joined && std::abs(time - track.latest - step.seconds) < 2 + step.seconds;
    clock_jumped_ = clock_jumped_ || joined != step.joined;
    track.latest = time;
    merge_into(track.buckets, static_cast<std::int64_t>(time / bucket_seconds_),
               bucket_of_one(gpu, time, joined, step.seconds));
    while (track.buckets.size() > most_buckets) widen();
  }
}

const std::pair<const std::string, Track>& History::find(const GpuSummary& gpu) const {
  for (const auto& entry : tracks_) {
    if (entry.second.id == gpu.id && entry.second.host == gpu.host && entry.second.index == gpu.index) return entry;
  }
  throw std::logic_error("a summary names a GPU that has no history");
}

void History::widen() {
  bucket_seconds_ *= 2;
  for (auto& [key, track] : tracks_) {
    std::map<std::int64_t, Bucket> wider;
    for (const auto& [place, bucket] : track.buckets) merge_into(wider, place / 2, bucket);
    track.buckets = std::move(wider);
  }
}

}  // namespace gpuscope::app::report
