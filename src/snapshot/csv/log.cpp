#include "snapshot/csv/log.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::recording::csv {
namespace {

constexpr std::string_view good_command =
    "\n  nvidia-smi --query-gpu=timestamp,index,name,utilization.gpu,memory.used,power.draw --format=csv -l 1";

bool fits_header(const std::vector<std::string_view>& cells, std::size_t count) {
  return cells.size() >= count && std::all_of(cells.begin() + static_cast<std::ptrdiff_t>(count), cells.end(),
                                              [](std::string_view cell) { return cell.empty(); });
}

/// Whether the last cell of a file without a final line end is whole, going by the cell above it.
bool looks_whole(std::string_view cell, std::string_view above) {
  if (cell.ends_with(']') || cell == "N/A") return true;
  const Figure figure = split_figure(cell);
  const Figure other = split_figure(above);
  if (!figure.digits.empty() && !other.digits.empty()) {
    if (figure.unit != other.unit) return false;
    const auto decimals = [](std::string_view digits) {
      return digits.substr(std::min(digits.find_last_of(".,"), digits.size())).size();
    };
    if (!figure.unit.empty()) return true;
    if (decimals(other.digits) > 0) return decimals(figure.digits) >= decimals(other.digits);
  }
  return cell.size() >= above.size();
}

bool looks_like_row(const std::vector<std::string_view>& cells) {
  std::size_t numbers = 0;
  for (const std::string_view cell : cells) {
    const Figure figure = split_figure(cell);
    const bool is_number = to_number(figure.digits).has_value();
    if (is_number && (figure.unit == "%" || figure.unit == "MiB" || figure.unit == "W")) return true;
    const bool is_smi_time = cell.size() > 18 && starts_with_digit(cell) && cell[4] == '/' && cell[13] == ':';
    if (is_smi_time && cells.size() > 1) return true;
    numbers += is_number && figure.unit.empty() ? 1 : 0;
  }
  return 2 * numbers >= cells.size();
}

std::string first_of(std::vector<std::string> headings) {
  constexpr std::size_t most = 6;
  const std::size_t count = headings.size();
  headings.resize(std::min(count, most));
  for (std::string& heading : headings) heading = plain_text(abridged(heading, 60));
  return join(headings, ", ") + (count > most ? format_text(" and {} more", count - most) : "");
}

std::string no_readings_text(const Columns& columns) {
  return format_text(
      "has no column of readings that gpuscope knows{}. Name the columns as nvidia-smi does, or log with:{}",
      columns.unknown.empty() ? "" : ", only " + first_of(columns.unknown), good_command);
}

/// Why no row under this header can be used, or empty.
std::string objection_to(const Columns& columns) {
  if (columns.find(Role::pid) != nullptr)
    return format_text("lists processes, as --query-compute-apps does, and not the readings of GPUs. Log with:{}",
                       good_command);
  if (columns.find(Role::time) == nullptr && columns.find(Role::date) == nullptr)
    return format_text("has no times. Add 'timestamp' to --query-gpu:{}", good_command);
  const bool has_readings = columns.find(Role::reading) != nullptr || columns.find(Role::clock_reason) != nullptr ||
                            columns.find(Role::state) != nullptr;
  return has_readings ? "" : no_readings_text(columns);
}

}  // namespace

void Log::add(std::string_view line, std::uint64_t number, LineEnd end) {
  line_ = number;
  // A crash of the machine can leave NULs before the next row.
  line.remove_prefix(std::min(line.find_first_not_of('\0'), line.size()));
  // What a spreadsheet writes for an empty row, and to name its separator.
  if (line.find_first_not_of(",;\t\" ") == std::string_view::npos || line.starts_with("sep=")) return;
  const std::optional<std::string> cause = columns_.count > 0 && line != header_ ? add_row(line, end) : "not a sample";
  if (!cause || (end == LineEnd::whole && add_header(line)) || (columns_.count == 0 && add_header(line))) return;
  faults_.push_back({number, *cause});
  // A command that was killed in mid-line, and started again, leaves its header on that line.
  if (const std::size_t at = line.find("timestamp,", 1); at != std::string_view::npos && is_digit(line.front()))
    add_header(line.substr(at));
}

