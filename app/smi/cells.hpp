#pragma once

#include <gpuscope/snapshot.hpp>
#include <string>

// Readings as driver 580's nvidia-smi writes them, without their units.
namespace gpuscope::app::smi {

using Cell = Reading<std::string>;

/// "[N/A]" and the like. Only a reading that the hardware lacks is "[N/A]".
std::string_view missing_text(Reason reason);

Cell whole_number(const Reading<double>& value);
Cell two_decimals(const Reading<double>& value);
/// Rounded up, as drivers have done since 560.
Cell mebibytes(const Reading<double>& bytes);
Cell one_of_two(const Reading<double>& flag, const char* set, const char* clear);

std::string local_timestamp(std::chrono::system_clock::time_point time);
/// "580.178.04" becomes "580.178".
std::string driver_release(const std::string& version);
/// A card without a UUID shows its id, so that scripts can still join processes to GPUs.
std::string uuid_or_id(const Gpu& gpu);
/// "10de:2330" becomes "0x233010DE".
Cell packed_pci_id(const Reading<std::string>& id);
/// "exclusive_process" becomes "Exclusive_Process".
Cell capitalised(Cell words);

}  // namespace gpuscope::app::smi
