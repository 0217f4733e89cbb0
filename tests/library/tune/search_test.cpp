#include "tune/search.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "noise.hpp"

namespace gpuscope::tuning {
namespace {

/// A GPU with known times, in a time of its own.
struct SyntheticGpu : Runner {
  explicit SyntheticGpu(std::vector<double> true_times, std::uint64_t seed = 0)
      : times(std::move(true_times)), noise(seed) {}

  Trial run(const TrialRequest& request) override {
    requests.push_back(request);
    if (failures.contains(request.configuration)) return failures[request.configuration];
    double time = times[request.configuration] * (1 + scatter * noise.normal()) * slowness(now);
    if (noise.uniform() < stall_chance) time *= 2;
    now += time;
    Trial trial{.milliseconds = time};
    if (request.wants_outputs) {
      trial.outputs = std::make_shared<const Outputs>(Outputs{{"tally", ElementType::f64, bytes_of(answer(request))}});
    }
    return trial;
  }

  SearchResult searched() {
    plan.order.resize(times.size());
    std::iota(plan.order.begin(), plan.order.end(), std::size_t{0});
    plan.clock = [this] { return Milliseconds(now); };
    return search(*this, plan, options);
  }

  long runs_of(std::size_t configuration) const {
    return static_cast<long>(std::count_if(requests.begin(), requests.end(), [&](const TrialRequest& request) {
      return request.configuration == configuration;
    }));
  }

  void answer_with(const std::vector<double>& answers) {
    answer = [answers](const TrialRequest& request) { return answers[request.configuration]; };
  }

  std::vector<double> times;
  test::Noise noise;
  double scatter = 0;
  double stall_chance = 0;
  double now = 0;
  std::function<double(double)> slowness = [](double) { return 1; };
  std::function<double(const TrialRequest&)> answer = [](const TrialRequest&) { return 42; };
  std::map<std::size_t, Trial> failures;
  std::vector<TrialRequest> requests;
  SearchPlan plan;
  SearchOptions options;
};

/// 56 times from 5 ms up, many of them close to the best.
std::vector<double> landscape(std::uint64_t seed) {
  test::Noise noise(seed + 1000);
  std::vector<double> times(56);
  for (double& time : times) time = 5 * (1 + 0.2 * noise.uniform() + 5 * std::pow(noise.uniform(), 12));
  return times;
}

int good_choices_in_200(double scatter, double stall_chance) {
  int good = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    SyntheticGpu gpu(landscape(seed), seed);
    gpu.scatter = scatter;
    gpu.stall_chance = stall_chance;
    good +=
        gpu.times[gpu.searched().best.value()] <= 1.01 * *std::min_element(gpu.times.begin(), gpu.times.end()) ? 1 : 0;
  }
  return good;
}

TEST(Search, ChoosesWithinOnePercentOnAQuietGpu) { EXPECT_EQ(good_choices_in_200(0.003, 0), 200); }

TEST(Search, ChoosesWithinOnePercentNineTimesInTenOnANoisyOne) { EXPECT_GE(good_choices_in_200(0.02, 0.03), 180); }

TEST(Search, CostsAFractionOfAnExhaustiveSearch) {
  SyntheticGpu quick(landscape(1));
  SyntheticGpu thorough(landscape(1));
  thorough.options.exhaustive = true;
  const SearchResult everything = thorough.searched();
  EXPECT_EQ(quick.searched().best, everything.best);
  EXPECT_LT(quick.now * 6, thorough.now);
  for (const Timing& timing : everything.timings) EXPECT_EQ(timing.runs, 10U);
}

TEST(Search, OneDisturbedRunDoesNotDropTheBest) {
  SyntheticGpu gpu({2, 3, 1, 4});
  gpu.slowness = [&](double) { return gpu.requests.back().configuration == 2 && gpu.runs_of(2) == 1 ? 30 : 1; };
  EXPECT_EQ(gpu.searched().best, 2U);
}

TEST(Search, LooksAgainAtTheNearestLosersOnlyWhileThatIsCheap) {
  SyntheticGpu gpu({10, 60, 40, 50});
  gpu.searched();
  EXPECT_EQ(gpu.runs_of(2), 2);
  EXPECT_EQ(gpu.runs_of(3), 2);
  EXPECT_EQ(gpu.runs_of(1), 1);
}

TEST(Search, DropsASlowLoserAfterOneRunAndInterleavesTheFinalists) {
  SyntheticGpu gpu({300, 100, 200, 100.2});
  const SearchResult result = gpu.searched();
  EXPECT_EQ(result.ranking(), (std::vector<std::size_t>{1, 3, 2, 0}));
  EXPECT_EQ(gpu.runs_of(2), 1);
  EXPECT_TRUE(result.timings[3].tied_with_best);
  EXPECT_FALSE(result.timings[2].tied_with_best);
  EXPECT_FALSE(result.timings[2].uncertainty_milliseconds);
  int rounds = 0;
  for (std::size_t i = 1; i < gpu.requests.size(); ++i) {
    const TrialRequest& before = gpu.requests[i - 1];
    rounds += before.configuration + gpu.requests[i].configuration == 4 && before.seed == gpu.requests[i].seed ? 1 : 0;
  }
  EXPECT_GE(rounds, 5);
}

TEST(Search, GivesBriefKernelsMoreRounds) {
  SyntheticGpu gpu({0.05, 0.0502});
  EXPECT_EQ(gpu.searched().timings[1].runs, 30U);
}

TEST(Search, IsNotFooledByClocksThatRise) {
  std::vector<double> times(30, 10.5);
  times[1] = 10;
  SyntheticGpu gpu(times);
  gpu.slowness = [](double now) { return now < 100 ? 1.3 : 1; };
  EXPECT_EQ(gpu.searched().best, 1U);
}

TEST(Search, ItsIntervalCoversTheTruth) {
  int covered = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    SyntheticGpu gpu({10, 20}, seed);
    gpu.scatter = 0.02;
    const Timing best = gpu.searched().timings[0];
    covered += std::abs(*best.milliseconds - 10) <= *best.uncertainty_milliseconds ? 1 : 0;
  }
  EXPECT_NEAR(covered, 285, 12);
}

