#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tune/elements.hpp"

// The data for a variable or a struct. Everything here throws std::invalid_argument.
namespace gpuscope::tuning {

struct Table {
  std::string bytes;
  std::optional<ElementType> type = {};  ///< Nothing for raw bytes.
};

bool looks_like_npy(std::string_view file);
/// NumPy's format, versions 1 to 3, for plain numbers and bools. The bytes come out little-endian, in C order.
Table parse_npy(std::string_view file);
/// The elements of a .npy file, or all of a raw one. Any other form is refused by name.
Table read_table(const std::string& path, std::uint64_t most_bytes);

/// Code to add to a source. The symbol of its kernel `type_probe_for(variable)` tells the type of that variable's
/// elements.
std::string type_probe_source();
std::string type_probe_for(const std::string& variable);
/// Refuses numbers that a variable of plain numbers would misread. Bytes suit anything.
void check_table_type(ElementType given, const std::string& probe_symbol);

}  // namespace gpuscope::tuning
