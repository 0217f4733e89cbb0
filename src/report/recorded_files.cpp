#include "report/recorded_files.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <stdexcept>
#include <utility>

#include "embedded/demo_jsonl.hpp"
#include "platform/files.hpp"
#include "snapshot/reader.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::recording {
namespace {

using Time = std::chrono::system_clock::time_point;

struct RecordedFile {
  std::string path;
  std::optional<std::uint64_t> size;  ///< Nothing for a pipe.
  Time start;
  std::unique_ptr<Reader> reader;
  std::optional<Snapshot> first;  ///< If `reader` has given it already.
};

std::string short_name(const std::string& path) {
  return path == "-" ? "Standard input" : plain_text(file_name_of(path));
}

/// Only pipes stay open, since there may be more files than a process can hold.
std::vector<RecordedFile> in_order_of_start(const RecordingInput& input, std::vector<RecordedFile> files) {
  std::vector<RecordedFile> sorted;
  for (RecordedFile& file : files) {
    auto reader = std::make_unique<Reader>(LineReader::open_unpacking(file.path), file.size ? nullptr : input.warn);
    try {
      file.first = reader->next();
    } catch (const EmptyFile&) {
      if (sorted.empty() && &file == &files.back()) throw;
      if (input.warn) input.warn(reader->lines().name() + " has no sample yet, and is left out");
      continue;
    }
    file.start = file.first->time;
    if (file.size) {
      file.first.reset();
    } else {
      file.reader = std::move(reader);
    }
    sorted.push_back(std::move(file));
  }
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const RecordedFile& left, const RecordedFile& right) { return left.start < right.start; });
  return sorted;
}

/// nvidia-smi's logs name no machine. Files that follow each other with the same GPUs are one machine's; once any do
/// not, each is a machine of its own. Machines are named after their first file.
class UnnamedMachines {
 public:
  explicit UnnamedMachines(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) ++files_named_[short_name(path)];
  }

  void name(Snapshot& snapshot, const std::string& path) {
    if (path != path_) {
      std::vector<std::string> gpus;
      gpus.reserve(snapshot.gpus.size());
      for (const Gpu& gpu : snapshot.gpus) gpus.push_back(gpu.id + ' ' + gpu.name);
      several_ = several_ || (!path_.empty() && (snapshot.time < end_ || gpus != gpus_));
      if (path_.empty() || several_) name_ = files_named_[short_name(path)] == 1 ? short_name(path) : plain_text(path);
      path_ = path;
      gpus_ = std::move(gpus);
    }
    end_ = std::max(end_, snapshot.time);
    snapshot.host = name_;
  }

  bool several() const { return several_; }

 private:
  std::map<std::string, int> files_named_;
  std::string path_;
  std::string name_;
  std::vector<std::string> gpus_;
  Time end_;
  bool several_ = false;
};

LineReader lines_of(const RecordingInput& input, const RecordedFile& file) {
  if (input.opened != nullptr) return std::move(*input.opened);
  if (input.paths.empty()) return LineReader::over(embedded::demo_jsonl(), "the demo");
  return LineReader::open_unpacking(file.path);
}

std::vector<RecordedFile> files_of(const RecordingInput& input) {
  if (std::count(input.paths.begin(), input.paths.end(), "-") > 1)
    throw std::invalid_argument("only one of the files can come from standard input");
  std::vector<RecordedFile> files(std::max<std::size_t>(input.paths.size(), 1));
  for (std::size_t i = 0; i < input.paths.size(); ++i) {
    files[i].path = input.paths[i];
    if (files[i].path != "-") files[i].size = platform::regular_file_size(files[i].path);
  }
  return files.size() == 1 ? std::move(files) : in_order_of_start(input, std::move(files));
}

std::uint64_t total_size(const std::vector<RecordedFile>& files) {
  std::uint64_t total = 0;
  for (const RecordedFile& file : files) {
    if (!file.size) return 0;
    total += *file.size;
  }
  return total;
}

void keep_new_notes(std::vector<std::string>& kept, std::vector<std::string> notes) {
  constexpr std::size_t most_notes = 20;
  for (std::string& note : notes) {
    if (kept.size() < most_notes && std::find(kept.begin(), kept.end(), note) == kept.end())
      kept.push_back(std::move(note));
  }
}

}  // namespace

RecordingRead read_files(const RecordingInput& input, const std::function<void(Snapshot&)>& take) {
  std::vector<RecordedFile> files = files_of(input);
  const std::uint64_t total_bytes = total_size(files);
  RecordingRead read{input.paths.empty() ? "Demo" : short_name(files.front().path)};
  if (files.size() > 1) read.title += format_text(" and {} more", files.size() - 1);
  UnnamedMachines machines(input.paths);
  std::uint64_t earlier_bytes = 0;
  for (RecordedFile& file : files) {
    const std::unique_ptr<Reader> reader =
        file.reader ? std::move(file.reader) : std::make_unique<Reader>(lines_of(input, file), input.warn);
    if (input.on_progress)
      reader->lines().watch([&](std::uint64_t bytes) { input.on_progress(earlier_bytes + bytes, total_bytes); });
    for (auto snapshot = file.first ? std::move(file.first) : reader->next(); snapshot; snapshot = reader->next()) {
      snapshot->replay = snapshot->replay || input.paths.empty();
      if (files.size() > 1 && snapshot->host.empty()) machines.name(*snapshot, file.path);
      take(*snapshot);
    }
    earlier_bytes += reader->lines().bytes_read();
    read.skipped_lines += reader->skipped_lines();
    keep_new_notes(read.notes, reader->notes());
  }
  if (machines.several()) {
    read.notes.emplace_back(
        "The logs name no machine, and overlap or differ in their GPUs, so each file counts as a machine. Join one "
        "machine's files with cat");
  }
  return read;
}

}  // namespace gpuscope::recording
