#include "sources/nvml/power.hpp"

#include <algorithm>

namespace gpuscope::nvml {
namespace {

constexpr double most_watts_of_any_board = 5000;

}  // namespace

Reading<double> limit_in_watts(const Reading<unsigned>& milliwatts) {
  return within(from_thousandths(milliwatts), 0.001, most_watts_of_any_board);
}

Reading<double> power_limit_bound(Query& query, bool highest) {
  const Reading<unsigned> milliwatts =
      query.one_of_two(query.api.nvmlDeviceGetPowerManagementLimitConstraints, highest);
  return highest ? limit_in_watts(milliwatts) : within(from_thousandths(milliwatts), 0, most_watts_of_any_board);
}

Reading<double> Power::believed(Query& query, const Reading<double>& watts) {
  const auto fits_under = [&](const Reading<double>& limit) {
    highest_limit_ = std::max(highest_limit_, limit.value_or(0));
    return *watts <= 2 * highest_limit_;
  };
  // Each further limit is asked for only where those before it do not explain the reading.
  if (!watts || fits_under(0.0)) return watts;
  if (!has_no_limit_ &&
      (fits_under(limit_in_watts(query.number(query.api.nvmlDeviceGetEnforcedPowerLimit))) ||
       fits_under(power_limit_bound(query, true)) ||
       fits_under(limit_in_watts(query.number(query.api.nvmlDeviceGetPowerManagementDefaultLimit))))) {
    return watts;
  }
  has_no_limit_ = highest_limit_ == 0;
  return has_no_limit_ ? within(watts, 0, most_watts_of_any_board) : Reason::driver_error;
}

void Power::read(Query& query, Gpu& gpu) {
  const Api& api = query.api;
  if (query.wants(Metric::power_limit_watts)) {
    gpu.power_limit_watts = limit_in_watts(query.number(api.nvmlDeviceGetEnforcedPowerLimit));
    highest_limit_ = std::max(highest_limit_, gpu.power_limit_watts.value_or(0));
  }
  if (!query.wants_any({Metric::power_watts, Metric::energy_joules})) return;
  const Reading<double> reported = from_thousandths(query.number(api.nvmlDeviceGetPowerUsage));
  gpu.power_watts = believed(query, reported);
  if (!query.wants(Metric::energy_joules)) return;
  // The counter adds up what the same sensor says.
  gpu.energy_joules = reported && !gpu.power_watts
                          ? Reason::driver_error
                          : from_thousandths(query.number<Counter>(api.nvmlDeviceGetTotalEnergyConsumption));
}

}  // namespace gpuscope::nvml
