#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuscope::tuning {

/// The value of a name, as text; nothing for an unknown one.
using NameLookup = std::function<std::optional<std::string>(std::string_view name)>;

/// Whole numbers, sizes and names, joined by + - * / and brackets, as in "(block + 1) * 4" or "48K".
/// Division rounds toward zero. Throws std::invalid_argument, also on overflow.
std::int64_t evaluate(std::string_view expression, const NameLookup& lookup);

/// Replaces each "{name}" that `lookup` knows. Other braces stay, since input files have their own.
std::string fill_placeholders(std::string_view text, const NameLookup& lookup);

bool is_identifier(std::string_view text);
/// Whether `text` holds `name` as a whole word.
bool mentions(std::string_view text, std::string_view name);

}  // namespace gpuscope::tuning
