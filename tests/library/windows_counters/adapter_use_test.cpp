#include <gtest/gtest.h>

#include <limits>
#include <set>

#include "helpers/files.hpp"
#include "helpers/paths.hpp"
#include "sources/windows_counters.hpp"
#include "support/strings.hpp"

namespace gpuscope::sources::windows {
namespace {

constexpr std::uint64_t card = 0xA1;
constexpr double no_value = std::numeric_limits<double>::quiet_NaN();
constexpr std::uint64_t total = 8000;

CounterValue engine(std::uint32_t pid, std::uint32_t number, const char* type, double percent) {
  return {{pid, card, 0, number, type}, percent};
}

CounterValue held(std::optional<std::uint32_t> pid, double bytes) { return {{pid, card}, bytes}; }

Collection with_engines(std::vector<CounterValue> engines) {
  return {std::move(engines),
          {{held({}, 3000)}},
          {{held({}, 500)}},
          std::vector<CounterValue>{},
          std::vector<CounterValue>{}};
}

Gpu use_of(const Collection& counters, std::uint64_t luid = card, MemoryKind kind = MemoryKind::dedicated) {
  Gpu gpu;
  gpu.memory_total_bytes = total;
  gpu.memory_kind = kind;
  read_adapter_use(counters, luid, gpu);
  return gpu;
}

TEST(AdapterUse, IsItsBusiestEngineSummedOverProcesses) {
  const Gpu gpu = use_of(with_engines({engine(8, 0, "3d", 20), engine(9, 0, "3d", 25), engine(9, 1, "cuda", 40),
                                       engine(8, 2, "videoencode", 7), engine(8, 3, "video decode 1", 3)}));
  EXPECT_EQ(*gpu.busy_percent, 45);
  EXPECT_EQ(*gpu.encoder_percent, 7);
  EXPECT_EQ(*gpu.decoder_percent, 3);
  ASSERT_EQ(gpu.processes->size(), 2U);
  EXPECT_EQ(*gpu.processes->front().busy_percent, 20);
  EXPECT_FALSE(gpu.processes->front().compute);
  EXPECT_EQ(*gpu.processes->back().busy_percent, 40);
  EXPECT_TRUE(gpu.processes->back().compute);
}

TEST(AdapterUse, StopsAt100AndDropsWhatIsNoPercentage) {
  EXPECT_EQ(*use_of(with_engines({engine(8, 0, "3d", 60), engine(9, 0, "3d", 58)})).busy_percent, 100);
  const double endless = std::numeric_limits<double>::infinity();
  const Collection odd = with_engines(
      {engine(6, 0, "3d", 30), engine(7, 0, "3d", -20), engine(8, 0, "3d", endless), engine(9, 1, "copy", no_value)});
  EXPECT_EQ(*use_of(odd).busy_percent, 30);
}

TEST(AdapterUse, TellsIdleFromUnknown) {
  EXPECT_EQ(*use_of(with_engines({})).busy_percent, 0);
  EXPECT_EQ(use_of(with_engines({engine(8, 0, "3d", no_value)})).busy_percent.reason(), Reason::needs_window);
  const Gpu unlisted = use_of(with_engines({engine(8, 0, "3d", 50)}), card + 1);
  EXPECT_EQ(unlisted.busy_percent.reason(), Reason::not_supported);
  EXPECT_EQ(unlisted.memory_used_bytes.reason(), Reason::not_supported);
  EXPECT_EQ(unlisted.processes.reason(), Reason::not_supported);
}

TEST(AdapterUse, OneBrokenCounterHidesNoOther) {
  Collection counters = with_engines({engine(8, 0, "3d", 50)});
  counters.process_dedicated_bytes = Reason::no_permission;
  EXPECT_EQ(use_of(counters).processes->at(0).memory_bytes.reason(), Reason::no_permission);
  counters.engine_percent = Reason::driver_error;
  EXPECT_EQ(use_of(counters).busy_percent.reason(), Reason::driver_error);
  EXPECT_EQ(*use_of(counters).memory_free_bytes, 5000U);
  counters.adapter_dedicated_bytes = {{held({}, -1)}};
  EXPECT_EQ(use_of(counters).memory_free_bytes.reason(), Reason::driver_error);
}

TEST(AdapterUse, TakesMemoryFromTheAdapterAndListsOnlyRealUsers) {
  Collection counters = with_engines({engine(7, 0, "3d", 0)});
  counters.process_dedicated_bytes = {{held(7, 0), held(8, 1000)}};
  counters.process_shared_bytes = {{held(8, 200)}};
  const Gpu discrete = use_of(counters);
  EXPECT_EQ(*discrete.memory_used_bytes, 3000U);
  EXPECT_EQ(*discrete.shared_memory_used_bytes, 500U);
  ASSERT_EQ(discrete.processes->size(), 1U);
  EXPECT_EQ(*discrete.processes->front().memory_bytes, 1000U);

  const Gpu integrated = use_of(counters, card, MemoryKind::unified);
  EXPECT_EQ(*integrated.processes->at(0).memory_bytes, 1200U);
  EXPECT_EQ(*integrated.unattributed_memory_bytes, 2000U);
}

class PublishedCounters : public testing::Test {
 protected:
  void SetUp() override {
    if (!folder_) GTEST_SKIP() << "the published captures are absent";
  }

  /// A line without a value gets 10.
  std::vector<CounterValue> load(const std::string& file, double scale = 1) const {
    const std::string text = test::read_file(*folder_ + "/" + file);
    std::vector<CounterValue> values;
    for (const std::string_view line : split(trim(text), '\n')) {
      const std::vector<std::string_view> cells = split(line, '\t');
      values.push_back({parse_counter_name(cells[0]).value(), cells.size() > 1 ? *to_number(cells[1]) * scale : 10});
    }
    return values;
  }

 private:
  std::optional<std::string> folder_ = test::capture_path("other-vendors/windows-pdh");
};

TEST_F(PublishedCounters, Amd) {
  const std::vector<CounterValue> engines = load("engine-amd.tsv");
  std::set<std::uint32_t> numbers;
  for (const CounterValue& value : engines) numbers.insert(value.name.engine.value());
  EXPECT_EQ(numbers.size(), 15U);
  const Gpu gpu = use_of(with_engines(engines), 0xB750);
  EXPECT_DOUBLE_EQ(*gpu.busy_percent, 25.7208);
  EXPECT_EQ(gpu.processes->at(0).pid, 18360U);
  EXPECT_DOUBLE_EQ(*gpu.processes->at(0).busy_percent, 25.7208);
}

TEST_F(PublishedCounters, NvidiasSixCopyEnginesAreNotAddedUp) {
  const std::vector<CounterValue> engines = load("engine-nvidia.txt");
  EXPECT_EQ(engines.size(), 16U);
  EXPECT_EQ(*use_of(with_engines(engines), 0xDABC).busy_percent, 10);
}

TEST_F(PublishedCounters, LowerCase) {
  const Gpu gpu = use_of(with_engines(load("engine-lowercase.tsv")), 0xF814);
  EXPECT_NEAR(*gpu.busy_percent, 3.0512, 1e-4);
  EXPECT_EQ(gpu.processes->at(0).pid, 10472U);
}

TEST_F(PublishedCounters, MemoryOfOneLuidAmongThree) {
  Collection counters = with_engines({});
  counters.adapter_dedicated_bytes = load("adapter-memory.tsv", 1e9);
  EXPECT_NEAR(static_cast<double>(*use_of(counters, 0x1532A).memory_used_bytes), 947e6, 1);
}

}  // namespace
}  // namespace gpuscope::sources::windows
