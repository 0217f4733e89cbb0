#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <gpuscope/snapshot.hpp>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "platform/line_reader.hpp"

namespace gpuscope::recording {

namespace csv {
class Log;
}

/// A file with nothing in it, or only a header.
class EmptyFile : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Whether the first line is the header or a row of a CSV log. It takes nothing from `lines`.
bool starts_like_log(LineReader& lines);
/// Tells a saved profile, even a damaged one, from a recording, in the same way.
bool starts_like_profile(LineReader& lines);

/// Streams the snapshots of a recording or a CSV log. A torn line is skipped, and `warn` is told its number.
class Reader {
 public:
  using Warn = std::function<void(const std::string&)>;

  Reader(LineReader lines, Warn warn);
  ~Reader();
  Reader(Reader&& other) noexcept;
  Reader& operator=(Reader&& other) noexcept;

  /// Nothing at the end. Throws std::invalid_argument, naming the file, for a newer schema, for input past a
  /// stated limit, for a log that is ambiguous, and for a file that ends without having held a sample.
  std::optional<Snapshot> next();

  LineReader& lines() { return lines_; }
  std::uint64_t skipped_lines() const { return skipped_lines_; }
  /// What had to be assumed, or was left out, so far.
  std::vector<std::string> notes() const;

 private:
  std::optional<Snapshot> next_sample();
  /// A line, or the lines of a document that was indented, as a terminal or `jq` shows it.
  std::optional<std::string_view> next_document();
  std::optional<Snapshot> read_document(std::string_view text);
  /// Nothing is the end of the file.
  void read_log_line(std::optional<std::string_view> line);
  void warn_if_waiting_in_vain();
  void refuse_other_kind();
  [[noreturn]] void refuse_file();
  void skip_line(std::string_view cause, std::uint64_t line_number);
  void warn_of_line(std::string_view fault, std::uint64_t line_number);
  void give_warnings();

  LineReader lines_;
  Warn warn_;
  std::unique_ptr<csv::Log> log_;
  std::string indented_;
  std::optional<std::chrono::steady_clock::time_point> silent_since_ = std::chrono::steady_clock::now();
  bool found_sample_ = false;
  bool found_document_ = false;
  bool at_end_ = false;
  std::uint64_t skipped_lines_ = 0;
  std::uint64_t faults_ = 0;
  /// Held until there is a sample: a file that is no recording gets one refusal, and no warnings.
  std::vector<std::string> warnings_;
};

}  // namespace gpuscope::recording
