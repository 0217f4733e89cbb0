#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <gpuscope/summary.hpp>
#include <map>
#include <string>
#include <tuple>

#include "summary/coverage.hpp"
#include "summary/runs.hpp"

namespace gpuscope::app::report {

enum class Series : std::uint8_t { busy, sm_active, memory, power, temperature, throttled, occupancy, tensor, dram };
inline constexpr std::size_t series_count = 9;

/// The values of one series in one bucket.
struct Spread {
  double low = 0;
  double high = 0;
  double mean = 0;
  double weight = 0;

  bool known() const { return weight > 0; }
  void merge(const Spread& other);
};

/// The samples of a slice of time. Times are seconds since 1970.
struct Bucket {
  double first = 0;
  double last = 0;
  bool joined = false;  ///< No gap lies between it and the bucket before.
  std::array<Spread, series_count> spreads;

  const Spread& operator[](Series series) const { return spreads.at(static_cast<std::size_t>(series)); }
  void merge(const Bucket& other);
};

struct Track {
  std::map<std::int64_t, Bucket> buckets;
  std::string id;
  std::string host;
  int index = 0;
};

/// What charts are drawn from. Buckets double in width as time goes on, so memory stays flat and peaks survive.
class History {
 public:
  static constexpr std::size_t most_buckets = 1000;

  void add(const Snapshot& snapshot);
  /// Finds the gaps, after the last sample.
  void finish();
  /// By recording::gpu_key.
  const std::map<std::string, Track>& tracks() const { return tracks_; }
  /// After finish(). Throws std::logic_error unless `gpu` comes from the same snapshots.
  const std::pair<const std::string, Track>& find(const GpuSummary& gpu) const;
  /// Whether the time of day ever jumped against the monotonic clock.
  bool clock_jumped() const { return clock_jumped_; }

 private:
  /// The times of day that a GPU's runs watched.
  struct Watched {
    recording::Coverage times;
    bool clock_jumped = false;

    void take(double& latest, const recording::SampleStep& step, double time);
    static void end(double& /*latest*/, double /*usual_seconds*/) {}
  };
  struct Sampling {
    recording::Runs<double, double> runs;
    Watched watched;
  };

  void widen();

  double bucket_seconds_ = 1.0 / 1024;
  bool clock_jumped_ = false;
  std::map<std::string, Track> tracks_;
  std::map<std::string, Sampling> samplings_;
  /// By id, host and index, which is all that a summary tells of a GPU.
  std::map<std::tuple<std::string, std::string, int>, std::string> keys_;
};

}  // namespace gpuscope::app::report
