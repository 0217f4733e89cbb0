#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpuscope {

/// Files that took long to make, and cannot be made again.
enum class SavedWork : std::uint8_t { none, recording, csv_log, exported_rows, smi_log, profile, archive, compressed };

/// Throws std::invalid_argument where `option` would write over such a file, unless it is of the kind that the caller
/// `replaces` with another.
void spare_saved_work(std::string_view option, const std::string& path, SavedWork replaces = SavedWork::none);

}  // namespace gpuscope