void Log::finish() {
  for (auto& [host, numbering] : numberings_) numbering.restart(false);
  grouping_.finish();
}

std::vector<Fault> Log::take_faults() { return std::exchange(faults_, {}); }

std::optional<std::string> Log::add_row(std::string_view line, LineEnd end) {
  const std::vector<std::string_view>* cells = &splitter_.split(line, {&separator_, 1});
  // nvidia-smi puts a blank after each separator, and a decimal comma has none.
  if (!fits_header(*cells, columns_.count) && separator_ == ',') cells = &splitter_.split(line, ", ");
  if (!fits_header(*cells, columns_.count))
    return end == LineEnd::whole ? "not a row of the header's columns: " + in_quotes(abridged(line, 80)) : "cut short";
  if (!refusal_.empty()) {
    if (!found_row_ && std::any_of(cells->begin(), cells->end(), starts_with_digit))
      throw std::invalid_argument("the log " + refusal_);
    return "its header " + refusal_.substr(0, refusal_.find(". "));
  }
  const std::string_view last_cell = (*cells)[columns_.count - 1];
  if (end == LineEnd::cut) return "cut short";
  if (end == LineEnd::missing && !line.ends_with('"') && !looks_whole(last_cell, previous_last_cell_))
    return "it has no line end, and may be cut short";

  Row row{.line = line_};
  const std::optional<Stamp> stamp = time_in(*cells);
  if (!stamp) return "it has no date and time";
  row.stamp = *stamp;
  previous_last_cell_ = last_cell;
  read_cells(columns_, *cells, separator_, row, [&](const Column& column) {
    faults_.push_back({line_,
                       format_text("{} under {} cannot be a reading, and counts as unknown",
                                   in_quotes((*cells)[column.place]), in_quotes(column.heading)),
                       false});
  });
  if (is_nvidia_smi_) row.gpu.vendor = "nvidia";
  const bool should_name_it = columns_.find(Role::index) != nullptr || columns_.find(Role::uuid) != nullptr ||
                              columns_.find(Role::bus_id) != nullptr;
  if (should_name_it && !row.names_its_gpu()) return "it does not say which GPU it is of";
  found_row_ = true;
  place(std::move(row));
  return std::nullopt;
}

std::optional<Stamp> Log::time_in(const std::vector<std::string_view>& cells) {
  const Column* const time = columns_.find(Role::time);
  const Column* const date = columns_.find(Role::date);
  const std::string_view text = cells[(time != nullptr ? time : date)->place];
  std::optional<Stamp> stamp = clock_.read(text);
  if (!stamp && time != nullptr && date != nullptr) stamp = clock_.read(format_text("{} {}", cells[date->place], text));
  if (!stamp && diagnosis_.empty() && starts_with_digit(text)) {
    diagnosis_ = format_text(
        "has times such as {} (line {}), which lack the date or the time of day. A spreadsheet cuts them so: use the "
        "log as it was written, or save the times as yyyy-mm-dd hh:mm:ss.000",
        in_quotes(text), line_);
  }
  return stamp;
}

void Log::place(Row&& row) {
  if (row.names_its_gpu()) {
    group(std::move(row));
    return;
  }
  auto found = numberings_.find(row.host);
  if (found == numberings_.end()) {
    constexpr std::size_t most_hosts = 1024;
    if (numberings_.size() == most_hosts) throw std::invalid_argument("more hosts than the limit of 1,024");
    const auto drop = [this](std::uint64_t line) {
      faults_.push_back({line, "a row of its round is missing, so without 'index' its GPU is unknown"});
    };
    found = numberings_.try_emplace(row.host, [this](Row numbered) { group(std::move(numbered)); }, drop).first;
  }
  found->second.add(std::move(row));
}

