#include <algorithm>
#include <gpuscope/summary.hpp>
#include <map>

#include "snapshot/cadence.hpp"
#include "summary/findings.hpp"
#include "summary/tallies.hpp"
#include "summary/time_in_use.hpp"
#include "support/pimpl.hpp"

namespace gpuscope {
namespace {

void set_figures_in_use(GpuSummary& gpu, const recording::LoadSums& in_use) {
  using recording::LoadSums;
  // The mean of the whole time knows why a figure was never read.
  const auto mean = [&](LoadSums::Figure figure, const Reading<double>& whole) {
    return whole ? in_use.mean(figure) : whole;
  };
  gpu.in_use_seconds = gpu.covered_seconds > 0 ? Reading<double>(in_use.seconds()) : Reason::needs_window;
  if (!gpu.mean_busy_percent && !gpu.mean_sm_active_percent) gpu.in_use_seconds = gpu.mean_busy_percent.reason();
  gpu.in_use_busy_percent = mean(LoadSums::busy, gpu.mean_busy_percent);
  gpu.in_use_sm_active_percent = mean(LoadSums::sm_active, gpu.mean_sm_active_percent);
  gpu.in_use_sm_occupancy_percent = mean(LoadSums::occupancy, gpu.mean_sm_occupancy_percent);
  gpu.in_use_tensor_active_percent = mean(LoadSums::tensor, gpu.mean_tensor_active_percent);
  gpu.in_use_fp32_active_percent = mean(LoadSums::fp32, gpu.mean_fp32_active_percent);
  gpu.in_use_dram_active_percent = mean(LoadSums::dram, gpu.mean_dram_active_percent);
}

class GpuTally {
 public:
  void add(const Snapshot& snapshot, const Gpu& gpu) {
    const recording::Step step = cadence_.advance(snapshot);
    if (totals_.samples++ > 0 && !step.joined) ++totals_.gaps;
    totals_.covered_seconds += step.seconds;
    add_identity(snapshot, gpu);
    add_memory(gpu);
    add_throttling(gpu.throttle_reasons, step);
    recording::keep_peak(totals_.peak_temperature_celsius, gpu.temperature_celsius);
    busy_.add_gauge(gpu.busy_percent, step);
    sm_active_.add_rate(gpu.sm_active_percent, step);
    tensor_active_.add_rate(gpu.tensor_active_percent, step);
    dram_active_.add_rate(gpu.dram_active_percent, step);
    occupancy_.add_rate(gpu.sm_occupancy_percent, step);
    fp32_active_.add_rate(gpu.fp32_active_percent, step);
    in_use_.add(gpu, step);
    add_slowing(gpu);
    power_.add_gauge(gpu.power_watts, step);
    energy_.add(gpu.energy_joules, power_, step);
    if (const double usual = cadence_.usual_seconds(); usual > 0) usual_seconds_ = usual;
  }

  GpuSummary summary() const {
    GpuSummary gpu = totals_;
    gpu.mean_busy_percent = busy_.mean();
    gpu.peak_busy_percent = busy_.peak();
    gpu.mean_sm_active_percent = sm_active_.mean();
    gpu.peak_sm_active_percent = sm_active_.peak();
    gpu.mean_tensor_active_percent = tensor_active_.mean();
    gpu.mean_dram_active_percent = dram_active_.mean();
    gpu.peak_tensor_active_percent = tensor_active_.peak();
    gpu.peak_dram_active_percent = dram_active_.peak();
    gpu.mean_sm_occupancy_percent = occupancy_.mean();
    gpu.peak_sm_occupancy_percent = occupancy_.peak();
    gpu.mean_fp32_active_percent = fp32_active_.mean();
    gpu.mean_power_watts = power_.mean();
    gpu.peak_power_watts = power_.peak();
    gpu.energy_joules = energy_.joules(power_);
    gpu.energy_is_estimate = energy_.is_estimate(power_);
    gpu.throttled_seconds = throttled_.integral();
    if (throttled_.seconds() == 0)
      gpu.throttled_seconds = throttled_.peak() ? Reason::needs_window : throttled_.peak().reason();
    recording::Evidence evidence = evidence_;
    evidence.in_use = in_use_.sums();
    set_figures_in_use(gpu, evidence.in_use);
    recording::add_findings(gpu, evidence);
    return gpu;
  }

