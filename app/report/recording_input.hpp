#pragma once

#include <cstdint>
#include <functional>
#include <gpuscope/snapshot.hpp>
#include <optional>
#include <string>
#include <vector>

namespace gpuscope::app::report {

struct RecordingInput {
  std::optional<std::string> path;  ///< "-" is standard input, and nothing the demo.
  std::vector<std::string> gpus;    ///< Selectors of the GPUs to keep; empty for all.
  bool progress_in_place = false;
};

struct RecordingRead {
  std::string title;
  std::uint64_t skipped_lines = 0;
};

/// Streams a recording, with progress and warnings on standard error.
RecordingRead read_recording(const RecordingInput& input, const std::function<void(const Snapshot&)>& take);

}  // namespace gpuscope::app::report
