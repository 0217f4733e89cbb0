#include "snapshot/csv/row.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "snapshot/csv/cells.hpp"
#include "snapshot/readings.hpp"
#include "snapshot/selection.hpp"
#include "snapshot/snapshot_fields.hpp"
#include "snapshot/states.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::recording::csv {
namespace {

/// Why the cell has no value, or `none`.
Reason absence_in(std::string_view cell) {
  static constexpr auto causes = std::to_array<std::pair<std::string_view, Reason>>({
      {"n/a", Reason::not_supported},
      {"not supported", Reason::not_supported},
      {"function not found", Reason::not_supported},
      {"requested functionality has been deprecated", Reason::not_supported},
      {"insufficient permissions", Reason::no_permission},
      {"gpu is lost", Reason::lost},
      {"gpu requires reset", Reason::needs_reset},
      {"gpu is asleep", Reason::asleep},
      {"timeout", Reason::timed_out},
      {"unknown error", Reason::driver_error},
      {"err!", Reason::driver_error},
      {"#n/a", Reason::unknown},
      {"na", Reason::unknown},
      {"nan", Reason::unknown},
      {"null", Reason::unknown},
      {"-", Reason::unknown},
  });
  if (cell.empty()) return Reason::unknown;
  if (is_digit(cell.front())) return Reason::none;
  const bool bracketed = cell.starts_with('[') && cell.ends_with(']');
  const std::string words = ascii_lower(bracketed ? cell.substr(1, cell.size() - 2) : cell);
  for (const auto& [text, reason] : causes) {
    if (words == text) return reason;
  }
  return bracketed ? Reason::driver_error : Reason::none;
}

/// Without the apostrophe that keeps a spreadsheet from running it.
std::string text_in(std::string_view cell) {
  const bool guarded = cell.starts_with('\'') && trim(cell.substr(1)).find_first_of("=+-@") == 0;
  return plain_text(cell.substr(guarded ? 1 : 0));
}

std::optional<bool> flag_in(std::string_view cell) {
  const std::string word = ascii_lower(cell);
  if (word == "true" || word == "yes" || word == "enabled" || word == "active" || word == "1") return true;
  if (word == "false" || word == "no" || word == "disabled" || word == "not active" || word == "0") return false;
  return std::nullopt;
}

std::optional<ThrottleReasons> reasons_in(std::string_view cell) {
  if (starts_with_digit(cell)) {
    const auto bits =
        cell.starts_with("0x") ? to_integer<std::uint64_t>(cell.substr(2), 16) : to_integer<std::uint64_t>(cell);
    return bits ? std::optional(ThrottleReasons{*bits}) : std::nullopt;
  }
  ThrottleReasons reasons;
  for (const std::string_view name : split(cell, ' ')) {
    reasons.bits |= throttle_bit_named(name);
  }
  return reasons.bits != 0 || cell == "none" ? std::optional(reasons) : std::nullopt;
}

/// Whether the mark in a figure such as "1,250" or "1.250" is for thousands.
bool mark_groups(std::string_view digits, const Column& column, double scale, char separator) {
  const bool is_comma = digits[digits.size() - 4] == ',';
  if (!is_comma && separator == ',') return false;
  const Unit unit = describe(column.metric).unit;
  constexpr double gibibyte = 1U << 30U;
  if (unit == Unit::bytes) return scale < gibibyte;
  if (unit == Unit::none || unit == Unit::rpm || (unit == Unit::megahertz && scale == 1)) return true;
  const bool too_large_as_thousands =
      unit == Unit::percent || unit == Unit::celsius || (unit == Unit::watts && scale == 1 && digits.size() > 5);
  if (too_large_as_thousands || (separator == ';' && is_comma) || (separator == '\t' && !is_comma)) return false;
  throw std::invalid_argument(
      format_text("{} under {} is ambiguous: its mark could be for decimals or for thousands. Save the numbers "
                  "without a separator for thousands",
                  in_quotes(digits), in_quotes(column.heading)));
}

std::optional<double> figure_in(std::string_view cell, const Column& column, char separator) {
  if (column.metric == Metric::performance_state && cell.starts_with('P')) cell.remove_prefix(1);
  const Unit unit = describe(column.metric).unit;
  const Figure figure = split_figure(cell);
  const std::optional<double> scale = figure.unit.empty() ? column.scale : unit_scale(figure.unit, unit);
  if (!scale) return std::nullopt;
  const bool groups = has_doubtful_mark(figure.digits) && mark_groups(figure.digits, column, *scale, separator);
  const std::optional<double> number = number_of_digits(figure.digits, groups);
  if (!number) return std::nullopt;
  const double value = *number * *scale;
  const bool is_share = unit == Unit::percent && column.metric != Metric::fan_percent;
  const bool can_be_true = value >= (unit == Unit::celsius ? -100 : 0) && value <= (is_share ? 100 : 1e19);
  return can_be_true ? std::optional(value) : std::nullopt;
}

/// False for a cell that cannot be read.
bool read_metric(std::string_view cell, const Column& column, char separator, Gpu& gpu) {
  bool was_read = true;
  visit_reading(gpu, column.metric, [&]<class T>(Reading<T>& reading) {
    if (reading) return;
    std::optional<T> value;
    if constexpr (std::is_same_v<T, std::string>) {
      const bool is_word = column.metric == Metric::compute_mode || column.metric == Metric::recovery_action;
      value = is_word ? ascii_lower(text_in(cell)) : text_in(cell);
      if (is_word) std::replace(value->begin(), value->end(), ' ', '_');
    } else if constexpr (std::is_same_v<T, bool>) {
      value = flag_in(cell);
    } else if constexpr (std::is_same_v<T, ThrottleReasons>) {
      value = reasons_in(cell);
    } else if (const std::optional<double> figure = figure_in(cell, column, separator)) {
      value = static_cast<T>(*figure);
    }
    was_read = value.has_value();
    reading = value ? Reading<T>(*std::move(value)) : Reason::unknown;
  });
  return was_read;
}

bool read_index(std::string_view cell, Row& row) {
  const double number = number_of_digits(cell, false).value_or(-1);
  if (number < 0 || number > 1e6 || number != std::floor(number)) return false;
  if (!std::exchange(row.has_index, true)) row.gpu.index = static_cast<int>(number);
  return true;
}

/// Our own logs have an id. Under a heading that someone typed, it can be anything that names a GPU.
void read_id(std::string_view cell, Row& row) {
  if (read_index(cell, row)) return;
  if (cell.starts_with("GPU-")) {
    row.gpu.uuid = text_in(cell);
  } else if (const auto address = cell.starts_with("pci-") ? normal_pci_address(cell.substr(4)) : std::nullopt) {
    row.gpu.pci_bus_id = *address;
  } else if (cell.find(' ') == std::string_view::npos) {
    row.gpu.id = text_in(cell);
  } else if (row.gpu.name.empty()) {
    row.gpu.name = text_in(cell);
  }
}

/// False for a cell that cannot be read.
bool read_label(std::string_view cell, Role role, Row& row) {
  Gpu& gpu = row.gpu;
  switch (role) {
    case Role::host: row.host = text_in(cell); break;
    case Role::run_id: row.run_id = text_in(cell); break;
    case Role::index: return read_index(cell, row);
    case Role::id: read_id(cell, row); break;
    case Role::uuid: gpu.uuid = text_in(cell); break;
    case Role::bus_id:
      if (const auto address = normal_pci_address(cell)) gpu.pci_bus_id = *address;
      return gpu.pci_bus_id.has_value();
    case Role::name: gpu.name = text_in(cell); break;
    case Role::driver_version: gpu.driver_version = text_in(cell); break;
    case Role::state: gpu.state = value_named<State>(cell); break;
    case Role::replay: row.replay = flag_in(cell).value_or(false); break;
    case Role::lower_bounds:
      for (const std::string_view key : split(cell, ' ')) {
        if (const std::optional<Metric> metric = find_metric(key)) gpu.lower_bounds.add(*metric);
      }
      break;
    default: break;
  }
  return true;
}

/// Our own logs give the state and no reasons, and nvidia-smi's the reasons and no state.
void note_absence(Reason reason, const Column& column, Gpu& gpu) {
  for (const State state : {State::lost, State::needs_reset, State::asleep}) {
    if (reason == reason_for_state(state)) gpu.state = state;
  }
  if (column.role != Role::reading && column.role != Role::clock_reason) return;
  visit_reading(gpu, column.metric, [&](auto& reading) {
    if (!reading.requested()) reading = reason;
  });
}

void explain_unknowns_by_state(Gpu& gpu) {
  const Reason cause = reason_for_state(gpu.state);
  if (cause == Reason::not_supported) return;
  for_each_reading(
      [&](Metric, auto& reading) {
        if (reading.reason() == Reason::unknown) reading = cause;
      },
      gpu);
}

void derive_used_memory(Gpu& gpu) {
  if (gpu.memory_used_bytes.requested() || !gpu.memory_total_bytes || !gpu.memory_free_bytes) return;
  const std::uint64_t not_free = *gpu.memory_total_bytes - std::min(*gpu.memory_total_bytes, *gpu.memory_free_bytes);
  gpu.memory_used_bytes = not_free - std::min(not_free, gpu.memory_reserved_bytes.value_or(0));
}

}  // namespace

void read_cells(const Columns& columns, const std::vector<std::string_view>& cells, char separator, Row& row,
                const std::function<void(const Column&)>& unreadable) {
  ThrottleReasons answered;
  ThrottleReasons active;
  for (const Column& column : columns.known) {
    const std::string_view cell = cells[column.place];
    bool was_read = true;
    if (const Reason reason = absence_in(cell); reason != Reason::none) {
      note_absence(reason, column, row.gpu);
    } else if (column.role == Role::reading) {
      was_read = read_metric(cell, column, separator, row.gpu);
    } else if (column.role == Role::clock_reason) {
      const std::optional<bool> flag = flag_in(cell);
      was_read = flag.has_value();
      answered.bits |= was_read ? column.bit : 0;
      active.bits |= flag.value_or(false) ? column.bit : 0;
    } else {
      was_read = read_label(cell, column.role, row);
    }
    if (!was_read) unreadable(column);
  }
  // That a GPU is not idle does not say whether it is throttled.
  if (!row.gpu.throttle_reasons && answered.throttled()) row.gpu.throttle_reasons = active;
  explain_unknowns_by_state(row.gpu);
  derive_used_memory(row.gpu);
}

}  // namespace gpuscope::recording::csv