  const Reading<double>& usual_seconds() const { return usual_seconds_; }

 private:
  void add_identity(const Snapshot& snapshot, const Gpu& gpu) {
    totals_.index = gpu.index;
    totals_.state = gpu.state;
    if (totals_.id.empty()) totals_.id = gpu.id;
    if (totals_.name.empty()) totals_.name = gpu.name;
    if (totals_.vendor.empty()) totals_.vendor = gpu.vendor;
    if (totals_.host.empty()) totals_.host = snapshot.host;
  }

  void add_memory(const Gpu& gpu) {
    if (totals_.samples == 1) totals_.start_memory_bytes = gpu.memory_used_bytes;
    recording::keep_peak(totals_.peak_memory_bytes, gpu.memory_used_bytes);
    recording::keep_peak(totals_.memory_total_bytes, gpu.memory_total_bytes);
  }

  void add_throttling(const Reading<ThrottleReasons>& reasons, const recording::Step& step) {
    if (!reasons) {
      throttled_.add_gauge(reasons.reason(), step);
      return;
    }
    throttled_.add_gauge(reasons->throttled() ? 1.0 : 0.0, step);
    for (std::uint64_t rest = reasons->bits; rest != 0; rest &= rest - 1) {
      const ThrottleReasons lowest{rest & ~(rest - 1)};
      if (lowest.throttled()) totals_.throttle_reasons.bits |= lowest.bits;
    }
  }

  void add_slowing(const Gpu& gpu) {
    const std::uint64_t bits = recording::harmful_throttling(gpu).bits;
    evidence_.slowed_by.bits |= bits;
    if ((bits & ThrottleReasons::power_cap) == 0) return;
    evidence_.limit_watts = *gpu.power_limit_watts;
    evidence_.default_limit_watts = *gpu.default_power_limit_watts;
  }

  GpuSummary totals_;
  recording::Evidence evidence_;
  recording::TimeInUse in_use_;
  recording::Cadence cadence_;
  Reading<double> usual_seconds_ = Reason::needs_window;
  recording::Tally busy_, sm_active_, tensor_active_, dram_active_, occupancy_, fp32_active_, power_, throttled_;
  recording::EnergyTally energy_;
};

void keep_first_of_its_kind(std::vector<Problem>& kept, const Problem& problem) {
  constexpr std::size_t most_kinds = 64;
  const bool known = std::any_of(kept.begin(), kept.end(), [&](const Problem& other) {
    return other.code == problem.code && other.source == problem.source;
  });
  if (!known && kept.size() < most_kinds) kept.push_back(problem);
}

}  // namespace

struct Summarizer::Impl {
  Summary totals;
  std::map<std::string, GpuTally> gpus;
};

Summarizer::Summarizer() : impl_(std::make_unique<Impl>()) {}
Summarizer::~Summarizer() = default;
Summarizer::Summarizer(Summarizer&& other) noexcept = default;
Summarizer& Summarizer::operator=(Summarizer&& other) noexcept = default;

void Summarizer::add(const Snapshot& snapshot) {
  Summary& totals = checked(impl_).totals;
  const bool first = totals.samples++ == 0;
  totals.start = first ? snapshot.time : std::min(totals.start, snapshot.time);
  totals.end = first ? snapshot.time : std::max(totals.end, snapshot.time);
  totals.replay = totals.replay || snapshot.replay;
  for (const Problem& problem : snapshot.problems) keep_first_of_its_kind(totals.problems, problem);
  for (const Gpu& gpu : snapshot.gpus) impl_->gpus[recording::gpu_key(snapshot, gpu)].add(snapshot, gpu);
}

Summary Summarizer::summary() const {
  Summary summary = checked(impl_).totals;
  summary.wall_seconds = std::chrono::duration<double>(summary.end - summary.start).count();
  summary.interval_seconds = Reason::needs_window;
  std::multimap<std::pair<std::string, int>, GpuSummary> by_host_and_index;
  for (const auto& [key, tally] : impl_->gpus) {
    const GpuSummary gpu = tally.summary();
    by_host_and_index.emplace(std::pair(gpu.host, gpu.index), gpu);
    recording::keep_peak(summary.interval_seconds, tally.usual_seconds());
  }
  for (auto& [place, gpu] : by_host_and_index) summary.gpus.push_back(std::move(gpu));
  return summary;
}

}  // namespace gpuscope