TEST(Search, MeasuresBaselinesAndFallsBackToOneThatRuns) {
  SyntheticGpu gpu({12, 10, 30, 20, 5});
  gpu.failures[4] = {TuneStatus::skipped, "too large"};
  gpu.plan.baselines = {{{0, 2}}, {{4, 5}, {2, 4}}, {}};
  const SearchResult result = gpu.searched();
  EXPECT_EQ(result.speedup_over(0), 1);
  EXPECT_EQ(result.speedup_over(1), 2);
  EXPECT_FALSE(result.speedup_over(2));
  EXPECT_EQ(result.timings[3].runs, 3U);
}

TEST(Search, GoesOnAfterFailuresButNotAfterAFatalOne) {
  SyntheticGpu gpu({1, 9, 1, 8, 1, 2});
  gpu.failures[0] = {TuneStatus::compile_failed, "no"};
  gpu.failures[2] = {TuneStatus::timed_out, "slow"};
  gpu.failures[4] = {.status = TuneStatus::faulted, .fatal = true};
  const SearchResult result = gpu.searched();
  EXPECT_EQ(result.reference, 1U);
  EXPECT_EQ(result.best, 3U);
  EXPECT_EQ(result.end, TuneEnd::fault);
  EXPECT_EQ(result.timings[2].message, "slow");
  EXPECT_EQ(result.timings[5].status, TuneStatus::not_run);
  EXPECT_EQ(gpu.requests.back().configuration, 4U);
}

TEST(Search, KeepsToItsBudgetAndStillRunsAFinal) {
  SyntheticGpu gpu(std::vector<double>(1000, 10));
  gpu.times[20] = 5;
  gpu.options.budget = std::chrono::milliseconds(1000);
  const SearchResult result = gpu.searched();
  EXPECT_LE(gpu.now, 1010);
  EXPECT_EQ(result.end, TuneEnd::budget);
  EXPECT_EQ(result.best, 20U);
  EXPECT_GE(result.timings[20].runs, 5U);
}

TEST(Search, FitsTheFinalIntoTheBudgetWhenAllAreLevel) {
  SyntheticGpu gpu(std::vector<double>(1000, 10));
  gpu.options.budget = std::chrono::milliseconds(2000);
  const SearchResult result = gpu.searched();
  EXPECT_GE(result.timings[*result.best].runs, 5U);
}

TEST(Search, GivesTheBestSoFarWhenStopped) {
  SyntheticGpu gpu({30, 20, 25, 1});
  gpu.options.should_stop = [&] { return gpu.runs_of(2) > 0; };
  const SearchResult result = gpu.searched();
  EXPECT_EQ(result.end, TuneEnd::interrupted);
  EXPECT_EQ(result.best, 1U);
  EXPECT_EQ(gpu.runs_of(3), 0);
}

