#pragma once

#include <gpuscope/snapshot.hpp>
#include <gpuscope/system.hpp>
#include <string>

#include "view/style.hpp"

namespace gpuscope::app {

/// What plain `gpuscope` prints: a title, the GPUs, their processes, any further metrics, and notes.
std::string status_page(const Snapshot& snapshot, const Style& style);

/// One row a GPU or MIG instance. Bars and names shrink until it fits.
std::string gpu_table(const std::vector<Gpu>& gpus, const Style& style);
/// Whether gpu_table() or process_table() shows this metric of this GPU.
bool is_in_tables(const Gpu& gpu, Metric metric);

/// Each GPU's processes, largest first, and the memory that none explains. Empty where none were asked for.
std::string process_table(const std::vector<Gpu>& gpus, const Style& style);
std::string holders_table(const Holders& holders, const Style& style);

}  // namespace gpuscope::app
