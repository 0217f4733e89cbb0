#include "report/recording_input.hpp"

#include <algorithm>

#include "cli/output.hpp"
#include "embedded/demo_jsonl.hpp"
#include "report/progress.hpp"
#include "snapshot/reader.hpp"
#include "support/unicode.hpp"
#include "terminal/console.hpp"

namespace gpuscope::app::report {
namespace {

/// A selector only has to match somewhere: GPUs come and go in a recording.
class RecordedSelection {
 public:
  explicit RecordedSelection(std::vector<std::string> selectors)
      : selectors_(selectors), unmatched_(std::move(selectors)) {}

  void apply(Snapshot& snapshot) {
    if (selectors_.empty()) return;
    std::vector<int> indices;
    for (const std::string& selector : selectors_) {
      const Gpu* const gpu = snapshot.find(selector);
      if (gpu == nullptr) continue;
      indices.push_back(gpu->index);
      std::erase(unmatched_, selector);
    }
    std::erase_if(snapshot.gpus,
                  [&](const Gpu& gpu) { return std::count(indices.begin(), indices.end(), gpu.index) == 0; });
  }

  void require_matches() const {
    if (!unmatched_.empty())
      throw std::invalid_argument("-i: no single GPU in the recording matches " + in_quotes(unmatched_.front()));
  }

 private:
  std::vector<std::string> selectors_;
  std::vector<std::string> unmatched_;
};

/// Nothing for the demo.
std::optional<std::string> recording_path(const Arguments& arguments) {
  std::vector<std::string> paths = arguments.texts("--replay");
  paths.insert(paths.end(), arguments.operands.begin(), arguments.operands.end());
  if (paths.size() + (arguments.has("--demo") ? 1 : 0) != 1) {
    throw std::invalid_argument("report needs one FILE, as 'gpuscope record -o FILE' writes it, or --demo");
  }
  return paths.empty() ? std::nullopt : std::optional(paths.front());
}

}  // namespace

RecordingRead read_recording(const Arguments& arguments, const std::function<void(const Snapshot&)>& take) {
  const std::optional<std::string> path = recording_path(arguments);
  // Rows that stream to the same terminal would run into the progress line.
  const bool rows_on_terminal =
      arguments.has("--rows") && !arguments.has("--output") && terminal::is_terminal(terminal::Stream::output);
  ReadProgress progress(path && path != "-" ? platform::regular_file_size(*path) : std::nullopt,
                        terminal::is_terminal(terminal::Stream::error) && !rows_on_terminal);
  recording::Reader reader(path ? LineReader::open(*path) : LineReader::over(embedded::demo_jsonl(), "the demo"),
                           [&](const std::string& warning) {
                             progress.clear();
                             notify(warning);
                           });
  RecordedSelection selection(arguments.list("--id"));
  while (std::optional<Snapshot> snapshot = reader.next()) {
    snapshot->replay = snapshot->replay || !path;
    selection.apply(*snapshot);
    take(*snapshot);
    progress.update(reader.lines().bytes_read());
  }
  selection.require_matches();
  const std::string file = path.value_or("Demo");
  return {file == "-" ? "Standard input" : plain_text(file.substr(file.find_last_of("/\\") + 1)),
          reader.skipped_lines()};
}

}  // namespace gpuscope::app::report
