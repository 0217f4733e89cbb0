#pragma once

#include <cstdint>
#include <gpuscope/snapshot.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuscope {

struct PciAddress {
  std::uint32_t domain = 0;
  std::uint32_t bus = 0;
  std::uint32_t device = 0;
  std::uint32_t function = 0;
};

Reading<PciAddress> pci_address_of(const Gpu& gpu);
/// "0000:3b:00.0", from any of the ways to write it: "3B:00.0", "00000000:3B:00.0", "3b:00".
std::optional<std::string> normal_pci_address(std::string_view text);

struct Selection {
  std::vector<int> indices;
  std::vector<Problem> problems;

  bool contains(int index) const;
};

/// The GPUs that `selectors` name, and a `no_such_device` problem for each that names none or several.
/// Where it may name a GPU whose UUID or address is unknown, the problem is `device_unidentified`.
Selection select_gpus(const std::vector<Gpu>& gpus, const std::vector<std::string>& selectors);
/// Throws std::invalid_argument for a `-i` that matched no GPU.
void check_selection(const std::vector<Problem>& problems);
/// Drops the other GPUs, and adds those problems.
void keep_selected(Snapshot& snapshot, const std::vector<std::string>& selectors);

}  // namespace gpuscope
