#include "speed_test/speed_verdicts.hpp"

#include <algorithm>

#include "speed_test/card_health.hpp"
#include "speed_test/link.hpp"
#include "speed_test/speed_causes.hpp"
#include "support/median.hpp"
#include "support/phrase.hpp"

// docs/bench.md gives the reason for each threshold.
namespace gpuscope::speed_test {
namespace {

// Below this share of what our kernel reaches on a healthy card, a cause is looked for.
constexpr double full_speed_share = 0.85;
// Below these, there is a warning even without a cause.
constexpr double least_memory_rate_share = 0.75;
constexpr double least_share_a_clock = 0.7;
constexpr double least_capped_share_a_clock = 0.5;
constexpr double least_usual_capped_clock_share = 0.45;
constexpr double least_share_without_readings = 0.25;

constexpr double least_link_share = 0.5;
constexpr double least_twin_share = 0.85;
/// Power readings are averaged over a second, and the last quarter of a burn-in must lie past that.
constexpr double least_seconds_for_power = 2.5;

BenchFinding unexplained(Test test, double share) {
  return {
      is_memory_rate(test) ? "slow_memory" : "slow_arithmetic", BenchStatus::warning,
      phrase("{} reached only {:.0f}% of what this card should, and no reading shows why.", name_of(test), 100 * share),
      is_memory_rate(test) ? phrase("Look for work that this container cannot see, and undo any memory overclock: "
                                    "memory that repeats faulty transfers is slow.")
                           : phrase("Look for work that this container cannot see, and run it again.")};
}

/// Whether the work done in each clock cycle is right, so that only the clock keeps it from its peak.
void judge_work_a_clock(SpeedVerdict& verdict, Test test, const TestRun& run, double share) {
  const Conditions& during = run.during;
  if (!during.sm_clock || !during.knows_reasons() || !run.measured.peak_clock_hertz) {
    verdict.judged = share < least_share_without_readings;
    verdict.message =
        phrase("Its clock, or what holds that down, could not be read, so this may be what its power limit allows.");
    if (verdict.judged) verdict.findings = {unexplained(test, share)};
    return;
  }
  // At the power limit the clock swings faster than it is read.
  const bool capped = during.share(Throttle::power_cap) > 0;
  const double clock = capped ? *during.sm_clock.low() : *during.sm_clock.mean();
  const double clock_share = std::min(1.0, clock * 1e6 / *run.measured.peak_clock_hertz);
  if (share < clock_share * (capped ? least_capped_share_a_clock : least_share_a_clock)) {
    verdict.findings = {unexplained(test, share)};
  } else if (capped &&
             *during.sm_clock.mean() * 1e6 < least_usual_capped_clock_share * *run.measured.peak_clock_hertz) {
    verdict.judged = false;
    verdict.message =
        phrase("A power cap held its clock at {:.0f} MHz, which is unusually low.{:s}", *during.sm_clock.mean(),
               test == Test::sustained ? "" : phrase(" '--duration 10s' tells whether the cap is its own limit."));
  } else if (capped) {
    verdict.message = phrase("It ran into its power limit, as healthy cards do.");
  }
}

void judge_device_rate(SpeedVerdict& verdict, const Subject& subject, Test test, const TestRun& run) {
  const Measurement& measured = run.measured;
  verdict.peak = measured.peak;
  verdict.judged = measured.peak.has_value();
  if (!measured.peak) return;
  const double share = *measured.value / (*measured.peak * measured.expected_share);
  if (share >= full_speed_share) return;
  if (auto cause = cause_of_shortfall(subject, test, run.during)) {
    verdict.findings = {std::move(*cause)};
  } else if (is_arithmetic(test)) {
    judge_work_a_clock(verdict, test, run, share);
  } else if (share < least_memory_rate_share) {
    verdict.findings = {unexplained(test, share)};
  }
  if (!verdict.findings.empty())
    verdict.message = phrase("That is {:.0f}% of what this card should reach.", 100 * share);
}

/// The lower median of the same cards' rates, so that one overclocked card puts no blame on two others.
std::optional<double> twins_rate(const Subject& subject, Test test, const std::vector<Subject>& subjects) {
  std::vector<double> rates;
  for (const Subject& other : subjects) {
    const auto run = other.runs.find(test);
    const bool is_twin = &other != &subject && other.chip.name == subject.chip.name &&
                         other.chip.memory_bytes == subject.chip.memory_bytes;
    if (!is_twin || !other.unjudged.empty() || run == other.runs.end()) continue;
    const Measurement& measured = run->second.measured;
    // One name may be sold with two kinds of memory.
    if (is_memory_rate(test) && measured.peak != subject.runs.at(test).measured.peak) continue;
    if (measured.value && measured.outcome == Measurement::Outcome::measured) rates.push_back(*measured.value);
  }
  return rates.empty() ? std::nullopt : std::optional(low_median(rates));
}

void compare_with_twins(SpeedVerdict& verdict, const Subject& subject, Test test, const TestRun& run, double usual) {
  verdict.judged = true;
  const double share = *run.measured.value / usual;
  if (share >= least_twin_share) return;
  if (verdict.findings.empty()) {
    verdict.message = phrase("That is {:.0f}% of what its twins reach.", 100 * share);
    if (auto cause = cause_of_shortfall(subject, test, run.during)) verdict.findings = {std::move(*cause)};
  }
  verdict.findings.push_back(
      {"slower_than_twins", BenchStatus::warning,
       phrase("In {} it is {:.0f}% slower than the same cards in this machine.", name_of(test), 100 * (1 - share)),
       phrase("A job that spans them waits for the slowest. Leave it out, or have it looked at.")});
}

void judge_transfer(SpeedVerdict& verdict, const Subject& subject, Test test, double rate) {
  const std::optional<Link> link = link_under_load(subject);
  if (!link) return;
  verdict.judged = true;
  verdict.findings = link_findings(subject, *link);
  const auto warns = [](const BenchFinding& finding) { return finding.status == BenchStatus::warning; };
  // A link that is small by design is this card's peak.
  const bool is_degraded = std::any_of(verdict.findings.begin(), verdict.findings.end(), warns);
  const double peak = (is_degraded ? best_link(subject.before, *link) : *link).bytes_per_second();
  if (peak > 0) verdict.peak = peak;
  if (is_degraded) verdict.message = phrase("The link is only PCIe {} x{}.", link->generation, link->width);
  const double share = rate / link->bytes_per_second();
  if (share >= least_link_share) return;
  verdict.message = phrase("That is {:.0f}% of what its link carries.", 100 * share);
  verdict.findings.push_back(
      {"slow_transfers", BenchStatus::warning,
       phrase("{} reached only {:.1f} GB/s over PCIe {} x{}, which carries {:.1f}. The limit lies between the "
              "slot and the host's memory.",
              name_of(test), rate / 1e9, link->generation, link->width, link->bytes_per_second() / 1e9),
       phrase("Suspect a slower or shared PCIe switch, the memory of another CPU socket (see 'nvidia-smi topo -m'), or "
              "a virtual machine. It matters only to programs that copy much.")});
}

/// What is wrong even at a fair rate.
void look_for_slowdown(SpeedVerdict& verdict, const Subject& subject, Test test, const TestRun& run) {
  std::optional<BenchFinding> found = slowdown_in(subject, run.during);
  if (test == Test::sustained && !subject.burn_in.empty()) {
    Conditions all;
    for (const Stretch& stretch : subject.burn_in) all.merge(stretch.during);
    if (!found) found = slowdown_in(subject, all);
    if (!found && subject.burn_in.back().end_seconds >= least_seconds_for_power)
      found = hidden_power_cap_in(subject, run.during);
  }
  if (!found) return;
  if (verdict.findings.empty()) verdict.message = phrase("It was slowed down.");
  verdict.findings.insert(verdict.findings.begin(), std::move(*found));
}

}  // namespace

SpeedVerdict judge_speed(const Subject& subject, Test test, const std::vector<Subject>& subjects) {
  const TestRun& run = subject.runs.at(test);
  SpeedVerdict verdict;
  if (is_host_transfer(test)) judge_transfer(verdict, subject, test, *run.measured.value);
  if (is_memory_rate(test) || is_arithmetic(test)) {
    judge_device_rate(verdict, subject, test, run);
    look_for_slowdown(verdict, subject, test, run);
    if (const std::optional<double> usual = twins_rate(subject, test, subjects))
      compare_with_twins(verdict, subject, test, run, *usual);
  }
  if (subject.unjudged.empty()) return verdict;
  SpeedVerdict withheld;
  if (!subject.is_partition) withheld.peak = verdict.peak;
  return withheld;
}

}  // namespace gpuscope::speed_test
