#pragma once

#include <gpuscope/snapshot.hpp>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "platform/files.hpp"
#include "profile/tallies.hpp"

namespace gpuscope::profiling {

/// A timeline in the Trace Event format, which Perfetto opens, written as the events come.
class TraceFile {
 public:
  /// Throws std::system_error. Times are written from `origin`, since a viewer's doubles cannot hold the date too.
  TraceFile(const std::string& path, Time origin);

  /// In order of start. `shape` is null for a copy, and where it was not kept.
  void add_work(int gpu, const Work& work, std::string_view symbol, const event::Shape* shape);
  void add_range(std::uint32_t pid, std::string_view name, const RangeAttribution::Ended& range, Time end);
  void add_counters(const Snapshot& snapshot);
  /// Why the file is not whole, if it is not.
  std::optional<std::string> finish();

 private:
  struct Lane {
    std::size_t track;
    Time end;
  };

  std::uint64_t process_of_gpu(int gpu);
  std::size_t track_for(int gpu, const Work& work);
  std::string microseconds(Time time) const;
  void add(std::string_view event);
  void write_out();

  platform::OutputFile file_;
  Time origin_;
  std::string text_;
  std::string_view separator_;
  std::optional<std::string> failure_;
  std::set<int> named_gpus_;
  std::unordered_map<std::uint32_t, std::string> quoted_kernel_names_;
  /// By GPU, process and stream. A viewer drops a slice that partly overlaps another on its track.
  std::map<std::tuple<int, std::uint32_t, std::uint32_t>, std::vector<Lane>> lanes_;
  std::size_t tracks_ = 0;
  std::uint64_t unnested_ranges_ = 0;
};

/// As JSON spells it.
std::string_view to_string(Direction direction);

}  // namespace gpuscope::profiling
