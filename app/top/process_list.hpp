#pragma once

#include <optional>
#include <string>
#include <vector>

#include "top/model.hpp"

namespace gpuscope::app::top {

/// It points into the model.
struct ProcessRow {
  const Gpu* gpu = nullptr;
  const Process* process = nullptr;

  ProcessKey key() const { return {gpu->id, process->pid, process->instance_uuid}; }
};

struct UserTotal {
  std::string user;
  std::size_t processes = 0;
  std::size_t gpus = 0;
  std::optional<std::uint64_t> memory_bytes;
  bool memory_is_partial = false;
};

/// Those of the GPUs shown that pass the filter, in the chosen order. Unknown values sort last.
std::vector<ProcessRow> list_processes(const Model& model, const View& view);
std::optional<std::size_t> selected_row(const std::vector<ProcessRow>& rows, const View& view);
/// The user with the most memory first.
std::vector<UserTotal> totals_by_user(const std::vector<ProcessRow>& rows);
/// The text of an empty table. It tells "none" from "could not be listed".
std::string why_no_processes(const Model& model, const View& view);

}  // namespace gpuscope::app::top
