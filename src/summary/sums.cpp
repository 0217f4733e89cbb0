#include "summary/sums.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gpuscope::recording {

double Sums::add(const std::string& run_id, const Clocks& clocks, const Gpu& gpu) {
  const Readings readings{load_of(gpu), gpu.energy_joules, gpu.power_limit_watts};
  for (std::size_t figure = 0; figure < tallied; ++figure) tallies_[figure].count(readings.load[figure]);
  return runs_.add(run_id, clocks, readings, *this);
}

void Sums::finish() { runs_.finish(*this); }

void Sums::take(Progress& run, const SampleStep& step, const Readings& readings) {
  const Load& load = readings.load;
  if (step.joined) {
    covered_seconds_ += step.seconds * covered_.claim(step.from, step.to);
    run.seconds += step.seconds;
  } else {
    run.has_paused = run.has_paused || step.seconds > 0;
    add_if_lone(run);
  }
  for (const auto gauge : {LoadSums::busy, LoadSums::power, LoadSums::throttled})
    tallies_[gauge].add_gauge(step, run.load[gauge], load[gauge]);
  for (const auto rate : {LoadSums::sm_active, LoadSums::occupancy, LoadSums::tensor, LoadSums::fp32, LoadSums::dram})
    tallies_[rate].add_rate(run.pending[rate], step, load[rate]);
  in_use_.add(run.pending_in_use, step, load);
  energy_.add(run.energy, step, {readings.counter, load[LoadSums::power], readings.limit_watts});
  run.load = load;
  run.place = step.to;
  run.may_be_lone = !step.joined;
}

void Sums::add_if_lone(const Progress& run) {
  if (run.may_be_lone) (run.has_paused ? cut_off_ : single_).add(run.place, run.load);
}

void Sums::end(Progress& run, double usual_seconds) {
  add_if_lone(run);
  energy_.end(run.energy);
  if (run.seconds > 0 &&
      std::pair(run.seconds, usual_seconds) > std::pair(longest_run_seconds_, usual_seconds_.value_or(0))) {
    longest_run_seconds_ = run.seconds;
    usual_seconds_ = usual_seconds;
  }
}

LoadSums Sums::lone_sums(const Coverage& counted) const {
  const Reading<double> spacing = single_.spacing_seconds(covered_);
  const double interval = usual_seconds_.value_or(spacing.value_or(1));
  LoadSums sums;
  sums.add(single_.sums(counted), spacing.value_or(interval));
  sums.add(cut_off_.sums(counted), interval);
  return sums;
}

std::optional<double> Sums::scheduled_joules() const {
  constexpr double fewest_samples = 10;
  const Reading<double> spacing = single_.spacing_seconds(covered_);
  if (!spacing || single_.sums(covered_).seconds() < fewest_samples) return std::nullopt;
  return single_.joules(energy_.counted(), *spacing);
}

void Sums::fill_in(GpuSummary& gpu) const {
  const auto lone_samples =
      static_cast<std::uint64_t>(std::llround(single_.sums(covered_).seconds() + cut_off_.sums(covered_).seconds()));
  gpu.covered_seconds = covered_seconds_;
  gpu.lone_samples = lone_samples;
  gpu.gaps = std::max<std::uint64_t>(covered_.pieces() + lone_samples, 1) - 1;

  const auto mean = [&](LoadSums::Figure figure) {
    const LoadSums lone = lone_sums(tallies_[figure].counted());
    return tallies_[figure].mean(lone.integral(figure), lone.seconds_read(figure));
  };
  gpu.mean_busy_percent = mean(LoadSums::busy);
  gpu.mean_sm_active_percent = mean(LoadSums::sm_active);
  gpu.mean_sm_occupancy_percent = mean(LoadSums::occupancy);
  gpu.mean_tensor_active_percent = mean(LoadSums::tensor);
  gpu.mean_fp32_active_percent = mean(LoadSums::fp32);
  gpu.mean_dram_active_percent = mean(LoadSums::dram);
  gpu.mean_power_watts = mean(LoadSums::power);
  gpu.peak_busy_percent = tallies_[LoadSums::busy].peak();
  gpu.peak_sm_active_percent = tallies_[LoadSums::sm_active].peak();
  gpu.peak_sm_occupancy_percent = tallies_[LoadSums::occupancy].peak();
  gpu.peak_tensor_active_percent = tallies_[LoadSums::tensor].peak();
  gpu.peak_dram_active_percent = tallies_[LoadSums::dram].peak();
  gpu.peak_power_watts = tallies_[LoadSums::power].peak();
  gpu.throttled_seconds = tallies_[LoadSums::throttled].integral();
  gpu.energy_joules = energy_.joules();
  gpu.energy_is_estimate = energy_.is_estimate();
  if (const std::optional<double> joules = scheduled_joules()) {
    gpu.energy_joules = gpu.energy_joules.value_or(0) + *joules;
    gpu.energy_is_estimate = true;
  }
}

}  // namespace gpuscope::recording
