#include "sources/nvml/settings.hpp"

#include <array>

#include "snapshot/readings.hpp"
#include "sources/nvml/detail_table.hpp"
#include "sources/nvml/power.hpp"
#include "support/format.hpp"

namespace gpuscope::nvml {
namespace {

/// A temporary failure is not worth keeping.
template <class T>
bool is_settled(const Reading<T>& reading) {
  return reading || reading.reason() == Reason::not_supported || reading.reason() == Reason::no_permission;
}

template <class T, class Read>
void refresh(const Query& query, Metric metric, Reading<T>& kept, Read read) {
  if (query.wants(metric) && !is_settled(kept)) kept = converted<T>(read());
}

Reading<std::string> compute_capability(Query& query) {
  int major = 0;
  int minor = 0;
  const Status status = query.api.nvmlDeviceGetCudaComputeCapability(query.handle, &major, &minor);
  return status == success ? Reading<std::string>(format_text("{}.{}", major, minor)) : query.check(status);
}

Reading<std::string> cuda_driver_version(Query& query) {
  int version = 0;
  const Status status = query.api.nvmlSystemGetCudaDriverVersion(&version);
  if (status != success) return query.check(status);
  return format_text("{}.{}", version / 1000, version % 1000 / 10);
}

Reading<std::string> compute_mode(Query& query) {
  constexpr std::array names{"default", "exclusive_thread", "prohibited", "exclusive_process"};
  const Reading<unsigned> mode = query.number([&](Handle device, unsigned* result) {
    // With MIG on, only the instances have one, and their parent is a bad argument.
    const Status status = query.api.nvmlDeviceGetComputeMode(device, result);
    return status == invalid_argument ? not_supported : status;
  });
  if (!mode) return mode.reason();
  return *mode < names.size() ? std::string(names[*mode]) : format_text("mode_{}", *mode);
}

Reading<std::size_t> all_retired_pages(Query& query) {
  const Reading<std::size_t> after_corrected = count_retired_pages(query, 0);
  if (!after_corrected) return after_corrected;
  const Reading<std::size_t> after_uncorrected = count_retired_pages(query, 1);
  return after_uncorrected ? *after_corrected + *after_uncorrected : after_uncorrected;
}

Reading<bool> awaits_repair(Query& query) {
  const Reading<RepairStatus> repair = filled(query, query.api.nvmlDeviceGetRepairStatus);
  return repair ? Reading<bool>(repair->channel_pending == 1 || repair->sms_pending == 1) : repair.reason();
}

}  // namespace

void Settings::read(Query& query, Gpu& gpu) {
  static const MetricSet all_settings =
      MetricSet::parse("settings") | MetricSet{Metric::lifetime_ecc_uncorrected_errors,
                                               Metric::retired_pages,
                                               Metric::sram_errors_exceeded,
                                               Metric::repair_pending,
                                               Metric::nvlinks,
                                               Metric::active_nvlinks};
  const bool needs_mig_mode = query.wants_any({Metric::mig_enabled, Metric::instances, Metric::processes});
  if (!needs_mig_mode && !query.wants(Metric::fan_percent) && !query.wants_any(all_settings)) return;
  if (const auto now = std::chrono::steady_clock::now(); now >= kept_until_) {
    kept_ = {};
    kept_until_ = now + std::chrono::seconds(10);
  }
  if (query.wants(Metric::fan_percent)) read_fan(query, gpu);
  if (needs_mig_mode && !is_settled(kept_.mig_enabled)) {
    kept_.mig_enabled = converted<bool>(query.one_of_two(query.api.nvmlDeviceGetMigMode));
  }
  if (!query.wants_any(all_settings)) return;
  read_limits(query);
  read_modes(query);
  read_versions(query);
  read_wear(query);
  read_nvlinks(query);
  for_each_reading(
      [](Metric, auto& reading, const auto& kept) {
        if (kept.requested()) reading = kept;
      },
      gpu, kept_);
}

// The driver takes longer to say that there is no fan than to read all the other gauges.
void Settings::read_fan(Query& query, Gpu& gpu) {
  gpu.fan_percent =
      kept_.fan_percent.requested() ? kept_.fan_percent : within(query.number(query.api.nvmlDeviceGetFanSpeed), 0, 255);
  // A GPU that needs a reset may deny a fan that it has.
  if (gpu.fan_percent.reason() == Reason::not_supported && !query.needs_reset()) kept_.fan_percent = gpu.fan_percent;
}

void Settings::read_limits(Query& query) {
  const Api& api = query.api;
  const auto max_clock = [&](Metric metric, Reading<double>& kept, Clock which) {
    refresh(query, metric, kept, [&] { return megahertz_of(query.number(api.nvmlDeviceGetMaxClockInfo, which)); });
  };
  max_clock(Metric::max_core_clock_mhz, kept_.max_core_clock_mhz, graphics_clock);
  max_clock(Metric::max_sm_clock_mhz, kept_.max_sm_clock_mhz, sm_clock);
  max_clock(Metric::max_memory_clock_mhz, kept_.max_memory_clock_mhz, memory_clock);
  refresh(query, Metric::application_clock_mhz, kept_.application_clock_mhz,
          [&] { return megahertz_of(query.number(api.nvmlDeviceGetApplicationsClock, graphics_clock)); });
  refresh(query, Metric::default_application_clock_mhz, kept_.default_application_clock_mhz,
          [&] { return megahertz_of(query.number(api.nvmlDeviceGetDefaultApplicationsClock, graphics_clock)); });

  const auto count = [&](Metric metric, Reading<std::uint64_t>& kept, const auto& call) {
    refresh(query, metric, kept, [&] { return query.number(call); });
  };
  refresh(query, Metric::max_pcie_generation, kept_.max_pcie_generation,
          [&] { return link_figure(query.number(api.nvmlDeviceGetMaxPcieLinkGeneration)); });
  refresh(query, Metric::card_pcie_generation, kept_.card_pcie_generation,
          [&] { return link_figure(query.number(api.nvmlDeviceGetGpuMaxPcieLinkGeneration)); });
  refresh(query, Metric::max_pcie_width_lanes, kept_.max_pcie_width_lanes,
          [&] { return link_figure(query.number(api.nvmlDeviceGetMaxPcieLinkWidth)); });
  count(Metric::core_count, kept_.core_count, api.nvmlDeviceGetNumGpuCores);
  count(Metric::memory_bus_bits, kept_.memory_bus_bits, api.nvmlDeviceGetMemoryBusWidth);

  // It is cheap, and people change it while they watch.
  kept_.requested_power_limit_watts = {};
  refresh(query, Metric::requested_power_limit_watts, kept_.requested_power_limit_watts,
          [&] { return limit_in_watts(query.number(api.nvmlDeviceGetPowerManagementLimit)); });
  refresh(query, Metric::default_power_limit_watts, kept_.default_power_limit_watts,
          [&] { return limit_in_watts(query.number(api.nvmlDeviceGetPowerManagementDefaultLimit)); });
  refresh(query, Metric::min_power_limit_watts, kept_.min_power_limit_watts,
          [&] { return power_limit_bound(query, false); });
  refresh(query, Metric::max_power_limit_watts, kept_.max_power_limit_watts,
          [&] { return power_limit_bound(query, true); });
}

void Settings::read_modes(Query& query) {
  const Api& api = query.api;
  const auto flag = [&](Metric metric, Reading<bool>& kept, const auto& call) {
    refresh(query, metric, kept, [&] { return query.number(call); });
  };
  flag(Metric::persistence_mode, kept_.persistence_mode, api.nvmlDeviceGetPersistenceMode);
  flag(Metric::display_active, kept_.display_active, api.nvmlDeviceGetDisplayActive);
  flag(Metric::display_attached, kept_.display_attached, api.nvmlDeviceGetDisplayMode);
  refresh(query, Metric::ecc_enabled, kept_.ecc_enabled, [&] { return query.one_of_two(api.nvmlDeviceGetEccMode); });
  refresh(query, Metric::compute_mode, kept_.compute_mode, [&] { return compute_mode(query); });
}

void Settings::read_versions(Query& query) {
  const Api& api = query.api;
  refresh(query, Metric::compute_capability, kept_.compute_capability, [&] { return compute_capability(query); });
  refresh(query, Metric::cuda_driver_version, kept_.cuda_driver_version, [&] { return cuda_driver_version(query); });
  refresh(query, Metric::vbios_version, kept_.vbios_version, [&] { return query.text(api.nvmlDeviceGetVbiosVersion); });
  refresh(query, Metric::serial_number, kept_.serial_number, [&] { return query.text(api.nvmlDeviceGetSerial); });
}

void Settings::read_wear(Query& query) {
  const Api& api = query.api;
  refresh(query, Metric::lifetime_ecc_uncorrected_errors, kept_.lifetime_ecc_uncorrected_errors, [&] {
    constexpr unsigned uncorrected = 1;
    constexpr unsigned lifetime = 1;
    return query.number<Counter>(api.nvmlDeviceGetTotalEccErrors, uncorrected, lifetime);
  });
  refresh(query, Metric::retired_pages, kept_.retired_pages, [&] { return all_retired_pages(query); });
  refresh(query, Metric::sram_errors_exceeded, kept_.sram_errors_exceeded,
          [&] { return member_of(filled(query, api.nvmlDeviceGetSramEccErrorStatus), &SramErrors::too_many); });
  refresh(query, Metric::repair_pending, kept_.repair_pending, [&] { return awaits_repair(query); });
}

void Settings::read_nvlinks(Query& query) {
  if (!query.wants_any({Metric::nvlinks, Metric::active_nvlinks}) || is_settled(kept_.nvlinks)) return;
  std::uint64_t links = 0;
  std::uint64_t active = 0;
  for (unsigned link = 0; link < most_nvlinks; ++link) {
    unsigned is_up = 0;
    const Status status = query.api.nvmlDeviceGetNvLinkState(query.handle, link, &is_up);
    if (status == invalid_argument) break;
    Reason reason = query.check(status);
    // A model with fewer links than its chip may have gaps among their numbers.
    if (reason == Reason::not_supported) continue;
    if (reason == Reason::none && is_up == 0) {
      // Only recent drivers let a link sleep, and say so.
      const Reading<double> state = query.field(nvlink_state_field, link);
      is_up = state.value_or(0) == nvlink_asleep ? 1 : 0;
      if (state.reason() == Reason::driver_error) reason = state.reason();
    }
    if (reason != Reason::none) {
      kept_.nvlinks = kept_.active_nvlinks = reason;
      return;
    }
    ++links;
    if (is_up != 0) ++active;
  }
  kept_.nvlinks = links > 0 ? Reading<std::uint64_t>(links) : Reason::not_supported;
  kept_.active_nvlinks = links > 0 ? Reading<std::uint64_t>(active) : Reason::not_supported;
}

}  // namespace gpuscope::nvml
