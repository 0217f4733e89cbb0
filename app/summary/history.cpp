#include "summary/history.hpp"

#include <algorithm>
#include <cmath>

namespace gpuscope::app::report {
namespace {

Bucket bucket_of_one(const Gpu& gpu, double time) {
  const auto spread = [&](const auto& reading) {
    if (!reading) return Spread{};
    const auto value = static_cast<double>(*reading);
    return Spread{value, value, value, 1};
  };
  const Reading<bool> throttled = gpu.throttle_reasons ? gpu.throttle_reasons->throttled() : Reading<bool>{};
  return {time,
          time,
          false,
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
  first = std::min(first, other.first);
  last = std::max(last, other.last);
  for (std::size_t series = 0; series < series_count; ++series) spreads[series].merge(other.spreads[series]);
}

void History::Watched::take(double& latest, const recording::SampleStep& step, double time) {
  // After a suspend, or when the time is set, the time of day jumps but the monotonic clock does not.
  // Charts follow the time of day, so they show a gap there.
  const bool jumped = step.joined && std::abs(time - latest - step.seconds) >= 2 + step.seconds;
  clock_jumped = clock_jumped || jumped;
  if (step.joined && !jumped) times.claim(latest, time);
  latest = time;
}

void History::add(const Snapshot& snapshot) {
  const recording::Clocks clocks = recording::clocks_of(snapshot);
  for (const Gpu& gpu : snapshot.gpus) {
    const std::string key = recording::gpu_key(snapshot, gpu);
    Track& track = tracks_[key];
    if (track.id.empty()) track.id = gpu.id;
    if (track.host.empty()) track.host = snapshot.host;
    track.index = gpu.index;

    Sampling& sampling = samplings_[key];
    sampling.runs.add(snapshot.run_id, clocks, clocks.wall, sampling.watched);
    merge_into(track.buckets, static_cast<std::int64_t>(clocks.wall / bucket_seconds_),
               bucket_of_one(gpu, clocks.wall));
    while (track.buckets.size() > most_buckets) widen();
  }
}

void History::finish() {
  for (auto& [key, sampling] : samplings_) {
    sampling.runs.finish(sampling.watched);
    clock_jumped_ = clock_jumped_ || sampling.watched.clock_jumped;
    const Bucket* before = nullptr;
    for (auto& [place, bucket] : tracks_.at(key).buckets) {
      bucket.joined = before != nullptr && sampling.watched.times.share(before->last, bucket.first) > 0.99;
      before = &bucket;
    }
  }
  for (const auto& [key, track] : tracks_) keys_.try_emplace({track.id, track.host, track.index}, key);
}

const std::pair<const std::string, Track>& History::find(const GpuSummary& gpu) const {
  const auto key = keys_.find({gpu.id, gpu.host, gpu.index});
  if (key == keys_.end()) throw std::logic_error("a summary names a GPU that has no history");
  return *tracks_.find(key->second);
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
