#include "summary/findings.hpp"

#include <algorithm>

#include "support/format.hpp"

namespace gpuscope::recording {
namespace {

std::string rounded_percent(double percent) { return percent < 0.5 ? "under 1%" : format_text("{:.0f}%", percent); }

std::string_view throttle_cause(ThrottleReasons reasons) {
  const bool heat = (reasons.bits & (ThrottleReasons::software_thermal | ThrottleReasons::hardware_thermal)) != 0;
  const bool power = (reasons.bits & (ThrottleReasons::power_cap | ThrottleReasons::power_brake)) != 0;
  if (heat) return power ? "heat and the power limit" : "heat";
  return power ? "the power limit" : "the hardware's protection";
}

/// The first that applies, from what wastes most of a GPU to what wastes least.
Finding first_finding(const GpuSummary& gpu) {
  const double busy = *gpu.mean_busy_percent;
  const auto while_busy = [&](const Reading<double>& mean) { return std::min(100.0, 100 * *mean / busy); };
  const bool worked = busy >= 20;

  if (gpu.peak_busy_percent.value_or(busy) < 1 && gpu.peak_sm_active_percent.value_or(0) < 0.05) {
    return {"idle", "idle at every sample"};
  }
  if (worked && gpu.mean_sm_active_percent && while_busy(gpu.mean_sm_active_percent) < 60) {
    return {"few_sms", format_text("busy {} of the time, but {} of the SMs were active", rounded_percent(busy),
                                   rounded_percent(while_busy(gpu.mean_sm_active_percent)))};
  }
  if (const double share = 100 * gpu.throttled_seconds.value_or(0) / gpu.covered_seconds; share >= 10) {
    return {"throttled", format_text("slowed down by {} for {} of the time", throttle_cause(gpu.throttle_reasons),
                                     rounded_percent(share))};
  }
  if (gpu.peak_memory_bytes && gpu.memory_total_bytes.value_or(0) > 0) {
    const double share =
        100 * static_cast<double>(*gpu.peak_memory_bytes) / static_cast<double>(*gpu.memory_total_bytes);
    if (share >= 95) return {"memory_full", format_text("memory was {} full at its peak", rounded_percent(share))};
  }
  if (worked && gpu.mean_dram_active_percent && while_busy(gpu.mean_dram_active_percent) >= 75) {
    return {"memory_bound", format_text("limited by memory: {} of the peak bandwidth was in use while it was busy",
                                        rounded_percent(while_busy(gpu.mean_dram_active_percent)))};
  }
  if (busy < 70) return {"waiting", format_text("waiting for work: busy {} of the time", rounded_percent(busy))};
  return {};
}

}  // namespace

void add_finding(GpuSummary& gpu) {
  // The driver refreshes "busy" a few times a second, so less than about a second supports no finding.
  if (!gpu.mean_busy_percent || gpu.covered_seconds < 0.9 || gpu.samples < 3) return;
  if (Finding finding = first_finding(gpu); !finding.code.empty()) set_findings(gpu, {std::move(finding)});
}

void set_findings(GpuSummary& gpu, std::vector<Finding> findings) {
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return a.seconds_at_stake.value_or(0) > b.seconds_at_stake.value_or(0);
  });
  gpu.findings = std::move(findings);
  gpu.finding_code = gpu.findings.empty() ? "" : gpu.findings.front().code;
  gpu.finding = gpu.findings.empty() ? "" : gpu.findings.front().message;
}

}  // namespace gpuscope::recording
