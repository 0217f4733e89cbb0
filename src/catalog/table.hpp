#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuscope::catalog {

/// Takes what comes before the first `separator`, and the separator, off the front of `text`.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::size_t end = text.find(separator);
  const std::string_view piece = text.substr(0, end);
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  return piece;
}

/// A table without its header line.
inline std::string_view rows_of(std::string_view table) {
  take_until(table, '\n');
  return table;
}

template <std::size_t Count>
std::array<std::string_view, Count> cells_of(std::string_view row) {
  std::array<std::string_view, Count> cells;
  for (std::string_view& cell : cells) cell = take_until(row, '\t');
  return cells;
}

/// The comma-separated items of a cell.
inline std::vector<std::string> items_of(std::string_view cell) {
  std::vector<std::string> items;
  while (!cell.empty()) items.emplace_back(take_until(cell, ','));
  return items;
}

/// The value that all rows have; nothing where they differ.
template <class Row, class T>
std::optional<T> agreed(const std::vector<Row>& rows, T Row::* field) {
  const auto differs = [&](const Row& row) { return row.*field != rows.front().*field; };
  if (rows.empty() || std::any_of(rows.begin(), rows.end(), differs)) return std::nullopt;
  return rows.front().*field;
}

inline bool lists(const std::vector<std::string>& items, std::string_view item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

}  // namespace gpuscope::catalog
