#include "profile/trace_file.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "launch/kernel_name.hpp"
#include "support/format.hpp"
#include "support/json.hpp"
#include "support/unicode.hpp"

namespace gpuscope::profiling {
namespace {

/// Whole nanoseconds, which a double would round.
std::string as_microseconds(Time time) {
  return format_text("{}{}.{:03}", time < 0 ? "-" : "", std::abs(time) / 1000, std::abs(time) % 1000);
}

std::string details_of(const Work& work, const event::Shape* shape) {
  if (work.kind == Work::Kind::copy)
    return format_text(R"("bytes":{},"pageable":{})", work.bytes_or_shape, work.pageable);
  if (shape == nullptr) return {};
  return format_text(R"("grid":[{},{},{}],"block":[{},{},{}],"registers":{},"static_shared_bytes":{},)"
                     R"("dynamic_shared_bytes":{},"in_graph":{})",
                     shape->grid[0], shape->grid[1], shape->grid[2], shape->block[0], shape->block[1], shape->block[2],
                     shape->registers, shape->static_shared, shape->dynamic_shared, bool{work.in_graph});
}

}  // namespace

std::string_view to_string(Direction direction) {
  switch (direction) {
    case Direction::host_to_device: return "host_to_device";
    case Direction::device_to_host: return "device_to_host";
    case Direction::device_to_device: return "device_to_device";
    case Direction::peer: return "peer";
    case Direction::host_to_host: return "host_to_host";
    case Direction::memset: break;
  }
  return "memset";
}

TraceFile::TraceFile(const std::string& path, Time origin)
    : file_(path, platform::OutputFile::Mode::replace), origin_(origin) {
  file_.write("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
}

std::string TraceFile::microseconds(Time time) const { return as_microseconds(time - origin_); }

std::uint64_t TraceFile::process_of_gpu(int gpu) {
  // Above any real pid.
  const std::uint64_t pid = 1'000'000'000 + gpu;
  if (named_gpus_.insert(gpu).second) {
    add(format_text(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":"GPU {}"}}}})", pid, gpu));
  }
  return pid;
}

std::size_t TraceFile::track_for(int gpu, const Work& work) {
  std::vector<Lane>& lanes = lanes_[{gpu, work.pid, work.stream}];
  auto lane = std::find_if(lanes.begin(), lanes.end(), [&](const Lane& known) { return known.end <= work.start; });
  // No GPU runs more kernels at once. Only work that came late can ask for more lanes.
  if (lane == lanes.end() && lanes.size() == 128) --lane;
  if (lane == lanes.end()) {
    lane = lanes.insert(lane, {1'100'000'000 + tracks_++, 0});
    add(format_text(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"pid {} stream {}"}}}})",
                    process_of_gpu(gpu), lane->track, work.pid, work.stream));
  }
  lane->end = std::max(lane->end, work.end);
  return lane->track;
}

void TraceFile::add_work(int gpu, const Work& work, std::string_view symbol, const event::Shape* shape) {
  if (failure_) return;
  const std::uint64_t pid = process_of_gpu(gpu);
  if (work.kind == Work::Kind::wait) {
    add(format_text(R"({{"ph":"i","s":"p","cat":"wait","name":"host waited","pid":{},"ts":{}}})", pid,
                    microseconds(work.start)));
    return;
  }
  const bool is_kernel = work.kind == Work::Kind::kernel;
  if (is_kernel && !quoted_kernel_names_.contains(work.kernel)) {
    quoted_kernel_names_[work.kernel] = Json(short_kernel_name(name_kernel(symbol).name)).compact();
  }
  const std::size_t track = track_for(gpu, work);
  add(format_text(R"({{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}})",
                  is_kernel ? "kernel" : "copy",
                  is_kernel ? quoted_kernel_names_[work.kernel] : format_text("\"{}\"", to_string(work.direction)), pid,
                  track, microseconds(work.start), as_microseconds(work.end - work.start), details_of(work, shape)));
}

void TraceFile::add_range(std::uint32_t pid, std::string_view name, const RangeAttribution::Ended& range, Time end) {
  const std::string common = format_text(R"("cat":"range","name":{},"pid":{},"tid":{})",
                                         Json(plain_text(name)).compact(), pid, range.thread % 1'000'000'000);
  if (range.nested) {
    add(format_text(R"({{"ph":"X",{},"ts":{},"dur":{}}})", common, microseconds(range.start),
                    as_microseconds(end - range.start)));
    return;
  }
  ++unnested_ranges_;
  for (const auto& [phase, time] : {std::pair{'b', range.start}, {'e', end}}) {
    add(format_text(R"({{"ph":"{}",{},"id":{},"ts":{}}})", phase, common, unnested_ranges_, microseconds(time)));
  }
}

void TraceFile::add_counters(const Snapshot& snapshot) {
  for (const Gpu& gpu : snapshot.gpus) {
    for (const Metric metric : {Metric::busy_percent, Metric::power_watts, Metric::memory_used_bytes}) {
      const Reading<double> value = number_of(gpu, metric);
      if (!value) continue;
      add(format_text(R"({{"ph":"C","name":"{}","pid":{},"ts":{},"args":{{"value":{}}}}})", describe(metric).key,
                      process_of_gpu(gpu.index), microseconds(std::max(to_time(snapshot.time), origin_)), *value));
    }
  }
  write_out();
}

void TraceFile::add(std::string_view event) {
  text_.append(std::exchange(separator_, ",\n")).append(event);
  if (text_.size() > 1U << 18U) write_out();
}

void TraceFile::write_out() {
  try {
    if (!failure_) file_.write(text_);
  } catch (const std::system_error& error) {
    failure_ = error.what();
  }
  text_.clear();
}

std::optional<std::string> TraceFile::finish() {
  text_ += "\n]}\n";
  write_out();
  return failure_;
}

}  // namespace gpuscope::profiling
