#include <gtest/gtest.h>

#include <gpuscope/properties.hpp>

#include "helpers/files.hpp"

namespace gpuscope {
namespace {

// One test, because a process loads the stand-in CUDA driver only once.
TEST(Inventory, InitialisesCudaOnlyWhenAskedAndOutlivesItsHang) {
  const test::TemporaryFolder folder;
  const test::ScopedVariable root("GPUSCOPE_ROOT", folder.path());
  const test::ScopedVariable nvml("STAND_IN_NVML", folder.write("nvml", "loads_cuda 1\ngpu\ngpu\n"));
  const std::string calls = folder.write("calls", "");
  const test::ScopedVariable cuda("STAND_IN_CUDA", folder.write("cuda", "hang cuInit\nlog " + calls + "\n"));
  const test::ScopedVariable visible("CUDA_VISIBLE_DEVICES", "1");

  const Inventory quiet = properties();
  EXPECT_EQ(test::read_file(calls), "");
  ASSERT_EQ(quiet.gpus.size(), 2U);
  EXPECT_TRUE(quiet.problems.empty());
  EXPECT_EQ(quiet.gpus[0].cuda_ordinal.reason(), Reason::not_supported);
  EXPECT_EQ(*quiet.gpus[1].cuda_ordinal, 0);
  EXPECT_EQ(*quiet.gpus[1].sm_count, 132U);
  EXPECT_EQ(quiet.gpus[1].origin_of("max_threads_per_block"), Origin::table);

  PropertyOptions options;
  options.ask_cuda = true;
  options.init_timeout = std::chrono::seconds(3);
  const Inventory hung = properties(options);
  ASSERT_FALSE(hung.problems.empty());
  EXPECT_EQ(hung.problems.back().code, "timed_out");
  EXPECT_EQ(hung.gpus.size(), 2U);
  EXPECT_NE(test::read_file(calls).find("cuInit"), std::string::npos);
}

}  // namespace
}  // namespace gpuscope
