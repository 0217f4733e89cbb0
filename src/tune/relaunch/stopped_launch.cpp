#include "tune/relaunch/stopped_launch.hpp"

#include <algorithm>

#include "launch/arithmetic.hpp"
#include "support/median.hpp"
#include "support/phrase.hpp"

namespace gpuscope::relaunch {
namespace {

bool has_more_threads(const Shape& shape, const Shape& other) {
  const Dim3 these = shape.threads(), those = other.threads();
  return these.x > those.x || these.y > those.y || these.z > those.z;
}

Json failure(TuneStatus status, const std::string& message) {
  return Json::object({{"status", static_cast<int>(status)}, {"message", message}});
}

}  // namespace

StoppedLaunch::StoppedLaunch(const cuda::Driver& driver, const LaunchCall& call,
                             const std::vector<Allocation>& allocations)
    : driver_(driver),
      call_(call),
      buffers_(buffers_of(allocations, driver, call.function, call.symbol, call.arguments)),
      allowed_shared_bytes_(
          driver.kernel_attribute(call.function, cuda::function_attribute::max_dynamic_shared_size_bytes).value_or(0)),
      kernels_(driver),
      memory_(driver, kernels_, buffers_),
      timer_(driver, nullptr) {
  // Two events with nothing between them lie a microsecond apart, which a brief kernel would feel.
  std::vector<double> empty(5);
  for (double& milliseconds : empty) {
    kernels_.pause();
    timer_.start();
    milliseconds = *timer_.stop(tuning::Milliseconds::max());
  }
  timer_milliseconds_ = low_median(empty);
}

std::pair<double, cuda::Result> StoppedLaunch::time(const Shape& shape) {
  const auto allow_shared = [&](std::uint64_t bytes) {
    if (shape.shared_bytes <= allowed_shared_bytes_) return;
    driver_.api().cuFuncSetAttribute(call_.function, cuda::function_attribute::max_dynamic_shared_size_bytes,
                                     static_cast<int>(bytes));
  };
  allow_shared(shape.shared_bytes);
  kernels_.pause();
  timer_.start();
  const cuda::Result launched =
      driver_.launch(call_.function, shape.grid, shape.block, shape.shared_bytes, call_.arguments, call_.extra);
  // gpuscope keeps the time limit, since only ending the process stops a kernel.
  const double milliseconds = *timer_.stop(tuning::Milliseconds::max());
  allow_shared(allowed_shared_bytes_);
  return {std::max(milliseconds - timer_milliseconds_, milliseconds / 2), launched};
}

double StoppedLaunch::time_as_written() {
  memory_.restore();
  kernels_.fill_shared_memory(0);
  const auto [milliseconds, launched] = time(call_.shape);
  if (launched != cuda::success) {
    throw Refusal("fails_as_written", phrase("the launch as written is refused: {}", driver_.error_text(launched)));
  }
  return milliseconds;
}

Json StoppedLaunch::learn(OutputCheck check, double tolerance) {
  constexpr int most_repeats = 6;
  constexpr double affordable_milliseconds = 100;
  compares_ = check != OutputCheck::none;
  check_ = check;
  tolerance_ = tolerance;
  const auto began = std::chrono::steady_clock::now();
  double milliseconds = time_as_written();
  for (const auto& [index, changed] : memory_.keep_result()) {
    checks_.try_emplace(index, kernels_, buffers_[index], changed, check, tolerance);
  }
  for (int repeat = 0; compares_ && repeat < most_repeats; ++repeat) {
    if (repeat >= 2 && repeat * milliseconds > affordable_milliseconds) break;
    milliseconds = time_as_written();
    for (const auto& [index, differing] : memory_.compare_with_result()) {
      checks_.try_emplace(index, kernels_, buffers_[index], differing, check, tolerance)
          .first->second.learn_from_repeat(differing);
    }
  }
  return Json::object({{"buffers", json_list(checks_, [](const auto& entry) { return entry.second.describe(); })},
                       {"overruns", std::any_of(checks_.begin(), checks_.end(),
                                                [&](auto& entry) { return buffers_[entry.first].is_margin; })},
                       {"wall_milliseconds", tuning::Milliseconds(std::chrono::steady_clock::now() - began).count()},
                       {"saved_bytes", memory_.bytes()},
                       {"saved_on_host_bytes", memory_.host_bytes()}});
}

std::optional<std::string> StoppedLaunch::obstacle(const Shape& shape) const {
  cuda::Device device = 0;
  driver_.require(driver_.api().cuCtxGetDevice(&device));
  if (const std::optional<Limits> limits = shape == call_.shape ? std::nullopt : driver_.limits(device)) {
    const Launch launch{shape.block, shape.grid, shape.shared_bytes, true};
    if (auto found = tuning::launch_obstacle(*limits, driver_, call_.function, launch)) return found;
  }
  if (!compares_ || !has_more_threads(shape, call_.shape)) return std::nullopt;
  for (const auto& [index, check] : checks_) {
    if (!buffers_[index].on_host) continue;
    return phrase("it adds threads, and a write past the end of {:<}, in host memory, could not be seen",
                  buffers_[index].name);
  }
  return std::nullopt;
}

Json StoppedLaunch::run(const Shape& shape, bool checked) {
  if (const auto reason = obstacle(shape)) return failure(TuneStatus::skipped, *reason);
  memory_.restore();
  if (checked && compares_ && shape != call_.shape) {
    if (has_more_threads(shape, call_.shape)) memory_.poison_margins();
    // What an earlier launch left there could hide that this one reads more than it wrote.
    kernels_.fill_shared_memory(poison_word);
  } else if (checked) {
    kernels_.fill_shared_memory(0);
  }
  const auto [milliseconds, launched] = time(shape);
  if (launched != cuda::success) return failure(TuneStatus::failed, driver_.error_text(launched));
  if (checked) {
    // Also where nothing is judged, since this finds what restore() must undo.
    std::optional<std::string> mistake = judge();
    if (!memory_.copies_are_intact()) throw cuda::Error(phrase("it wrote far outside its buffers"));
    if (!mistake && compares_) mistake = check_bounds(shape);
    if (mistake) return failure(TuneStatus::wrong, *mistake);
  }
  return Json::object({{"status", static_cast<int>(TuneStatus::ok)}, {"milliseconds", milliseconds}});
}

std::optional<std::string> StoppedLaunch::judge() {
  const SavedMemory::Differing differing = memory_.compare_with_result();
  for (const auto& [index, pairs] : differing) {
    const Buffer& buffer = buffers_[index];
    if (checks_.contains(index) && !buffer.is_margin) continue;
    // A kernel that repeats its work changes nothing as written, and another block may round that work differently.
    if (buffer.element && !BufferCheck(kernels_, buffer, pairs, check_, tolerance_).judge(pairs)) continue;
    saw_stray_writes_ = true;
    if (!compares_) break;
    return buffer.is_margin ? phrase("it writes past the end of {:<}", buffer.name)
                            : phrase("it changes {:<}, which the launch as written leaves alone", buffer.name);
  }
  for (const auto& [index, pairs] : differing) {
    if (auto mistake = compares_ && checks_.contains(index) ? checks_.at(index).judge(pairs) : std::nullopt)
      return mistake;
  }
  return std::nullopt;
}

// Where another buffer follows at once, a few extra threads may only read its zeros, or write zeros over them. So
// many are added that a kernel without a bounds check comes to a margin, or faults.
std::optional<std::string> StoppedLaunch::check_bounds(const Shape& shape) {
  constexpr std::uint64_t extra_threads = 1U << 21U, most_rows = 65535;
  constexpr std::array axes{&Dim3::x, &Dim3::y, &Dim3::z};
  std::string mistake = phrase("it adds threads, and the kernel has no bounds check");
  bool lacks_a_margin = false;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const bool has_margin = i + 1 < buffers_.size() && buffers_[i + 1].is_margin;
    lacks_a_margin = lacks_a_margin || ((buffers_[i].is_argument || checks_.contains(i)) && !has_margin);
  }
  const Dim3 written = call_.shape.threads();
  for (std::size_t i = 0; i < axes.size() && lacks_a_margin; ++i) {
    const auto axis = axes[i];
    if (shape.threads().*axis <= written.*axis) continue;
    if (!ignores_extra_threads_[i]) {
      Shape beyond = call_.shape;
      beyond.grid.*axis += divide_rounding_up(extra_threads, written.count() / beyond.grid.*axis);
      if (i > 0) beyond.grid.*axis = std::min(beyond.grid.*axis, most_rows);
      memory_.restore();
      memory_.poison_margins();
      kernels_.fill_shared_memory(0);
      try {
        ignores_extra_threads_[i] = time(beyond).second == cuda::success && !judge();
        if (!memory_.copies_are_intact()) throw cuda::Error(phrase("it wrote far outside its buffers"));
      } catch (const cuda::Error& fault) {
        throw cuda::Error(phrase("{:s}: with many more, {:<}", mistake, fault.what()));
      }
    }
    if (!*ignores_extra_threads_[i]) return mistake;
  }
  return std::nullopt;
}

void StoppedLaunch::restore() {
  kernels_.fill_shared_memory(0);
  memory_.restore_all();
}

}  // namespace gpuscope::relaunch
