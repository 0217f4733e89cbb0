#include <algorithm>

#include "cli/output.hpp"
#include "embedded/demo_jsonl.hpp"
#include "report/report.hpp"
#include "snapshot/reader.hpp"
#include "support/format.hpp"
#include "support/unicode.hpp"
#include "view/progress.hpp"
#include "view/values.hpp"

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

std::string read_so_far_text(std::uint64_t read, std::uint64_t total) {
  if (total == 0 || total < read) return "read " + bytes_text(read);
  return format_text("read {} of {} ({}%)", bytes_text(read), bytes_text(total), 100 * read / total);
}

}  // namespace

RecordingRead read_recording(const RecordingInput& input, const std::function<void(const Snapshot&)>& take) {
  const std::optional<std::string>& path = input.path;
  const std::uint64_t total_bytes = path && path != "-" ? platform::regular_file_size(*path).value_or(0) : 0;
  ProgressLine progress(input.progress_in_place, std::chrono::milliseconds(250));
  recording::Reader reader(path ? LineReader::open(*path) : LineReader::over(embedded::demo_jsonl(), "the demo"),
                           [&](const std::string& warning) {
                             progress.clear();
                             notify(warning);
                           });
  RecordedSelection selection(input.gpus);
  while (std::optional<Snapshot> snapshot = reader.next()) {
    snapshot->replay = snapshot->replay || !path;
    selection.apply(*snapshot);
    take(*snapshot);
    if (progress.due()) progress.show(read_so_far_text(reader.lines().bytes_read(), total_bytes));
  }
  selection.require_matches();
  const std::string file = path.value_or("Demo");
  return {file == "-" ? "Standard input" : plain_text(file.substr(file.find_last_of("/\\") + 1)),
          reader.skipped_lines()};
}

}  // namespace gpuscope::app::report
