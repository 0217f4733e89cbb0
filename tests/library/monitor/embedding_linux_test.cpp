#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpuscope/gpuscope.hpp>

#include "helpers/stand_in_machine.hpp"
#include "platform/files.hpp"
#include "sources/nvml/session.hpp"

namespace gpuscope {
namespace {

using namespace std::chrono_literals;

std::size_t thread_count() { return platform::list_folder("/proc/self/task")->size(); }

template <class Check>
bool holds_in_a_child(Check check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(Fork, InheritedObjectsSaySoAndCanBeDestroyed) {
  const test::StandInMachine machine("gpu\nbusy 8");
  auto system = std::make_unique<System>();
  auto sampler = std::make_unique<Sampler>(1h);
  ASSERT_EQ(*system->sample().gpus.at(0).busy_percent, 8);
  EXPECT_TRUE(holds_in_a_child([&] {
    const bool says_so = system->sample().gpus.at(0).busy_percent.reason() == Reason::forked &&
                         sampler->load(0).busy_percent.reason() == Reason::forked &&
                         sampler->latest()->problems.at(0).code == "forked" &&
                         system->holders().holders.reason() == Reason::forked;
    system.reset();
    sampler.reset();
    return says_so;
  }));
  EXPECT_EQ(*system->sample().gpus.at(0).busy_percent, 8);
}

TEST(Fork, ANewSystemWorksInTheChild) {
#if defined(__SANITIZE_THREAD__) || defined(__aarch64__)
  GTEST_SKIP() << "ThreadSanitizer and qemu cannot start threads in the child of a threaded program";
#endif
  const test::StandInMachine machine("gpu\nbusy 8");
  System inherited;
  inherited.sample();
  EXPECT_TRUE(holds_in_a_child([] { return System().sample().gpus.at(0).busy_percent.value_or(0) == 8; }));
}

TEST(HostMemory, GetsNoRequestForHugePages) {
  const test::StandInMachine machine("gpu");
  System().sample();
  const std::string mappings = *platform::read_small_file("/proc/self/smaps", std::size_t{64} << 20U);
  const std::size_t last_of_file = mappings.rfind("libnvidia-ml");
  ASSERT_NE(last_of_file, std::string::npos);
  // Its zero-filled data is the mapping after that one.
  const std::size_t flags = mappings.find("VmFlags:", mappings.find("VmFlags:", last_of_file) + 1);
  EXPECT_EQ(mappings.substr(flags, mappings.find('\n', flags) - flags).find(" hg"), std::string::npos);
}

TEST(AnotherNvmlUser, KeepsItsSessionAndCannotEndOurs) {
  const test::StandInMachine machine("gpu\nbusy 8");
  nvml::Session other;
  ASSERT_EQ(other.start(), nvml::success);
  System().sample();
  unsigned count = 0;
  EXPECT_EQ(other.api().nvmlDeviceGetCount_v2(&count), nvml::success);

  System system;
  system.sample();
  while (other.api().nvmlDeviceGetCount_v2(&count) == nvml::success) other.api().nvmlShutdown();
  EXPECT_EQ(system.sample().gpus.at(0).busy_percent.value_or(0), 8);
}

TEST(Threads, NonePileUpBehindAHungCallAndShutdownWaitsForIt) {
  const test::StandInMachine machine("gpu");
  const std::string log = "log " + machine.root.write("calls", "") + "\n";
  const auto calls = [&] { return test::read_file(machine.root.path() + "/calls"); };
  machine.become(log + "gpu\nhang nvmlDeviceGetPowerUsage");
  {
    Options options;
    options.timeout = 20ms;
    System system(options);
    ASSERT_TRUE(test::eventually([&] { return system.sample(), calls().ends_with("nvmlDeviceGetPowerUsage\n"); }));
    const std::size_t threads = thread_count();
    const std::string before = calls();
    for (int i = 0; i < 100; ++i) ASSERT_EQ(system.sample().gpus.at(0).state, State::unresponsive);
    EXPECT_LE(thread_count(), threads);
    EXPECT_EQ(calls(), before);
  }
  EXPECT_EQ(calls().find("nvmlShutdown"), std::string::npos);
  machine.become(log + "gpu");
  EXPECT_TRUE(test::eventually([&] { return calls().ends_with("nvmlShutdown\n"); }));
}

}  // namespace
}  // namespace gpuscope
