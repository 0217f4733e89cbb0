#include "sources/nvml/plain_reads.hpp"

#include <array>

#include "snapshot/selection.hpp"
#include "support/format.hpp"

namespace gpuscope::nvml {
namespace {

std::string vendor_and_device(unsigned packed) { return format_text("{:04x}:{:04x}", packed & 0xFFFFU, packed >> 16U); }

Reason read_pci_identity(Query& query, Gpu& gpu) {
  PciInfo pci{};
  Status status = query.api.nvmlDeviceGetPciInfo_v3(query.handle, &pci);
  if (is_too_new(status)) status = query.api.nvmlDeviceGetPciInfo_v2(query.handle, &pci);
  if (status != success) {
    if (!gpu.pci_bus_id) gpu.pci_bus_id = query.check(status);
    return query.check(status);
  }
  // Only the text has the function number.
  gpu.pci_bus_id = normal_pci_address(driver_text(pci.bus_id, sizeof pci.bus_id))
                       .value_or(format_text("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device));
  gpu.pci_id = vendor_and_device(pci.device_and_vendor);
  gpu.pci_subsystem_id = vendor_and_device(pci.subsystem);
  return Reason::none;
}

constexpr double coldest = -60;
constexpr double hottest = 200;

void read_load(Query& query, Gpu& gpu) {
  if (query.wants_any({Metric::busy_percent, Metric::memory_busy_percent, Metric::process_busy})) {
    Utilization rates{};
    const Reason reason = query.check(query.api.nvmlDeviceGetUtilizationRates(query.handle, &rates));
    gpu.busy_percent = reason == Reason::none ? percentage(Query::unless_all_ones(rates.gpu)) : reason;
    gpu.memory_busy_percent = reason == Reason::none ? percentage(Query::unless_all_ones(rates.memory)) : reason;
  }
  if (query.wants_any({Metric::memory_total_bytes, Metric::memory_used_bytes, Metric::memory_free_bytes,
                       Metric::memory_reserved_bytes})) {
    const MemoryFigures memory = read_memory(query);
    gpu.memory_total_bytes = memory.total;
    gpu.memory_used_bytes = memory.used;
    gpu.memory_free_bytes = memory.free;
    gpu.memory_reserved_bytes = memory.reserved;
  }
  if (query.wants(Metric::encoder_percent)) {
    gpu.encoder_percent = percentage(query.one_of_two(query.api.nvmlDeviceGetEncoderUtilization));
  }
  if (query.wants(Metric::decoder_percent)) {
    gpu.decoder_percent = percentage(query.one_of_two(query.api.nvmlDeviceGetDecoderUtilization));
  }
}

void read_thermals(Query& query, Gpu& gpu) {
  if (query.wants(Metric::temperature_celsius))
    gpu.temperature_celsius = within(chip_temperature(query), coldest, hottest);
  if (query.wants(Metric::memory_temperature_celsius)) {
    const Reading<double> celsius = within(query.field(memory_temperature_field), coldest, hottest);
    // Boards without the sensor succeed with 0.
    gpu.memory_temperature_celsius = celsius && *celsius == 0 ? Reason::not_supported : celsius;
  }
  if (query.wants(Metric::fan_rpm)) {
    FanSpeed speed;
    const Status status = query.api.nvmlDeviceGetFanSpeedRPM(query.handle, &speed);
    const bool has_no_fan = status == invalid_argument;
    gpu.fan_rpm = status == success ? within(Query::unless_all_ones(speed.rpm), 0, 50'000)
                                    : query.check(has_no_fan ? not_supported : status);
  }
}

Reading<ThrottleReasons> throttle_reasons(Query& query) {
  Counter bits = 0;
  Status status = query.api.nvmlDeviceGetCurrentClocksEventReasons(query.handle, &bits);
  if (is_too_new(status)) status = query.api.nvmlDeviceGetCurrentClocksThrottleReasons(query.handle, &bits);
  if (status != success) return query.check(status);
  return Query::unless_all_ones(bits) ? Reading<ThrottleReasons>(ThrottleReasons{bits}) : Reason::not_supported;
}

void read_clocks_and_link(Query& query, Gpu& gpu) {
  const Api& api = query.api;
  const auto clock = [&](Metric metric, Reading<double>& megahertz, Clock which) {
    if (query.wants(metric)) megahertz = megahertz_of(query.number(api.nvmlDeviceGetClockInfo, which));
  };
  clock(Metric::core_clock_mhz, gpu.core_clock_mhz, graphics_clock);
  clock(Metric::sm_clock_mhz, gpu.sm_clock_mhz, sm_clock);
  clock(Metric::memory_clock_mhz, gpu.memory_clock_mhz, memory_clock);
  clock(Metric::video_clock_mhz, gpu.video_clock_mhz, video_clock);
  if (query.wants(Metric::performance_state)) {
    constexpr unsigned slowest = 15;
    const auto state = converted<std::uint64_t>(query.number(api.nvmlDeviceGetPerformanceState));
    gpu.performance_state = state && *state > slowest ? Reason::not_supported : state;
  }
  if (query.wants(Metric::throttle_reasons)) gpu.throttle_reasons = throttle_reasons(query);
  if (query.wants(Metric::pcie_generation)) {
    gpu.pcie_generation = link_figure(query.number(api.nvmlDeviceGetCurrPcieLinkGeneration));
  }
  if (query.wants(Metric::pcie_width_lanes)) {
    gpu.pcie_width_lanes = link_figure(query.number(api.nvmlDeviceGetCurrPcieLinkWidth));
  }
}

void read_remapped_rows(Query& query, Gpu& gpu) {
  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  const Reason reason =
      query.check(query.api.nvmlDeviceGetRemappedRows(query.handle, &corrected, &uncorrected, &pending, &failed));
  const auto answer = [&](unsigned value) { return reason == Reason::none ? Query::unless_all_ones(value) : reason; };
  gpu.corrected_remapped_rows = converted<std::uint64_t>(answer(corrected));
  gpu.uncorrected_remapped_rows = converted<std::uint64_t>(answer(uncorrected));
  gpu.row_remap_pending = converted<bool>(answer(pending));
  gpu.row_remap_failed = converted<bool>(answer(failed));
}

}  // namespace

bool read_identity(Query& query, Gpu& gpu) {
  const Reading<std::string> name = query.text(query.api.nvmlDeviceGetName);
  if (name) gpu.name = *name;
  const Reading<std::string> uuid = query.text(query.api.nvmlDeviceGetUUID);
  if (uuid || !gpu.uuid) gpu.uuid = uuid;
  if (!gpu.driver_version) gpu.driver_version = driver_version(query.api);
  if (is_tegra(gpu)) gpu.memory_kind = MemoryKind::unified;
  const Reason pci = is_tegra(gpu) ? Reason::not_supported : read_pci_identity(query, gpu);
  const auto passing = [](Reason reason) {
    return reason == Reason::driver_error || reason == Reason::timed_out || reason == Reason::needs_reset;
  };
  return !passing(name.reason()) && !passing(uuid.reason()) && !passing(pci);
}

Reading<std::string> driver_version(const Api& api) {
  constexpr unsigned capacity = 80;
  std::array<char, capacity> version{};
  if (api.nvmlSystemGetDriverVersion(version.data(), capacity) != success) return Reason::driver_error;
  return driver_text(version.data(), capacity);
}

bool is_tegra(const Gpu& gpu) { return gpu.name.ends_with("(nvgpu)"); }

MemoryFigures read_memory(Query& query) {
  MemoryV2 memory;
  Status status = query.api.nvmlDeviceGetMemoryInfo_v2(query.handle, &memory);
  if (is_too_new(status) || status == not_supported) {
    MemoryV1 old{};
    status = query.api.nvmlDeviceGetMemoryInfo(query.handle, &old);
    memory = {memory.version, old.total, std::numeric_limits<Counter>::max(), old.free, old.used};
  }
  const bool has_total = memory.total != 0 && Query::unless_all_ones(memory.total);
  const Reason reason = query.check(status == success && !has_total ? not_supported : status);
  const auto part = [&](Counter bytes) -> Reading<std::uint64_t> {
    if (reason != Reason::none) return reason;
    if (!Query::unless_all_ones(bytes)) return Reason::not_supported;
    return bytes <= memory.total ? Reading<std::uint64_t>(bytes) : Reason::driver_error;
  };
  return {part(memory.total), part(memory.used), part(memory.free), part(memory.reserved)};
}

Reading<double> chip_temperature(Query& query) {
  Temperature temperature;
  const Status status = query.api.nvmlDeviceGetTemperatureV(query.handle, &temperature);
  if (is_too_new(status))
    return converted<double>(query.number(query.api.nvmlDeviceGetTemperature, temperature.sensor));
  return status == success ? Reading<double>(temperature.celsius) : query.check(status);
}

void read_gauges(Query& query, Gpu& gpu) {
  read_load(query, gpu);
  read_thermals(query, gpu);
  read_clocks_and_link(query, gpu);
}

void read_error_counts(Query& query, Gpu& gpu) {
  const Api& api = query.api;
  const auto ecc_errors = [&](unsigned uncorrected) {
    constexpr unsigned since_driver_load = 0;
    return converted<std::uint64_t>(
        query.number<Counter>(api.nvmlDeviceGetTotalEccErrors, uncorrected, since_driver_load));
  };
  if (query.wants(Metric::ecc_corrected_errors)) gpu.ecc_corrected_errors = ecc_errors(0);
  if (query.wants(Metric::ecc_uncorrected_errors)) gpu.ecc_uncorrected_errors = ecc_errors(1);
  if (query.wants(Metric::pcie_replays)) {
    gpu.pcie_replays = converted<std::uint64_t>(query.number(api.nvmlDeviceGetPcieReplayCounter));
  }
  if (query.wants(Metric::page_retirement_pending)) {
    gpu.page_retirement_pending = converted<bool>(query.number(api.nvmlDeviceGetRetiredPagesPendingStatus));
  }
  if (query.wants_any({Metric::corrected_remapped_rows, Metric::uncorrected_remapped_rows, Metric::row_remap_pending,
                       Metric::row_remap_failed})) {
    read_remapped_rows(query, gpu);
  }
}

}  // namespace gpuscope::nvml
