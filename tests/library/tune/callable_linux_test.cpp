#include <gtest/gtest.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <gpuscope/tune.hpp>

#include "cuda/driver.hpp"
#include "helpers/files.hpp"

namespace gpuscope {
namespace {

constexpr std::string_view scripted_kernels = R"(
kernel ms=4 add=7
kernel block=128 ms=3
kernel block=64 ms=1 add=6
kernel block=512 refuse=701
kernel block=96 fault=700
kernel block=160 hang
)";

/// A user's program: one tally, and a launch that goes to the stand-in driver.
struct TunedProgram {
  TunedProgram() {
    options.work = Dim3{4096};
    options.reset = [this](const Configuration&) { tally = 0; };
  }

  TuneResult tuned() {
    return tune(
        [this](const Configuration& configuration) {
          void* address = &tally;
          return driver.api().cuLaunchKernel(nullptr, static_cast<unsigned>(configuration.grid.x), 1U, 1U,
                                             static_cast<unsigned>(configuration.block.x), 1U, 1U, 0U, nullptr,
                                             std::array<void*, 1>{static_cast<void*>(&address)}.data(), nullptr);
        },
        options);
  }

  cuda::Driver driver;
  TuneOptions options;
  std::uint64_t tally = 0;
};

std::string statuses_of(const TuneResult& result) {
  std::string text;
  for (const Measurement& one : result.results)
    text += to_string(one.configuration.block) + ":" + std::string(to_string(one.status)) + " ";
  return text + std::string(to_string(result.end));
}

/// The stand-in reads its script once, and a fault lasts, so each search gets a process of its own.
void expect_search(const std::string& script, const std::function<std::string(TunedProgram&)>& search,
                   const char* expected) {
  const auto in_child = [&] {
    {
      const test::TemporaryFolder folder;
      const test::ScopedVariable cuda("STAND_IN_CUDA",
                                      folder.write("cuda.txt", std::string(scripted_kernels) + script));
      const test::ScopedVariable nvml("STAND_IN_NVML", folder.write("nvml.txt", "gpu\n" + script));
      TunedProgram program;
      std::fputs(search(program).c_str(), stderr);
    }
    std::_Exit(0);
  };
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(0), expected);
}

std::string search_blocks(TunedProgram& program, const std::vector<Dim3>& blocks) {
  program.options.blocks = blocks;
  return statuses_of(program.tuned());
}

TEST(CallableDeathTest, SkipsRefusesAndComparesOutputs) {
  expect_search(
      "",
      [](TunedProgram& program) {
        program.options.kernel.registers = 128;
        program.options.output = [&](const Configuration&) { return std::vector{static_cast<double>(program.tally)}; };
        return search_blocks(program, {{64}, {128}, {256}, {512}, {1024}});
      },
      "^128:ok 256:ok 64:wrong 512:failed 1024:skipped finished$");
}

TEST(CallableDeathTest, AsksTheCallerAndReportsTheGain) {
  expect_search(
      "",
      [](TunedProgram& program) {
        program.options.blocks = {{64}, {128}, {256}};
        program.options.parameters = {{"items", {4}}};
        program.options.per_thread = "items";
        program.options.verify = [&](const Configuration&) { return program.tally == 7; };
        const TuneResult result = program.tuned();
        return to_string(result.best->configuration) + " grid " + to_string(result.best->configuration.grid) + " " +
               std::to_string(*result.speedup_over_block_256);
      },
      "^block 128, items=4 grid 8 1.333");
}

TEST(CallableDeathTest, StopsAtAFaultWithItsResultsSoFar) {
  expect_search(
      "", [](TunedProgram& program) { return search_blocks(program, {{32}, {96}, {128}, {256}}); },
      "^128:ok 256:ok 96:faulted fault$");
}

TEST(CallableDeathTest, GivesUpOnAKernelThatNeverEnds) {
  expect_search(
      "",
      [](TunedProgram& program) {
        program.options.timeout = std::chrono::milliseconds(20);
        return search_blocks(program, {{32}, {160}, {256}});
      },
      "^256:ok 160:timed_out fault$");
}

TEST(CallableDeathTest, WarnsOfThrottling) {
  expect_search(
      "throttle 4", [](TunedProgram& program) { return program.tuned().warnings.at(0); }, "throttled .power_cap");
}

TEST(CallableDeathTest, AnAbsentGpuIsAnAnswer) {
  expect_search("fail cuInit 100", [](TunedProgram& program) { return statuses_of(program.tuned()); }, "^no_gpu$");
}

TEST(Callable, RefusesBadOptionsBeforeItStartsTheDriver) {
  const auto launch = [](const Configuration&) { return 0; };
  TuneOptions options;
  options.per_thread = "missing";
  EXPECT_THROW(tune(launch, options), std::invalid_argument);
  options = {};
  options.blocks = {Dim3{0}};
  EXPECT_THROW(tune(launch, options), std::invalid_argument);
  EXPECT_THROW(tune({}, TuneOptions{}), std::invalid_argument);
}

}  // namespace
}  // namespace gpuscope
