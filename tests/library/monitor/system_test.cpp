#include <gtest/gtest.h>

#include <gpuscope/gpuscope.hpp>

#include "helpers/stand_in_machine.hpp"
#include "platform/processes.hpp"
#include "snapshot/readings.hpp"
#include "snapshot/snapshot_json.hpp"

namespace gpuscope {
namespace {

using namespace std::chrono_literals;
using test::eventually;
using test::StandInMachine;

Options reading(const MetricSet& metrics) {
  Options options;
  options.metrics = metrics;
  options.timeout = 60s;
  return options;
}

TEST(Reading, ZeroIsAValueAndUnknownIsNot) {
  const Reading<double> zero = 0.0;
  const Reading<double> absent = Reason::no_permission;
  EXPECT_TRUE(zero);
  EXPECT_FALSE(absent);
  EXPECT_EQ(absent.value_or(7), 7);
  EXPECT_THROW(static_cast<void>(*absent), NoValue);
}

TEST(Metrics, ListsTakeKeysShortNamesAndGroups) {
  EXPECT_EQ(MetricSet::parse("busy, POWER_LIMIT_WATTS,pcie_rx,"),
            (MetricSet{Metric::busy_percent, Metric::power_limit_watts, Metric::pcie_rx_bytes_per_second}));
  EXPECT_EQ(MetricSet::parse("video"), (MetricSet{Metric::encoder_percent, Metric::decoder_percent}));
  EXPECT_EQ(MetricSet::parse("all"), MetricSet::all());
  EXPECT_THROW(MetricSet::parse("bussy"), std::invalid_argument);
  for (const MetricInfo& info : all_metrics()) EXPECT_EQ(describe(info.metric).key, info.key);
}

TEST(System, EachMetricAloneIsAllThatIsAnswered) {
  const StandInMachine machine("gpu\nprocess pid=7 memory=100");
  System system(reading({}));
  for (const MetricInfo& asked : all_metrics()) {
    const Gpu gpu = system.sample({asked.metric}).gpus.at(0);
    for (const MetricInfo& info : all_metrics()) {
      const bool both_lists = asked.kind == MetricKind::list && info.kind == MetricKind::list;
      if (both_lists && info.metric != asked.metric) continue;
      EXPECT_EQ(reason_of(gpu, info.metric) != Reason::not_requested, info.metric == asked.metric)
          << asked.key << ": " << info.key;
    }
  }
}

TEST(System, RatesNeedAWindow) {
  const StandInMachine machine("gpu\nsm_active 49.9\nfp32 91.5\npcie_rx 3\nxid 13\nxid 79");
  System system(reading(MetricSet::all()));
  const Gpu first = system.sample().gpus.at(0);
  EXPECT_EQ(first.sm_active_percent.reason(), Reason::needs_window);
  EXPECT_EQ(first.xid_errors.reason(), Reason::needs_window);
  const Gpu later = system.sample_over(120ms).gpus.at(0);
  EXPECT_EQ(*later.sm_active_percent, 49.9);
  EXPECT_EQ(*later.fp32_active_percent, 91.5);
  EXPECT_EQ(*later.pcie_rx_bytes_per_second, 3 << 20);
  EXPECT_EQ(*later.xid_errors, 2U);
  EXPECT_EQ(*later.last_xid, 79U);
  EXPECT_EQ(*system.sample().gpus.at(0).sm_active_percent, 49.9) << "a sample too soon for the counters";
}

TEST(System, TrafficIsReadWithoutHardwareCounters) {
  const StandInMachine machine("gpu\ngpm 0\npcie_tx 5\nnvlink_rx 100");
  System system(reading(MetricSet::parse("pcie,nvlink,sm_active")));
  EXPECT_EQ(system.sample().gpus.at(0).nvlink_rx_bytes_per_second.reason(), Reason::needs_window);
  const Gpu gpu = system.sample_over(50ms).gpus.at(0);
  EXPECT_EQ(gpu.sm_active_percent.reason(), Reason::not_supported);
  EXPECT_EQ(*gpu.pcie_tx_bytes_per_second, 5 << 20);
  EXPECT_GT(*gpu.nvlink_rx_bytes_per_second, 0);
  EXPECT_EQ(*gpu.nvlink_tx_bytes_per_second, 0);
}

TEST(System, KnowsItsOwnShareAndWhatNobodyExplains) {
  const StandInMachine machine(
      "gpu\nbusy 90\nmemory_total 1000\nmemory_reserved 0\nmemory_used 600\n"
      "process pid=999999 memory=100 busy=50\nprocess memory=200 busy=40 pid=" +
      std::to_string(platform::own_pid()));
  const Gpu gpu = System(reading(MetricSet::parse("own,unattributed_memory"))).sample().gpus.at(0);
  EXPECT_EQ(*gpu.own_memory_bytes, 200U);
  EXPECT_EQ(*gpu.own_memory_budget_bytes, 600U);
  EXPECT_EQ(*gpu.own_busy_percent, 40);
  EXPECT_EQ(*gpu.unattributed_memory_bytes, 300U);
}

TEST(System, FindsAGpuByAnyOfItsNames) {
  const StandInMachine machine("gpu\ngpu\npci 0000000F:3B:00.0");
  const Snapshot snapshot = System(reading({})).sample();
  for (const char* name : {"1", "GPU-00000001", "gpu-00000001-2222", "00000001", "f:3b:00.0", "0000000F:3B:00.0"}) {
    EXPECT_EQ(snapshot.find(name), &snapshot.gpus.at(1)) << name;
  }
  for (const char* name : {"", "2", "-1", "GPU-0000000", "3b:00.0"}) EXPECT_EQ(snapshot.find(name), nullptr) << name;
}

TEST(System, AHungGpuHidesNoOtherAndComesBack) {
  const StandInMachine machine("gpu\ngpu\nbusy 5");
  Options options;
  options.timeout = 300ms;
  System system(options);
  ASSERT_TRUE(eventually([&] { return system.sample().gpus.at(0).state == State::ok; }));
  machine.become("gpu\nhang nvmlDeviceGetUtilizationRates\ngpu\nbusy 5");
  Snapshot snapshot;
  ASSERT_TRUE(eventually([&] { return (snapshot = system.sample()).gpus.at(1).state == State::ok; }));
  EXPECT_EQ(snapshot.gpus[0].state, State::unresponsive);
  EXPECT_EQ(snapshot.gpus[0].busy_percent.reason(), Reason::timed_out);
  EXPECT_EQ(snapshot.gpus[0].name, "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(*snapshot.gpus[1].busy_percent, 5);
  machine.become("gpu\nbusy 9\ngpu");
  EXPECT_TRUE(eventually([&] { return system.sample().gpus.at(0).busy_percent.value_or(0) == 9; }));
}

TEST(System, ALostGpuKeepsItsIdentityAndComesBack) {
  const StandInMachine machine("gpu");
  System system(reading(MetricSet::parse("default,last_xid")));
  const std::string id = system.sample().gpus.at(0).id;
  machine.become("gpu\nfail * 15\nxid 79");
  const Gpu lost = system.sample().gpus.at(0);
  EXPECT_EQ(lost.state, State::lost);
  EXPECT_EQ(lost.id, id);
  EXPECT_EQ(lost.memory_total_bytes.reason(), Reason::lost);
  EXPECT_EQ(*lost.last_xid, 79U);
  machine.become("gpu\nbusy 3");
  EXPECT_EQ(*system.sample().gpus.at(0).busy_percent, 3);
}

TEST(System, ASlowStartIsWaitedForWithANotice) {
  const StandInMachine machine("hang nvmlInit_v2\ngpu");
  Options options = reading(MetricSet::defaults());
  options.on_notice = [&](const std::string& notice) {
    if (notice.find("persistence mode") != std::string::npos) machine.become("gpu\nbusy 4");
  };
  EXPECT_EQ(*System(options).sample().gpus.at(0).busy_percent, 4);
}

TEST(System, AStartThatHangsIsAProblemUntilItEnds) {
  const StandInMachine machine("hang nvmlInit_v2\ngpu");
  Options options;
  options.init_timeout = 50ms;
  System system(options);
  EXPECT_EQ(system.sample().problems.at(0).code, "init_timed_out");
  machine.become("gpu");
  EXPECT_TRUE(eventually([&] { return system.sample().gpus.size() == 1; }));
}

TEST(System, ACallersMistakeThrows) {
  Options options;
  options.timeout = 0ms;
  EXPECT_THROW(System{options}, std::invalid_argument);
  EXPECT_THROW(Sampler{9ms}, std::invalid_argument);
}

TEST(Sampler, FollowsTheMachine) {
  const StandInMachine machine("gpu\ngpu\nbusy 20\nmemory_used 4096");
  const Sampler sampler{10ms};
  const Load first = sampler.load(1);
  EXPECT_EQ(*first.busy_percent, 20);
  EXPECT_EQ(*first.memory_used_bytes, 4096U);
  EXPECT_EQ(*first.own_memory_bytes, 0U);
  EXPECT_EQ(first.sm_active_percent.reason(), Reason::not_requested);
  for (const int absent : {-1, 2, 1000}) EXPECT_EQ(sampler.load(absent).busy_percent.reason(), Reason::not_supported);

  const auto seen = sampler.latest();
  machine.become("gpu\ngpu\nbusy 70");
  ASSERT_TRUE(eventually([&] { return sampler.load(1).busy_percent.value_or(0) == 70; }));
  EXPECT_GT(sampler.load(1).time, first.time);
  EXPECT_NE(sampler.wait_for_next(seen, 60s), seen);
}

TEST(Replay, PlaysEveryMetricBackAndThenHolds) {
  const StandInMachine machine(
      "gpu\nthrottle 0x1044\nprocess pid=7 memory=1 busy=3\ngpu\nfail * 15\ngpu\n"
      "instance profile=1g.10gb gi=1 ci=0 total=9 used=1");
  System live(reading(MetricSet::all()));
  std::vector<Snapshot> recorded{live.sample(), live.sample_over(110ms)};
  Options options = reading(MetricSet::all());
  options.replay_file = machine.root.write(
      "r.jsonl", recording::to_json(recorded[0]).compact() + "\n" + recording::to_json(recorded[1]).compact());
  System replay(options);
  for (Snapshot& expected : recorded) {
    EXPECT_FALSE(replay.finished());
    expected.replay = true;
    EXPECT_EQ(recording::to_json(replay.sample()).pretty(), recording::to_json(expected).pretty());
  }
  EXPECT_TRUE(replay.finished());
  EXPECT_EQ(replay.sample().gpus.size(), 3U);
}

TEST(StatusDocument, EveryStateAndReasonReadsBack) {
  // Those without a name, which a later release may append, read back as unknown.
  const auto expected = []<class Enum>(Enum value) { return to_string(value) == "unknown" ? Enum::unknown : value; };
  for (int value = 0; value <= UINT8_MAX; ++value) {
    Snapshot written;
    Gpu& gpu = written.gpus.emplace_back();
    gpu.state = static_cast<State>(value);
    gpu.busy_percent = static_cast<Reason>(value);
    const Gpu read = recording::parse_snapshot(recording::to_json(written).compact()).gpus.at(0);
    EXPECT_EQ(read.state, expected(gpu.state)) << value;
    EXPECT_EQ(read.busy_percent.reason(), expected(gpu.busy_percent.reason())) << value;
  }
}

TEST(StatusDocument, AProblemKeepsItsCauseRemedyAndVersion) {
  Snapshot written;
  written.problems = {problem_with_remedy("nvml", "driver_mismatch", "It is old. Very.", "Reboot. Now."),
                      {"drm", "source_failed", "One. Two."}};
  written.problems[0].library_version = "550.1";
  const std::vector<Problem> read = recording::parse_snapshot(recording::to_json(written).compact()).problems;
  EXPECT_EQ(read.at(0).message, "It is old. Very. Reboot. Now.");
  EXPECT_EQ(cause_of(read.at(0)), "It is old. Very.");
  EXPECT_EQ(read.at(0).remedy, "Reboot. Now.");
  EXPECT_EQ(read.at(0).library_version, "550.1");
  EXPECT_EQ(cause_of(read.at(1)), "One. Two.");
  EXPECT_EQ(read.at(1).remedy, "");
}

TEST(Replay, TheDemoGoesRoundWithTimeMovingOn) {
  Options options;
  options.demo = true;
  System demo(options);
  Snapshot last = demo.sample();
  for (int i = 0; i < 100; ++i) {
    const Snapshot next = demo.sample();
    ASSERT_GT(next.monotonic_seconds, last.monotonic_seconds);
    ASSERT_TRUE(next.replay);
    last = next;
  }
  EXPECT_FALSE(demo.finished());
}

}  // namespace
}  // namespace gpuscope
