#include <gtest/gtest.h>

#include "sources/windows_counters.hpp"

namespace gpuscope::sources::windows {
namespace {

TEST(CounterName, ReadsAnEngineWhoseTypeHasBlanksAndUnderscores) {
  const auto name = parse_counter_name("pid_412_luid_0x00000002_0x0000A1b2_phys_1_eng_13_engtype_High Priority_0#2");
  ASSERT_TRUE(name);
  EXPECT_EQ(name->pid, 412U);
  EXPECT_EQ(luid_text(name->luid), "0x00000002_0x0000a1b2");
  EXPECT_EQ(name->physical, 1U);
  EXPECT_EQ(name->engine, 13U);
  EXPECT_EQ(name->engine_type, "high priority_0");
}

TEST(CounterName, ReadsMemoryInstancesAndAnEmptyType) {
  EXPECT_FALSE(parse_counter_name("luid_0x00000000_0x00000001_phys_0").value().pid);
  EXPECT_FALSE(parse_counter_name("pid_4_luid_0x00000000_0x00000001_phys_0#1").value().engine);
  EXPECT_EQ(parse_counter_name("pid_4_luid_0x0_0x1_phys_0_eng_3_engtype_").value().engine, 3U);
}

TEST(CounterName, RefusesAnythingElse) {
  for (const char* text : {"", "_Total", "pid_4", "pid_x_luid_0x0_0x1_phys_0", "pid_-4_luid_0x0_0x1_phys_0",
                           "pid_4294967296_luid_0x0_0x1_phys_0", "luid_0x0_phys_0", "luid_0x0_0x100000000_phys_0",
                           "luid_0x0_0x1", "luid_0x0_0x1_phys_0_part_0", "luid_0x0_0x1_phys_0_eng_x_engtype_3D"}) {
    EXPECT_FALSE(parse_counter_name(text)) << text;
  }
}

}  // namespace
}  // namespace gpuscope::sources::windows
