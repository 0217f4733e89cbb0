#include "speed_test/speed_causes.hpp"

#include <cmath>

#include "health/boards.hpp"
#include "speed_test/card_health.hpp"
#include "support/phrase.hpp"

namespace gpuscope::speed_test {
namespace {

/// A card that never gets above this share of its rated clock is held back.
constexpr double free_clock_share = 0.9;
/// A usual power cap leaves more than this share, even a T4's 70 W.
constexpr double least_capped_clock_share = 0.25;
/// GeForce cards compute with their memory about 5 % below its maximum.
constexpr double free_memory_clock_share = 0.85;
constexpr double least_capped_power_share = 0.65;

/// Nothing where either is unknown.
std::optional<double> share_of_rated(const Subject& subject, std::optional<double> clock) {
  return clock && subject.chip.clock_mhz ? std::optional(*clock / *subject.chip.clock_mhz) : std::nullopt;
}

std::string clock_clause(const Subject& subject, const Conditions& during) {
  if (!during.sm_clock || !subject.chip.clock_mhz) return {};
  return phrase(", with its clock at {:.0f} of {:.0f} MHz", *during.sm_clock.mean(), *subject.chip.clock_mhz);
}

/// Drivers also blame heat for a moment on a card that is cool throughout.
bool is_held_by_heat(const Conditions& during) {
  const bool is_cool =
      during.temperature.high().value_or(100) < 70 && during.memory_temperature.high().value_or(100) < 75;
  return during.lasting(Throttle::heat) && (!is_cool || during.share(Throttle::heat) > 0.5);
}

/// Some Tesla cards come with an application clock below their rating, and do not boost past it.
bool is_held_by_default(const Gpu& gpu, const Conditions& during, double clock) {
  return (during.reasons.bits & ThrottleReasons::application_clocks) != 0 && gpu.default_application_clock_mhz &&
         std::abs(clock / *gpu.default_application_clock_mhz - 1) < 0.03;
}

BenchFinding heat_finding(const Subject& subject, const Conditions& during) {
  std::string readings;
  if (during.temperature) readings = phrase(" at {:.0f} C", *during.temperature.high());
  if (during.temperature && during.memory_temperature.high() > during.temperature.high()) {
    readings = phrase("{:s} (memory {:.0f} C)", readings, *during.memory_temperature.high());
  }
  return {"overheating", BenchStatus::warning,
          phrase("Heat slowed it down{:s}{:s}.", readings, clock_clause(subject, during)),
          phrase("Check the fans, the airflow and the dust. A card without a fan needs a server's airflow.")};
}

BenchFinding hidden_cap_finding(const Subject& subject, const Conditions& during, const std::string& evidence) {
  return {"hidden_power_cap", BenchStatus::warning,
          phrase("A power cap held it back{:s}{:s}.", evidence, clock_clause(subject, during)),
          phrase("Check the power cables, the server's own power capping, or a laptop's charger.")};
}

std::optional<BenchFinding> locked_clocks_in(const Subject& subject, Test test, const Conditions& during) {
  const Gpu& gpu = subject.before;
  const std::optional<double> memory_clock = during.memory_clock.high();
  if (is_memory_rate(test) && memory_clock &&
      *memory_clock < free_memory_clock_share * gpu.max_memory_clock_mhz.value_or(0)) {
    return BenchFinding{
        "memory_clock_locked", BenchStatus::warning,
        phrase("Its memory clock stayed at {:.0f} of {:.0f} MHz under load.", *memory_clock, *gpu.max_memory_clock_mhz),
        phrase("If it was locked, 'sudo nvidia-smi -i {} -rmc' frees it.", gpu.index)};
  }
  // A lone sample may be from before the clock rose.
  const std::optional<double> highest = (during.sm_clock.has_several() ? during : subject.throughout).sm_clock.high();
  if (!during.knows_reasons() || during.share(Throttle::power_cap) > 0 ||
      share_of_rated(subject, highest).value_or(1) >= free_clock_share)
    return std::nullopt;
  if (is_held_by_default(gpu, during, *highest)) return std::nullopt;
  if (auto lowered = setting_warning(subject, "clocks_lowered")) return lowered;
  return BenchFinding{
      "clocks_locked", BenchStatus::warning,
      phrase("Its clock did not rise above {:.0f} of {:.0f} MHz, and the driver blamed neither power nor heat: it "
             "is locked.",
             *highest, *subject.chip.clock_mhz),
      phrase("'sudo nvidia-smi -i {} -rgc' frees locked clocks, and -rac resets application clocks.", gpu.index)};
}

}  // namespace

std::optional<BenchFinding> slowdown_in(const Subject& subject, const Conditions& during) {
  // A GeForce at its temperature target gives up only the boost above its rated clock, and a laptop is built to.
  const bool is_usual =
      share_of_rated(subject, during.sm_clock.mean()).value_or(0) >= 0.97 || health::is_in_a_laptop(subject.before);
  const bool is_severe = (during.reasons.bits & ThrottleReasons::hardware_thermal) != 0;
  if (is_held_by_heat(during) && (is_severe || !is_usual)) return heat_finding(subject, during);
  if (!during.lasting(Throttle::power_brake)) return std::nullopt;
  return BenchFinding{"power_brake", BenchStatus::warning,
                      phrase("The board's power brake slowed it down{:s}.", clock_clause(subject, during)),
                      phrase("Check the power supply and its cables.")};
}

std::optional<BenchFinding> hidden_power_cap_in(const Subject& subject, const Conditions& during) {
  const double limit = subject.before.power_limit_watts.value_or(0);
  const bool is_hidden = during.share(Throttle::power_cap) > 0.8 && during.power &&
                         *during.power.high() < least_capped_power_share * limit &&
                         share_of_rated(subject, during.sm_clock.mean()).value_or(1) < free_clock_share;
  if (!is_hidden) return std::nullopt;
  return hidden_cap_finding(subject, during, phrase(" at {:.0f} of {:.0f} W", *during.power.high(), limit));
}

std::optional<BenchFinding> cause_of_shortfall(const Subject& subject, Test test, const Conditions& during) {
  if (is_held_by_heat(during)) return heat_finding(subject, during);
  if (auto slowdown = slowdown_in(subject, during)) return slowdown;
  if (during.share(Throttle::power_cap) > 0) {
    if (auto lowered = setting_warning(subject, "power_limit_lowered")) return lowered;
    if (share_of_rated(subject, during.sm_clock.mean()).value_or(1) < least_capped_clock_share)
      return hidden_cap_finding(subject, during, "");
  }
  return locked_clocks_in(subject, test, during);
}

}  // namespace gpuscope::speed_test
