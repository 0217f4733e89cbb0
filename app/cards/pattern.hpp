#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/json.hpp"

// Text with placeholders that a card's JSON fills: "{max_block_x} x {max_block_y}", "{l2_cache_bytes:bytes}".
// data/README.md lists the formats.
namespace gpuscope::app {

/// Nothing where a placeholder has no value.
std::optional<std::string> fill_pattern(std::string_view pattern, const Json& card);
/// The key of the first placeholder. A row's notes, such as its source, are those of this key.
std::string_view first_key(std::string_view pattern);

}  // namespace gpuscope::app
