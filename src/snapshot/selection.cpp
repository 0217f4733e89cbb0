#include "snapshot/selection.hpp"

#include <algorithm>
#include <stdexcept>

#include "snapshot/readings.hpp"
#include "snapshot/states.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope {
namespace {

/// Eight digits or more are no index: they could be the first group of a UUID.
std::optional<int> as_index(std::string_view name) { return name.size() < 8 ? to_integer<int>(name) : std::nullopt; }

bool has_uuid_prefix(const Gpu& gpu, const std::string& prefix) {
  const std::string uuid = ascii_lower(gpu.uuid.value_or(""));
  return uuid.starts_with(prefix) || uuid.starts_with("gpu-" + prefix);
}

bool is_named_exactly(const Gpu& gpu, const std::string& name, const std::optional<std::string>& address) {
  return ascii_lower(gpu.id) == name || (gpu.luid && ascii_lower(*gpu.luid) == name) ||
         (address && gpu.pci_bus_id && normal_pci_address(*gpu.pci_bus_id) == address);
}

std::vector<const Gpu*> gpus_named(const std::vector<Gpu>& gpus, std::string_view selector) {
  const std::string name = ascii_lower(trim(selector));
  const auto those = [&](auto matches) {
    std::vector<const Gpu*> found;
    for (const Gpu& gpu : gpus) {
      if (!name.empty() && matches(gpu)) found.push_back(&gpu);
    }
    return found;
  };
  const std::optional<int> index = as_index(name);
  if (index) return those([&](const Gpu& gpu) { return gpu.index == *index; });
  const std::optional<std::string> address = normal_pci_address(name);
  const auto exact = those([&](const Gpu& gpu) { return is_named_exactly(gpu, name, address); });
  return exact.empty() ? those([&](const Gpu& gpu) { return has_uuid_prefix(gpu, name); }) : exact;
}

/// A faulty or sleeping GPU whose UUID or address is unknown, so that `selector` might name it.
const Gpu* could_be_named(const std::vector<Gpu>& gpus, std::string_view selector) {
  if (as_index(trim(selector))) return nullptr;
  const bool by_address = normal_pci_address(trim(selector)).has_value();
  const auto found = std::find_if(gpus.begin(), gpus.end(), [&](const Gpu& gpu) {
    return gpu.state != State::ok && !(by_address ? gpu.pci_bus_id : gpu.uuid);
  });
  return found == gpus.end() ? nullptr : &*found;
}

Problem no_such_device(std::string_view selector, std::size_t matches, int highest_index) {
  const bool none = matches == 0;
  return problem_with_remedy(
      "gpuscope", "no_such_device",
      none ? "No GPU matches " + in_quotes(selector) + '.'
           : format_text("{} matches {} GPUs.", in_quotes(selector), matches),
      none ? format_text("Give an index (the highest is {}), a UUID or a PCI address.", highest_index)
           : "Give more of the UUID.");
}

std::optional<PciAddress> parse_pci_address(std::string_view text) {
  const std::size_t dot = text.find('.');
  const std::vector<std::string_view> parts = split(text.substr(0, dot), ':');
  if (parts.size() < 2 || parts.size() > 3) return std::nullopt;
  const auto domain = to_integer<std::uint32_t>(parts.size() == 3 ? parts[0] : "0", 16);
  const auto bus = to_integer<std::uint8_t>(parts[parts.size() - 2], 16);
  const auto device = to_integer<std::uint8_t>(parts.back(), 16);
  const auto function = to_integer<std::uint8_t>(dot == std::string_view::npos ? "0" : text.substr(dot + 1), 16);
  if (!domain || !bus || !device || !function) return std::nullopt;
  return PciAddress{*domain, *bus, *device, *function};
}

}  // namespace

Reading<PciAddress> pci_address_of(const Gpu& gpu) {
  if (!gpu.pci_bus_id) return gpu.pci_bus_id.reason();
  const std::optional<PciAddress> address = parse_pci_address(*gpu.pci_bus_id);
  return address ? Reading<PciAddress>(*address) : Reason::driver_error;
}

std::optional<std::string> normal_pci_address(std::string_view text) {
  const std::optional<PciAddress> at = parse_pci_address(text);
  if (!at) return std::nullopt;
  return format_text("{:04x}:{:02x}:{:02x}.{:x}", at->domain, at->bus, at->device, at->function);
}

bool Selection::contains(int index) const { return std::find(indices.begin(), indices.end(), index) != indices.end(); }

Selection select_gpus(const std::vector<Gpu>& gpus, const std::vector<std::string>& selectors) {
  Selection selection;
  if (gpus.empty()) return selection;
  for (const std::string& selector : selectors) {
    const std::vector<const Gpu*> named = gpus_named(gpus, selector);
    if (named.size() == 1) {
      selection.indices.push_back(named.front()->index);
      continue;
    }
    if (const Gpu* nameless = named.empty() ? could_be_named(gpus, selector) : nullptr) {
      selection.problems.push_back({"gpuscope", "device_unidentified",
                                    format_text("No GPU that answers matches {}. GPU {} {}, and may be the one.",
                                                in_quotes(selector), nameless->index, state_clause(nameless->state))});
      continue;
    }
    selection.problems.push_back(no_such_device(selector, named.size(), gpus.back().index));
  }
  return selection;
}

void check_selection(const std::vector<Problem>& problems) {
  for (const Problem& problem : problems) {
    if (problem.code == "no_such_device") throw std::invalid_argument("-i: " + problem.message);
  }
}

void keep_selected(Snapshot& snapshot, const std::vector<std::string>& selectors) {
  const Selection selection = select_gpus(snapshot.gpus, selectors);
  std::erase_if(snapshot.gpus, [&](const Gpu& gpu) { return !selection.contains(gpu.index); });
  snapshot.problems.insert(snapshot.problems.end(), selection.problems.begin(), selection.problems.end());
}

const Gpu* Snapshot::find(std::string_view selector) const& {
  const std::vector<const Gpu*> named = gpus_named(gpus, selector);
  return named.size() == 1 ? named.front() : nullptr;
}

}  // namespace gpuscope