TEST(Search, LimitsARunByWhatTheFirstTook) {
  SyntheticGpu gpu({500, 600});
  gpu.searched();
  EXPECT_EQ(gpu.requests.front().limit.count(), 30'000);
  EXPECT_EQ(gpu.requests.back().limit.count(), 10'000);
}

std::optional<std::size_t> winner_among(const std::vector<double>& times, const std::vector<double>& answers,
                                        bool trusted = false) {
  SyntheticGpu gpu(times);
  gpu.answer_with(answers);
  gpu.plan.reference_is_trusted = trusted;
  return gpu.searched().best;
}

TEST(Search, AFastWrongAnswerNeverWins) {
  EXPECT_EQ(winner_among({10, 9, 2}, {1, 1, 0}), 1U);
  EXPECT_EQ(winner_among({10, 2, 3, 4}, {1, 0, 0, 0}), 0U) << "although most give it";
  EXPECT_EQ(winner_among({2, 10, 9}, {0, 1, 1}), 2U) << "although the reference gives it";
  EXPECT_EQ(winner_among({2, 10}, {0, 1}), std::nullopt) << "one against one";
  EXPECT_EQ(winner_among({2, 10, 9}, {0, 1, 1}, true), 0U) << "the user vouches for it";
}

TEST(Search, CatchesAWinnerThatIsWrongForAnotherSeed) {
  SyntheticGpu gpu({10, 5, 8});
  gpu.answer = [&](const TrialRequest& request) {
    return request.configuration == 1 && request.seed != gpu.requests.front().seed ? 0 : 42;
  };
  const SearchResult result = gpu.searched();
  EXPECT_EQ(result.best, 2U);
  EXPECT_EQ(result.timings[1].message, "tally is 0, not 42");
  EXPECT_GE(result.timings[2].runs, 5U);
}

TEST(Search, SaysWhenTheReferenceDisagreesWithItself) {
  SyntheticGpu gpu({10, 5});
  gpu.answer = [&](const TrialRequest&) { return gpu.noise.uniform(); };
  const SearchResult result = gpu.searched();
  EXPECT_FALSE(result.best);
  EXPECT_NE(result.warnings.at(0).find("statistically"), std::string::npos);
}

/// A letter for each configuration: ok, wrong or inconclusive. With `by_seed`, other seeds move the answer that far.
std::string verdicts_on(const std::vector<double>& answers, std::optional<double> by_seed = std::nullopt) {
  SyntheticGpu gpu(std::vector<double>(answers.size(), 5));
  gpu.times[0] = 10;
  gpu.plan.takes_seed = by_seed.has_value();
  gpu.answer = [&](const TrialRequest& request) {
    return answers[request.configuration] + (request.seed == seed_of_repeat(0) ? 0 : by_seed.value_or(0));
  };
  const SearchResult result = gpu.searched();
  EXPECT_EQ(answers[result.best.value()], answers[0]);
  std::string letters;
  for (const Timing& timing : result.timings) letters += to_string(timing.status).front();
  return letters;
}

TEST(Search, TellsScatterFromWrongAnswers) {
  EXPECT_EQ(verdicts_on({1000, 1001, 998, 1003}), "oiii");
  EXPECT_EQ(verdicts_on({1000, 1000, 1001, 1001, 998, 998}), "ooiiii") << "streams that depend on one parameter";
  EXPECT_EQ(verdicts_on({1000, 1001, 998, 999.5, 970, 0}), "oiiiww") << "far outside the scatter";
  EXPECT_EQ(verdicts_on({1000, 1000, 1000, 1001, 998}), "oooww") << "most agree exactly";
  EXPECT_EQ(verdicts_on({1000, 1001, 1001}), "oww") << "one other answer";
  EXPECT_EQ(verdicts_on({1000, 1100, 800}), "oww");
}

TEST(Search, MeasuresTheScatterWhereThereIsASeed) {
  EXPECT_EQ(verdicts_on({1000, 1001}, 2), "oi");
  EXPECT_EQ(verdicts_on({1000, 1001, 998}, 0), "oww") << "the seed changes nothing";
  EXPECT_EQ(verdicts_on({1000, 1030, 960}, 1), "oww") << "much more than a seed does";
  EXPECT_EQ(verdicts_on({1000, 1000.2}, 40), "ow") << "much less";
}

TEST(Search, StatisticalCheckPassesScatterAndCatchesBias) {
  int caught = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    SyntheticGpu gpu({10, 9, 8, 2}, seed);
    gpu.options.check = OutputCheck::statistical;
    gpu.answer = [&](const TrialRequest& request) {
      return 1000 + gpu.noise.normal() + (request.configuration == 3 ? 4 : 0);
    };
    const SearchResult result = gpu.searched();
    caught += result.best == 2U ? 1 : 0;
    for (std::size_t honest = 0; honest < 3; ++honest) EXPECT_EQ(result.timings[honest].status, TuneStatus::ok);
  }
  EXPECT_GE(caught, 98);
}

TEST(Search, WarnsOfNoise) {
  SyntheticGpu gpu({100, 300});
  gpu.scatter = 0.2;
  EXPECT_NE(gpu.searched().warnings.at(0).find("noisy"), std::string::npos);
}

}  // namespace
}  // namespace gpuscope::tuning
