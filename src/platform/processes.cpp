#include "platform/processes.hpp"

namespace gpuscope::platform {

std::optional<bool> descends_from(const std::string& root, std::uint32_t pid, std::uint32_t ancestor) {
  if (pid == ancestor) return true;
  Reading<ProcessStatus> status = process_status(root, pid);
  if (status.reason() == Reason::ended) return std::nullopt;
  constexpr int most_generations = 256;
  for (int generation = 0; generation < most_generations && status && status->parent != 0; ++generation) {
    Reading<ProcessStatus> parent = process_status(root, status->parent);
    // Windows keeps the pid of a dead parent, which a younger process may have taken.
    if (parent && parent->start_time > status->start_time) return false;
    if (status->parent == ancestor) return true;
    status = std::move(parent);
  }
  return false;
}

}  // namespace gpuscope::platform
