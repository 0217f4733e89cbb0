#include <gtest/gtest.h>

#include "monitor/snapshot_source.hpp"

namespace gpuscope {
namespace {

class FixedDevice final : public sources::Device {
 public:
  explicit FixedDevice(std::function<void(Gpu&)> fill) : fill_(std::move(fill)) {}
  void read(const MetricSet& /*wanted*/, Gpu& gpu) override { fill_(gpu); }

 private:
  std::function<void(Gpu&)> fill_;
};

sources::FoundDevice& add_device(sources::Discovery& discovery, const char* address, std::function<void(Gpu&)> fill) {
  sources::FoundDevice& found = discovery.devices.emplace_back();
  found.identity.pci_bus_id = std::string(address);
  found.device = std::make_unique<FixedDevice>(std::move(fill));
  return found;
}

Process using_memory(std::uint32_t pid, Reading<std::uint64_t> bytes) {
  Process process{pid};
  process.memory_bytes = bytes;
  return process;
}

sources::Discovery vendor_source() {
  sources::Discovery discovery;
  add_device(discovery, "0000:01:00.0", [](Gpu& gpu) {
    gpu.busy_percent = 10;
    gpu.power_watts = 100;
    gpu.memory_used_bytes = 50;
    gpu.processes = std::vector{using_memory(4, Reason::not_supported)};
  });
  return discovery;
}

sources::Discovery system_source() {
  sources::Discovery discovery;
  add_device(discovery, "0000:00:02.0", [](Gpu&) { throw std::runtime_error("a bad file"); });
  add_device(discovery, "0000:01:00.0", [](Gpu& gpu) {
    gpu.busy_percent = 20;
    gpu.power_watts = 1;
    gpu.temperature_celsius = 60;
    gpu.lower_bounds = {Metric::busy_percent, Metric::power_watts};
    gpu.processes = std::vector{using_memory(4, 30), using_memory(8, 5)};
  }).preferred = {Metric::busy_percent};
  return discovery;
}

sources::Discovery broken_source() { throw std::runtime_error("it broke"); }

TEST(Merge, OneGpuOfTwoSourcesAppearsOnceBesideABrokenSource) {
  const auto source =
      open_live_snapshots({}, {{"broken", broken_source}, {"vendor", vendor_source}, {"system", system_source}});
  const Snapshot snapshot = source->next(MetricSet::defaults());
  ASSERT_EQ(snapshot.gpus.size(), 2U);
  const Gpu& gpu = snapshot.gpus[0];
  EXPECT_EQ(gpu.id, "pci-0000:01:00.0");
  EXPECT_EQ(*gpu.busy_percent, 20);
  EXPECT_EQ(*gpu.power_watts, 100);
  EXPECT_EQ(*gpu.temperature_celsius, 60);
  EXPECT_EQ(gpu.lower_bounds, MetricSet{Metric::busy_percent});
  EXPECT_EQ(gpu.processes->size(), 2U);
  EXPECT_EQ(*gpu.unattributed_memory_bytes, 15U);
  EXPECT_EQ(snapshot.gpus[1].busy_percent.reason(), Reason::driver_error);
  EXPECT_EQ(snapshot.problems.at(0).message, "it broke");
}

}  // namespace
}  // namespace gpuscope
