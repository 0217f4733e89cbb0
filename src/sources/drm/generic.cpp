#include "platform/files.hpp"
#include "snapshot/readings.hpp"
#include "sources/drm/driver.hpp"
#include "sources/drm/engine_meter.hpp"
#include "sources/drm/fdinfo.hpp"
#include "sources/drm/sysfs.hpp"

namespace gpuscope::sources::drm {
namespace {

/// Any other driver: what hwmon and devfreq offer in their standard files.
class GenericDriver : public Driver {
 public:
  explicit GenericDriver(const Card& card)
      : device_(card.device_folder()),
        hwmon_(find_hwmon(device_)),
        devfreq_(find_devfreq(device_)),
        on_chip_(card.pci_address.empty()),
        thermal_zone_(on_chip_ ? find_gpu_thermal_zone(card.root) : ""),
        // nouveau counts its fan in percent, against hwmon's convention.
        fan_scale_(card.driver == "nouveau" ? whole_percent : fan_duty),
        has_stats_(card.driver == "v3d" && platform::path_exists(device_ + "/gpu_stats")) {}

  DriverTraits traits() const override {
    return {.memory_kind = on_chip_ ? MemoryKind::unified : MemoryKind::dedicated,
            .lives_in_system_memory = on_chip_,
            .reports_busy = has_stats_};
  }

  void read_without_waking(const MetricSet& wanted, Gpu& gpu) override {
    read_sensors(thermal_zone_, {{Metric::temperature_celsius, "temp", millidegrees}}, wanted, gpu);
    if (has_stats_ && wanted.contains(Metric::busy_percent)) gpu.busy_percent = busy_from_stats();
  }

  void read_hardware(const MetricSet& wanted, std::chrono::steady_clock::time_point /*now*/, Gpu& gpu) override {
    read_sensors(hwmon_,
                 {{Metric::temperature_celsius, "temp1_input", millidegrees},
                  {Metric::fan_percent, "pwm1", fan_scale_},
                  {Metric::fan_rpm, "fan1_input", revolutions},
                  {Metric::power_watts, "power1_input", microwatts},
                  {Metric::power_limit_watts, "power1_max", microwatt_limit},
                  {Metric::core_clock_mhz, "freq1_input", hertz}},
                 wanted, gpu);
    read_sensors(devfreq_, {{Metric::core_clock_mhz, "cur_freq", hertz}}, wanted, gpu);
  }

 private:
  static std::string find_devfreq(const std::string& device) {
    const std::vector<std::string> names = platform::list_folder(device + "/devfreq").value_or({});
    return names.empty() ? "" : device + "/devfreq/" + names.front();
  }

  Reading<double> busy_from_stats() {
    const std::optional<Client> everyone = parse_v3d_stats(read_text(device_ + "/gpu_stats").value_or(""));
    if (!everyone) return Reason::driver_error;
    const std::optional<Loads> loads = meter_.measure({*everyone}, std::chrono::steady_clock::now());
    return loads ? loads->device.busiest() : Reason::needs_window;
  }

  std::string device_;
  std::string hwmon_;
  std::string devfreq_;
  bool on_chip_;
  std::string thermal_zone_;
  Scale fan_scale_;
  bool has_stats_;
  EngineMeter meter_;
};

}  // namespace

std::unique_ptr<Driver> make_generic_driver(const Card& card) { return std::make_unique<GenericDriver>(card); }

std::optional<Problem> profiling_problem(const Card& card) {
  const bool is_panthor = card.driver == "panthor";
  if (!is_panthor && card.driver != "panfrost") return std::nullopt;
  const std::string path = card.device_folder() + "/profiling";
  // panthor's switch is a mask, in which 2 stands for time.
  const Reading<std::uint64_t> setting = read_counter(path);
  if (!setting || (*setting & (is_panthor ? 2U : 1U)) != 0) return std::nullopt;
  return problem_with_remedy("drm", "profiling_off",
                             "The " + card.driver + " driver counts no busy time until profiling is on.",
                             std::string("Turn it on with: echo ") + (is_panthor ? "3" : "1") + " | sudo tee " +
                                 path.substr(card.root.size()));
}

}  // namespace gpuscope::sources::drm
