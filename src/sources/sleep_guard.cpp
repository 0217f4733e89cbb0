#include "sources/sleep_guard.hpp"

#include <algorithm>

#include "platform/files.hpp"
#include "support/strings.hpp"

namespace gpuscope::sources {
namespace {

std::string power_setting(const std::string& path) {
  return std::string(trim(platform::read_small_file(path).value_or("")));
}

}  // namespace

SleepGuard::SleepGuard(const std::string& device_folder)
    : device_folder_(device_folder),
      power_folder_(device_folder + "/power/"),
      managed_(platform::path_exists(power_folder_ + "runtime_status")) {}

Reason SleepGuard::reason_to_keep_away(Time now) {
  if (!managed_ || now < stays_on_until_) return Reason::none;
  if (now >= next_control_check_) {
    // A server's GPUs are set to stay on. Remember that, since this file costs more to read than the driver's figures.
    next_control_check_ = now + std::chrono::seconds(5);
    if (power_setting(power_folder_ + "control") == "on") stays_on_until_ = next_control_check_;
  }
  const std::string status = power_setting(power_folder_ + "runtime_status");
  if (status == "suspended" || status == "suspending") {
    resting_ = false;
    next_rest_ = {};
    return Reason::asleep;
  }
  if (resting_ && now < rest_until_) return Reason::resting;
  if (resting_) {
    // It did not sleep while we left it alone, so something else keeps it awake and reading it does no harm.
    resting_ = false;
    next_rest_ = now + std::chrono::minutes(2);
  }
  return Reason::none;
}

void SleepGuard::note_read(bool idle, Time now) {
  constexpr std::chrono::seconds settling{2};
  if (!managed_) return;
  if (!idle) resting_ = false;
  // Keep reading for a moment, so that a one-shot's second sample, or a short lull in a game, is not cut off.
  if (!idle || next_rest_ == Time{}) next_rest_ = std::max(next_rest_, now + settling);
  if (now < next_rest_) return;
  if (can_sleep()) {
    resting_ = true;
    rest_until_ = now + countdown() + settling;
  } else {
    next_rest_ = now + std::chrono::seconds(10);
  }
}

bool SleepGuard::can_sleep() const {
  // Desktop cards say "auto" too, but have never been suspended.
  return power_setting(power_folder_ + "control") == "auto" &&
         power_setting(power_folder_ + "runtime_suspended_time") != "0" && !lights_a_display();
}

bool SleepGuard::lights_a_display() const {
  const std::string cards = device_folder_ + "/drm/";
  for (const std::string& card : platform::list_folder(cards).value_or({})) {
    for (const std::string& name : platform::list_folder(cards + card).value_or({})) {
      if (!name.starts_with(card + "-")) continue;
      const std::string connector = cards + card + "/" + name;
      if (power_setting(connector + "/enabled") == "enabled" && power_setting(connector + "/dpms") == "On") return true;
    }
  }
  return false;
}

std::chrono::milliseconds SleepGuard::countdown() const {
  // NVIDIA's driver keeps its own timer, and then this file is unreadable.
  constexpr std::uint32_t without_file = 20000;
  const std::string delay = power_setting(power_folder_ + "autosuspend_delay_ms");
  return std::chrono::milliseconds(to_integer<std::uint32_t>(delay).value_or(without_file));
}

}  // namespace gpuscope::sources