void Log::group(Row&& row) {
  const std::uint64_t line = row.line;
  if (!grouping_.add(std::move(row)) || std::exchange(went_back_, true)) return;
  faults_.push_back({line,
                     "time goes back. Sort the rows oldest first; give the logs of several machines as separate "
                     "files; or, if summer time ended there, set TZ to the log's zone",
                     false});
}

bool Log::add_header(std::string_view line) {
  if (line != header_) {
    Columns best;
    char best_separator = ',';
    for (const char separator : {',', ';', '\t', '|'}) {
      const std::vector<std::string_view>& cells = splitter_.split(line, {&separator, 1});
      // Blanks, units and all, no heading is as long as a line of prose or a document.
      constexpr std::size_t longest_heading = 200;
      const auto is_no_heading = [&](std::string_view cell) {
        return starts_with_digit(cell) || cell.size() > longest_heading;
      };
      Columns columns = std::any_of(cells.begin(), cells.end(), is_no_heading) ? Columns{} : columns_of(cells);
      if (columns_.count == 0 && !columns.is_about_gpus) diagnose_stray(columns, cells);
      if (!columns.is_about_gpus || columns.known.size() <= best.known.size()) continue;
      best = std::move(columns);
      best_separator = separator;
    }
    if (best.count == 0) return false;
    header_ = line;
    use_header(std::move(best), best_separator);
  }
  for (auto& [host, numbering] : numberings_) numbering.restart(true);
  return true;
}

void Log::use_header(Columns columns, char separator) {
  columns_ = std::move(columns);
  separator_ = separator;
  is_nvidia_smi_ = std::any_of(columns_.known.begin(), columns_.known.end(),
                               [](const Column& column) { return column.heading.find('.') != std::string::npos; });
  diagnosis_ = refusal_ = objection_to(columns_);
  previous_last_cell_.clear();
}

void Log::diagnose_stray(const Columns& columns, const std::vector<std::string_view>& cells) {
  if (!diagnosis_.empty()) return;
  if (looks_like_row(cells)) {
    diagnosis_ = format_text(
        "has no header, so its columns are unknown. Add a first line with the fields of its --query-gpu, such as "
        "'timestamp, index, utilization.gpu', or log without 'noheader':{}",
        good_command);
  } else if (columns.count > 1 && columns.find(Role::time) != nullptr) {
    diagnosis_ = columns.find(Role::pid) != nullptr ? objection_to(columns) : no_readings_text(columns);
  }
}

std::vector<std::string> Log::notes() const {
  std::vector<std::string> notes;
  if (!found_row_) return notes;
  if (const auto offset = clock_.assumed_offset()) {
    const auto minutes = std::abs(std::chrono::duration_cast<std::chrono::minutes>(*offset).count());
    notes.push_back(
        format_text("The log's times name no zone, and were read as this machine's, UTC{}{:02}:{:02}. TZ sets another",
                    offset->count() < 0 ? '-' : '+', minutes / 60, minutes % 60));
  }
  if (!columns_.unknown.empty()) notes.push_back("Columns that were not read: " + first_of(columns_.unknown));
  ThrottleReasons logged;
  for (const Column& column : columns_.known) {
    if (column.metric == Metric::throttle_reasons) logged.bits |= column.bit != 0 ? column.bit : ~std::uint64_t{0};
  }
  constexpr std::uint64_t all_causes =
      ThrottleReasons::power_cap | ThrottleReasons::hardware_slowdown | ThrottleReasons::software_thermal;
  if (logged.throttled() && (logged.bits & all_causes) != all_causes)
    notes.emplace_back("The log has only some of the causes of throttling, so there may have been more");
  return notes;
}

}  // namespace gpuscope::recording::csv
