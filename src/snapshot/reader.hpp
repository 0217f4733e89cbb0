#pragma once

#include <functional>
#include <gpuscope/snapshot.hpp>
#include <optional>
#include <string>
#include <vector>

#include "platform/line_reader.hpp"

namespace gpuscope::recording {

/// Streams the snapshots of a recording. A torn line is skipped, and `warn` is told its number.
class Reader {
 public:
  using Warn = std::function<void(const std::string&)>;

  Reader(LineReader lines, Warn warn);

  /// Nothing at the end. Throws std::invalid_argument, naming the file, for a newer schema, for input past a
  /// stated limit, and for a file that ends without having held a sample.
  std::optional<Snapshot> next();

  const LineReader& lines() const { return lines_; }
  std::uint64_t skipped_lines() const { return skipped_lines_; }

 private:
  /// A line, or the lines of a document that was indented, as a terminal or `jq` shows it.
  std::optional<std::string_view> next_document();
  void skip_line(std::string_view cause, std::uint64_t line_number);
  void give_warnings();

  LineReader lines_;
  Warn warn_;
  std::string indented_;
  bool found_sample_ = false;
  std::uint64_t skipped_lines_ = 0;
  /// Held until there is a sample: a file that is no recording gets one refusal, and no warnings.
  std::vector<std::string> warnings_;
};

}  // namespace gpuscope::recording
