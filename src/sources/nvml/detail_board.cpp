#include <array>

#include "sources/nvml/detail_table.hpp"
#include "sources/nvml/plain_reads.hpp"
#include "sources/nvml/power.hpp"
#include "support/format.hpp"

namespace gpuscope::nvml {
namespace {

using OneNumber = Function<Status(Handle, unsigned*)> Api::*;
using TwoNumbers = Function<Status(Handle, unsigned*, unsigned*)> Api::*;

DetailText enabled_text(const Reading<unsigned>& flag) { return word_for(flag, {"Disabled", "Enabled"}); }

DetailText watts_text(const Reading<double>& watts) {
  return watts ? DetailText(format_text("{:.2f}", *watts)) : watts.reason();
}

void add_modes(std::vector<Detail>& details) {
  const auto add = [&](DetailField field, TwoNumbers call, bool second, const std::vector<std::string>& words) {
    details.push_back(
        {std::move(field), [=](Query& query) { return word_for(query.one_of_two(query.api.*call, second), words); }});
  };
  const std::vector<std::string> enabled{"Disabled", "Enabled"};
  const std::vector<std::string> models{"WDDM", "TCC", "MCDM"};
  const std::vector<std::string> operation{"All On", "Compute", "Low Double Precision"};
  add({"ecc.mode.pending", "", "", "Whether error correction will be on after a reset."}, &Api::nvmlDeviceGetEccMode,
      true, enabled);
  add({"mig.mode.pending", "", "", "Whether MIG will be on after a reset."}, &Api::nvmlDeviceGetMigMode, true, enabled);
  add({"gsp.mode.current", "", "", "Whether the GPU's own processor runs part of the driver."},
      &Api::nvmlDeviceGetGspFirmwareMode, false, enabled);
  add({"gsp.mode.default", "", "", "Whether it does so by default."}, &Api::nvmlDeviceGetGspFirmwareMode, true,
      enabled);
  add({"driver_model.current", "", "", "The driver model, on Windows."}, &Api::nvmlDeviceGetDriverModel, false, models);
  add({"driver_model.pending", "", "", "The driver model after a restart."}, &Api::nvmlDeviceGetDriverModel, true,
      models);
  add({"gom.current", "gpu_operation_mode.current", "", "Which of a Kepler card's units are on."},
      &Api::nvmlDeviceGetGpuOperationMode, false, operation);
  add({"gom.pending", "gpu_operation_mode.pending", "", "Which will be on after a restart."},
      &Api::nvmlDeviceGetGpuOperationMode, true, operation);

  const auto add_flag = [&](const char* name, const char* help, OneNumber call) {
    details.push_back(
        {{name, "", "", help}, [=](Query& query) { return enabled_text(query.number(query.api.*call)); }});
  };
  add_flag("accounting.mode", "Whether the driver keeps totals for each process.", &Api::nvmlDeviceGetAccountingMode);
  add_flag("power.management", "Whether the driver holds the GPU to a power limit.",
           &Api::nvmlDeviceGetPowerManagementMode);
  add_flag("c2c.mode", "Whether NVLink joins the GPU to its CPU.", &Api::nvmlDeviceGetC2cModeInfoV);
  details.push_back({{"addressing_mode", "", "", "How the GPU reaches memory from malloc."}, [](Query& query) {
                       const auto mode = filled(query, query.api.nvmlDeviceGetAddressingMode);
                       return word_for(member_of(mode, &AddressingMode::value), {"None", "HMM", "ATS"});
                     }});
}

void add_inforom(std::vector<Detail>& details) {
  details.push_back({{"inforom.img", "inforom.image", "", "Version of the board's infoROM."},
                     [](Query& query) { return query.text(query.api.nvmlDeviceGetInforomImageVersion); }});
  const auto add = [&](DetailField field, unsigned object) {
    details.push_back({std::move(field), [=](Query& query) {
                         return query.text([&](Handle device, char* text, unsigned capacity) {
                           return query.api.nvmlDeviceGetInforomVersion(device, object, text, capacity);
                         });
                       }});
  };
  add({"inforom.oem", "", "", "Version of its maker's data."}, 0);
  add({"inforom.ecc", "", "", "Version of its record of errors."}, 1);
  add({"inforom.pwr", "inforom.power", "", "Version of its power data."}, 2);
  details.push_back({{"inforom.checksum_validation", "", "", "Whether the infoROM is intact."}, [](Query& query) {
                       const Status status = query.api.nvmlDeviceValidateInforom(query.handle);
                       if (status == corrupted_inforom) return DetailText("invalid");
                       return status == success ? DetailText("valid") : query.check(status);
                     }});
}

void add_numbers(std::vector<Detail>& details) {
  const auto add = [&](const char* name, const char* help, OneNumber call) {
    details.push_back({{name, "", "", help}, [=](Query& query) { return whole_text(query.number(query.api.*call)); }});
  };
  add("pcie.link.gen.gpumax", "Highest PCIe generation of the GPU, in any slot.",
      &Api::nvmlDeviceGetGpuMaxPcieLinkGeneration);
  add("accounting.buffer_size", "For how many processes totals are kept.", &Api::nvmlDeviceGetAccountingBufferSize);
  const auto add_load = [&](const char* name, const char* help, TwoNumbers call) {
    details.push_back({{name, "", "%", help},
                       [=](Query& query) { return whole_text(percentage(query.one_of_two(query.api.*call))); }});
  };
  add_load("utilization.jpeg", "Load of the JPEG decoder.", &Api::nvmlDeviceGetJpgUtilization);
  add_load("utilization.ofa", "Load of the optical flow unit.", &Api::nvmlDeviceGetOfaUtilization);
  const auto add_encoder = [&](const std::string& name, const char* help, std::size_t position) {
    details.push_back(
        {{"encoder.stats." + name, "", "", help}, [=](Query& query) {
           std::array<unsigned, 3> stats{};
           const Status status = query.api.nvmlDeviceGetEncoderStats(query.handle, stats.data(), &stats[1], &stats[2]);
           return status == success ? DetailText(std::to_string(stats.at(position))) : query.check(status);
         }});
  };
  add_encoder("sessionCount", "Sessions of the video encoder.", 0);
  add_encoder("averageFps", "Their mean frames a second.", 1);
  add_encoder("averageLatency", "Their mean latency, in microseconds.", 2);
  details.push_back({{"temperature.gpu.tlimit", "", "", "Degrees left before the chip is too hot."}, [](Query& query) {
                       const auto margin = filled(query, query.api.nvmlDeviceGetMarginTemperature);
                       return whole_text(within(member_of(margin, &MarginTemperature::celsius), -200, 200));
                     }});
  const auto add_class = [&](const char* name, const char* help, unsigned PciClass::* part) {
    details.push_back({{name, "", "", help}, [=](Query& query) {
                         const auto code = member_of(filled(query, query.api.nvmlDeviceGetPciInfoExt), part);
                         return code ? DetailText(format_text("0x{:X}", *code)) : code.reason();
                       }});
  };
  add_class("pci.baseClass", "PCI class.", &PciClass::base_class);
  add_class("pci.subClass", "PCI subclass.", &PciClass::subclass);
}

void add_clocks(std::vector<Detail>& details) {
  const auto add = [&](const std::string& kind, const std::string& help,
                       Function<Status(Handle, Clock, unsigned*)> Api::* call) {
    for (const Clock clock : {graphics_clock, memory_clock}) {
      const bool graphics = clock == graphics_clock;
      const char* const which = graphics ? "graphics" : "memory";
      details.push_back({{kind + which, kind + (graphics ? "gr" : "mem"), "MHz", format_text("The {} {}", which, help)},
                         [=](Query& query) { return whole_text(megahertz_of(query.number(query.api.*call, clock))); }});
    }
  };
  add("clocks.applications.", "clock that is set for applications.", &Api::nvmlDeviceGetApplicationsClock);
  add("clocks.default_applications.", "clock for applications by default.",
      &Api::nvmlDeviceGetDefaultApplicationsClock);
  details.push_back({{"clocks_event_reasons.supported", "clocks_throttle_reasons.supported", "",
                      "The reasons for low clocks that this GPU can report."},
                     [](Query& query) {
                       const auto bits = query.number<Counter>([&](Handle device, Counter* result) {
                         const Status status = query.api.nvmlDeviceGetSupportedClocksEventReasons(device, result);
                         return is_too_new(status)
                                    ? query.api.nvmlDeviceGetSupportedClocksThrottleReasons(device, result)
                                    : status;
                       });
                       return bits ? DetailText(format_text("0x{:016X}", *bits)) : bits.reason();
                     }});
  const auto add_counter = [&](const std::string& name, FieldId nanoseconds) {
    details.push_back(
        {{"clocks_event_reasons_counters." + name, "", "us", "For how long this has held the clocks down."},
         [=](Query& query) { return whole_text(from_thousandths(query.field(nanoseconds))); }});
  };
  add_counter("sw_power_cap", power_cap_time_field);
  add_counter("sync_boost", sync_boost_time_field);
  add_counter("sw_thermal_slowdown", software_thermal_time_field);
  add_counter("hw_thermal_slowdown", hardware_thermal_time_field);
  add_counter("hw_power_brake_slowdown", power_brake_time_field);
}

void add_power(std::vector<Detail>& details) {
  details.push_back(
      {{"power.draw.average", "gpu.power.draw.average", "W", "Power draw over the last second."}, [](Query& query) {
         return watts_text(Power().believed(query, from_thousandths(query.field(average_power_field))));
       }});
  details.push_back(
      {{"power.draw.instant", "gpu.power.draw.instant", "W", "The latest sample of the power draw."}, [](Query& query) {
         return watts_text(Power().believed(query, from_thousandths(query.field(instant_power_field))));
       }});
  const auto add_module = [&](const std::string& name, const char* alias, const std::string& what, FieldId id) {
    constexpr unsigned whole_module = 1;
    details.push_back({{"module." + name, alias, "W", what + " of the module that holds the GPU and its CPU."},
                       [=](Query& query) { return watts_text(from_thousandths(query.field(id, whole_module))); }});
  };
  add_module("power.draw.average", "", "Mean power draw", average_power_field);
  add_module("power.draw.instant", "", "Latest power draw", instant_power_field);
  add_module("power.limit", "module.power.requested_limit", "Requested power limit", requested_limit_field);
  add_module("enforced.power.limit", "module.power.current_limit", "Power limit in effect", enforced_limit_field);
  add_module("power.default_limit", "", "Default power limit", default_limit_field);
  add_module("power.min_limit", "", "Lowest power limit", lowest_limit_field);
  add_module("power.max_limit", "", "Highest power limit", highest_limit_field);
}

}  // namespace

void add_board_details(std::vector<Detail>& details) {
  for (const auto add : {add_power, add_clocks, add_numbers, add_modes, add_inforom}) add(details);
}

}  // namespace gpuscope::nvml
