#include <gtest/gtest.h>

#include <gpuscope/launch.hpp>

#include "helpers/paths.hpp"
#include "library/launch/draws.hpp"
#include "platform/line_reader.hpp"
#include "support/quantities.hpp"
#include "support/strings.hpp"

namespace gpuscope {
namespace {

Limits card_named(std::string_view name) { return *limits(find_model(name).at(0).compute_capability); }

template <class Check>
int for_each_h100_row(const std::string& file, Check check) {
  LineReader lines = LineReader::open(test::source_path("tests/data/h100/" + file));
  lines.next();
  int rows = 0;
  for (; const std::optional<std::string_view> line = lines.next(); ++rows) check(split(*line, ','), *line);
  return rows;
}

Violation only_violation(std::string_view card, const KernelResources& kernel, const Launch& launch) {
  const LaunchCheck check = check_launch(card_named(card), kernel, launch);
  EXPECT_EQ(check.violations.size(), 1U);
  return check.violations.at(0);
}

std::string summary_of(const Violation& violation) {
  return format_text("{} {} {}", violation.limit, violation.asked, violation.allowed);
}

TEST(H100, OccupancyIsTheDrivers) {
  const Limits card = card_named("9.0");
  const int rows = for_each_h100_row("occupancy.csv", [&](const auto& cells, std::string_view line) {
    const Occupancy ours = occupancy(
        card, {.registers = parse_count(cells[1]), .static_shared_bytes = parse_count(cells[2])},
        {.block = parse_dim3(cells[0]), .dynamic_shared_bytes = parse_count(cells[3]), .shared_opt_in = true});
    EXPECT_EQ(ours.blocks_per_sm, parse_count(cells[4])) << line;
  });
  EXPECT_EQ(rows, 3234);
}

TEST(H100, ErrorsAreThoseOfRealLaunches) {
  const Limits card = card_named("9.0");
  const int rows = for_each_h100_row("launches.csv", [&](const auto& cells, std::string_view line) {
    const LaunchCheck check =
        check_launch(card, {.registers = parse_count(cells[2])},
                     {parse_dim3(cells[0]), parse_dim3(cells[1]), parse_count(cells[3]), cells[4] == "yes"});
    EXPECT_EQ(check.fits() ? "cudaSuccess" : check.violations[0].cuda_error, cells[5]) << line;
  });
  EXPECT_EQ(rows, 34);
}

TEST(Mistakes, ASquareBlockThatIsTooLarge) {
  for (const Limits& card : all_limits()) {
    if (card.compute_capability.major < 2) continue;
    const Violation violation = only_violation(to_string(card.compute_capability), {}, {.block = Dim3{80, 80}});
    EXPECT_EQ(summary_of(violation), "max_threads_per_block 6400 1024");
    EXPECT_EQ(violation.fix.block, (Dim3{32, 32}));
    EXPECT_EQ(violation.cuda_error_before_13, "cudaErrorInvalidConfiguration");
  }
}

TEST(Mistakes, RegistersAreRoundedUpWithinPartitions) {
  const Violation ada = only_violation("RTX 4090", {.registers = 162}, {.block = Dim3{512}});
  EXPECT_EQ(summary_of(ada), "registers_per_block 86016 65536");
  EXPECT_EQ(ada.fix.block, Dim3{384});
  EXPECT_EQ(ada.fix.registers, 128U);

  const Violation jetson = only_violation("Jetson TX2", {.registers = 35}, {.block = Dim3{1024}});
  EXPECT_EQ(summary_of(jetson), "registers_per_block 40960 32768");
  EXPECT_EQ(jetson.fix.block, Dim3{768});
}

TEST(Mistakes, Grids) {
  const Violation tall = only_violation("9.0", {}, {.grid = Dim3{1, 65536}});
  EXPECT_EQ(summary_of(tall), "max_grid_y 65536 65535");
  EXPECT_EQ(tall.fix.grid, Dim3{65536});
  EXPECT_EQ(only_violation("2.0", {}, {.grid = Dim3{1, 65536}}).fix.grid, (Dim3{1, 65535}));

  const Violation empty = only_violation("9.0", {}, {.grid = Dim3{5, 0}});
  EXPECT_EQ(summary_of(empty), "min_grid_y 0 1");
  EXPECT_EQ(empty.fix.grid, (Dim3{5, 1}));
}

TEST(Mistakes, SharedMemory) {
  const Violation opted =
      only_violation("RTX PRO 6000 Blackwell", {}, {.dynamic_shared_bytes = 106496, .shared_opt_in = true});
  EXPECT_EQ(summary_of(opted), "shared_bytes_per_block_optin 106496 101376");
  EXPECT_FALSE(opted.fix.shared_opt_in);
  EXPECT_TRUE(only_violation("9.0", {}, {.dynamic_shared_bytes = 49153}).fix.shared_opt_in);

  EXPECT_EQ(summary_of(only_violation("9.0", {.static_shared_bytes = 80000}, {.shared_opt_in = true})),
            "static_shared_bytes_per_block 80000 49152");
  EXPECT_TRUE(
      check_launch(card_named("9.0"), {.static_shared_bytes = 80000, .architecture_specific = true}, {}).fits());
}

TEST(CheckLaunch, NothingOverflows) {
  const Limits card = card_named("9.0");
  const KernelResources kernel{UINT64_MAX, UINT64_MAX, UINT64_MAX};
  const Launch launch{Dim3{1ULL << 32U, 1ULL << 32U}, Dim3{UINT64_MAX, UINT64_MAX, UINT64_MAX}, 2};
  const LaunchCheck check = check_launch(card, kernel, launch);
  EXPECT_EQ(check.violations.size(), 10U);
  EXPECT_EQ(check.violations.at(0).asked, UINT64_MAX);
  EXPECT_EQ(occupancy(card, kernel, launch).blocks_per_sm, 0U);
  EXPECT_EQ(grid_for(UINT64_MAX, 1ULL << 40U, 1ULL << 40U), 1U);
  EXPECT_EQ(grid_for(UINT64_MAX, 2), 1ULL << 63U);
}

TEST(CheckLaunch, RefusesWhatItCannotComputeWith) {
  EXPECT_THROW(check_launch({}, {}, {}), std::invalid_argument);
  EXPECT_THROW(occupancy({}, {}, {}), std::invalid_argument);
  EXPECT_THROW(grid_for(1, 0), std::invalid_argument);
  for (const char* text : {"", "16,16", "16x", "-1", "1x1x1x1", "1.5"}) {
    EXPECT_THROW(parse_dim3(text), std::invalid_argument) << text;
  }
}

TEST(Occupancy, SuggestsABlockWhereNoneIsGiven) {
  const Occupancy heavy = occupancy(card_named("RTX 4090"), {.registers = 162}, {});
  EXPECT_EQ(heavy.max_block, 384U);
  EXPECT_EQ(heavy.suggested_block, 128U);
  EXPECT_EQ(heavy.blocks_per_sm, 3U);
  EXPECT_EQ(heavy.percent, 25);
  EXPECT_EQ(occupancy(card_named("9.0"), {}, {}).suggested_block, 256U);
  EXPECT_EQ(occupancy(card_named("9.0"), {.launch_bound = 100}, {}).max_block, 100U);
}

// Worked by hand from the programming guides of their day, since the toolkit's calculator starts at 3.0.
TEST(Occupancy, OldCards) {
  EXPECT_EQ(occupancy(card_named("1.0"), {.registers = 10}, {.block = Dim3{256}}).blocks_per_sm, 3U);
  EXPECT_EQ(occupancy(card_named("1.0"), {.registers = 11}, {.block = Dim3{256}}).blocks_per_sm, 2U);
  EXPECT_EQ(occupancy(card_named("1.3"), {.registers = 25}, {.block = Dim3{96}}).blocks_per_sm, 4U);
  EXPECT_EQ(occupancy(card_named("2.0"), {.registers = 20}, {.block = Dim3{512}}).blocks_per_sm, 3U);
  EXPECT_EQ(occupancy(card_named("2.0"), {.registers = 21}, {.block = Dim3{512}}).blocks_per_sm, 2U);
}

void expect_step_is_exact(const Limits& card, KernelResources kernel, Launch launch, const Occupancy& before) {
  const OccupancyStep& step = *before.next_step;
  if (step.registers) kernel.registers = step.registers;
  if (step.shared_bytes) {
    kernel.static_shared_bytes = 0;
    launch.dynamic_shared_bytes = *step.shared_bytes;
  }
  EXPECT_GT(step.blocks_per_sm, before.blocks_per_sm);
  EXPECT_EQ(occupancy(card, kernel, launch).blocks_per_sm, step.blocks_per_sm);
  ++(step.registers ? *kernel.registers : launch.dynamic_shared_bytes);
  EXPECT_LE(occupancy(card, kernel, launch).blocks_per_sm, before.blocks_per_sm);
}

void expect_fix_cures(const Limits& card, const KernelResources& kernel, const Launch& launch, const Violation& cured) {
  const auto expect_gone = [&](const KernelResources& fixed_kernel, const Launch& fixed_launch) {
    for (const Violation& left : check_launch(card, fixed_kernel, fixed_launch).violations) {
      EXPECT_NE(left.limit, cured.limit);
    }
  };
  const LaunchFix& fix = cured.fix;
  EXPECT_TRUE(fix.block || fix.registers || fix.shared_bytes);
  if (fix.block) expect_gone(kernel, {.block = fix.block});
  if (fix.registers) expect_gone({.registers = fix.registers}, launch);
  if (fix.shared_bytes)
    expect_gone({}, {.dynamic_shared_bytes = *fix.shared_bytes, .shared_opt_in = launch.shared_opt_in});
}

TEST(Occupancy, AdviceHoldsOnEveryCard) {
  for (const Limits& card : all_limits()) {
    test::LaunchDraws draws(card);
    for (int round = 0; round < 300 && !HasFailure(); ++round) {
      const KernelResources kernel = draws.kernel();
      Launch launch = draws.launch();
      SCOPED_TRACE(test::case_text(card, kernel, launch));
      const Occupancy found = occupancy(card, kernel, launch);
      const LaunchCheck check = check_launch(card, kernel, launch);
      EXPECT_EQ(check.fits(), found.blocks_per_sm > 0);
      for (const Violation& violation : check.violations) expect_fix_cures(card, kernel, launch, violation);
      if (found.next_step) expect_step_is_exact(card, kernel, launch, found);

      launch.block = Dim3{found.suggested_block};
      EXPECT_GE(occupancy(card, kernel, launch).percent, found.percent);
      launch.block = Dim3{found.max_block};
      EXPECT_EQ(check_launch(card, kernel, launch).fits(), found.max_block > 0);
      launch.block = Dim3{found.max_block + 1};
      EXPECT_FALSE(check_launch(card, kernel, launch).fits());
    }
  }
}

}  // namespace
}  // namespace gpuscope
