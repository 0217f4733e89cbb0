#include "report/summary_text.hpp"

#include "support/format.hpp"
#include "view/values.hpp"

namespace gpuscope::app::report {

std::string_view missing_text(Reason reason) {
  return reason == Reason::needs_window ? "too short to measure" : reason_text(reason);
}

std::string figure_text(const Reading<double>& reading, Unit unit) {
  return reading ? quantity_text(*reading, unit) : std::string(missing_text(reading.reason()));
}

std::string figure_text(const Reading<std::uint64_t>& bytes) {
  return bytes ? bytes_text(*bytes) : std::string(missing_text(bytes.reason()));
}

std::string energy_text(const GpuSummary& gpu) {
  constexpr double joules_per_kwh = 3.6e6;
  const double kwh = gpu.energy_joules.value_or(0) / joules_per_kwh;
  return kwh >= 0.1 ? format_text("{:.2f} kWh", kwh) : figure_text(gpu.energy_joules, Unit::joules);
}

std::string throttled_text(const GpuSummary& gpu) {
  if (!gpu.throttled_seconds) return std::string(missing_text(gpu.throttled_seconds.reason()));
  if (gpu.throttle_reasons.bits == 0) return "never";
  return seconds_text(*gpu.throttled_seconds) + " (" + throttle_text(gpu.throttle_reasons) + ")";
}

std::string interval_note(const Summary& summary) {
  if (!summary.interval_seconds) return {};
  return format_text("Sampled every {}: shorter spikes of memory or load can be missed.",
                     seconds_text(*summary.interval_seconds));
}

std::string host_prefix(const Summary& summary, const std::string& host) {
  return summary.gpus.front().host != summary.gpus.back().host ? host + ' ' : "";
}

std::string gpu_label(const Summary& summary, const GpuSummary& gpu) {
  return format_text("{}GPU {}", host_prefix(summary, gpu.host), gpu.index);
}

}  // namespace gpuscope::app::report
