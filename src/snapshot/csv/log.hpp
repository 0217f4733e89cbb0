#pragma once

#include <cstdint>
#include <functional>
#include <gpuscope/snapshot.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/csv/cells.hpp"
#include "snapshot/csv/grouping.hpp"
#include "snapshot/csv/numbering.hpp"

namespace gpuscope::recording::csv {

/// What is wrong with a line.
struct Fault {
  std::uint64_t line = 0;
  std::string cause;
  bool skipped = true;
};

enum class LineEnd : std::uint8_t { whole, missing, cut };

/// Makes snapshots of the lines of a CSV log: nvidia-smi's or our own, as written or as a spreadsheet saved it.
class Log {
 public:
  Log() = default;
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  /// These two throw std::invalid_argument for a log that cannot be read without guessing.
  void add(std::string_view line, std::uint64_t number, LineEnd end);
  void finish();

  std::optional<Snapshot> take() { return grouping_.take(); }
  std::vector<Fault> take_faults();
  /// Why a file that looks like a log has given no snapshot; otherwise empty.
  const std::string& diagnosis() const { return diagnosis_; }
  bool has_header() const { return columns_.count > 0; }
  /// What had to be assumed, or was left out.
  std::vector<std::string> notes() const;

 private:
  /// Why the line is no row, or nothing.
  std::optional<std::string> add_row(std::string_view line, LineEnd end);
  std::optional<Stamp> time_in(const std::vector<std::string_view>& cells);
  void place(Row&& row);
  void group(Row&& row);
  bool add_header(std::string_view line);
  void use_header(Columns columns, char separator);
  void diagnose_stray(const Columns& columns, const std::vector<std::string_view>& cells);

  Splitter splitter_;
  std::string header_;
  Columns columns_;
  char separator_ = ',';
  bool is_nvidia_smi_ = false;
  std::string refusal_;  ///< Of the header, for when a row follows it.
  std::string diagnosis_;
  std::string previous_last_cell_;
  std::uint64_t line_ = 0;
  bool found_row_ = false;
  bool went_back_ = false;
  LogClock clock_;
  std::map<std::string, Numbering> numberings_;  ///< By host.
  Grouping grouping_;
  std::vector<Fault> faults_;
};

}  // namespace gpuscope::recording::csv
