#include "sources/drm/card_device.hpp"

#include "snapshot/readings.hpp"
#include "sources/drm/sysfs.hpp"

namespace gpuscope::sources::drm {
namespace {

std::unique_ptr<Driver> make_driver(const Card& card) {
  if (card.driver == "amdgpu") return make_amdgpu_driver(card);
  if (card.driver == "i915" || card.driver == "xe") return make_intel_driver(card);
  return make_generic_driver(card);
}

}  // namespace

CardDevice::Attached::Attached(const Card& card)
    : driver(make_driver(card)), traits(driver->traits()), usage(traits), guard(card.device_folder()) {}

CardDevice::CardDevice(const Card& card, std::shared_ptr<DescriptorScanner> scanner)
    : card_(card), scanner_(std::move(scanner)), attached_(std::make_unique<Attached>(card)) {}

bool CardDevice::attach() {
  if (attached_ && card_.present()) return true;
  attached_.reset();
  for (Card& card : list_cards(card_.root)) {
    if (card.place != card_.place) continue;
    card_ = std::move(card);
    attached_ = std::make_unique<Attached>(card_);
    return true;
  }
  return false;
}

void CardDevice::read_at(Time now, const MetricSet& wanted, Gpu& gpu) {
  if (!attach()) {
    gpu.state = State::lost;
    return;
  }
  auto& [driver, traits, usage, guard] = *attached_;
  Reason keep_away = guard.reason_to_keep_away(now);
  // A GPU on the processor's chip suspends between any two frames, and none of its files wakes it.
  if (card_.pci_address.empty()) keep_away = Reason::none;

  bool worked = false;
  if (keep_away != Reason::none && traits.fdinfo_wakes_it) {
    usage.forget();
  } else if (usage.needed_for(wanted)) {
    worked = usage.read(read_clients(card_, *scanner_, now), now, gpu);
  }
  if (traits.lives_in_system_memory && wanted.intersects(memory_metrics())) read_system_memory(card_.root, gpu);
  driver->read_without_waking(wanted, gpu);

  gpu.state = keep_away == Reason::asleep ? State::asleep : State::ok;
  if (keep_away == Reason::none || (keep_away == Reason::resting && worked)) {
    // The load is always read, because the sleep guard needs to know whether the card is idle.
    driver->read_hardware(wanted | MetricSet{Metric::busy_percent}, now, gpu);
    guard.note_read(!worked && gpu.busy_percent.value_or(0) == 0, now);
    return;
  }
  // Replace a `needs_window` from the clients, which would make a one-shot wait for a card that is asleep.
  if (keep_away == Reason::asleep) {
    gpu.busy_percent = Reason::asleep;
    gpu.lower_bounds.remove(Metric::busy_percent);
  }
  mark_unread(gpu, without_derived(wanted), keep_away);
}

std::vector<std::string> CardDevice::device_files() {
  std::vector<std::string> files = card_.nodes;
  for (std::string& file : files) file.insert(0, "/dev/dri/");
  if (card_.driver == "amdgpu") files.emplace_back("/dev/kfd");
  return files;
}

}  // namespace gpuscope::sources::drm
