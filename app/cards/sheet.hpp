#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/json.hpp"
#include "view/layout.hpp"
#include "view/style.hpp"

namespace gpuscope::app {

/// Fills a pattern such as "{max_block_x} x {max_block_y}" or "{l2_cache_bytes:bytes}" from a card's JSON. Nothing
/// where a placeholder has no value. data/README.md lists the formats.
std::optional<std::string> fill_pattern(std::string_view pattern, const Json& card);
/// The key of the first placeholder. A row's notes, such as its source, are those of this key.
std::string_view first_key(std::string_view pattern);

/// A row of data/app/properties.tsv, in English.
struct PropertyRow {
  std::string_view group;
  std::string_view pattern;
  std::string_view label;
  std::string_view meaning;
};

/// What `info` and `spec` can show, the rows that a kernel writer needs first.
std::vector<PropertyRow> property_rows();

/// A card's value for a row, with notes such as "unverified" in brackets. Nothing where it has none.
std::optional<std::string> property_text(const PropertyRow& row, const Json& card, std::vector<std::string> notes,
                                         const Style& style);

/// Labelled values under headings, with a column for each card. It translates the rows.
class Sheet {
 public:
  Sheet(std::size_t cards, const Style& style, bool explain);

  void add_titles(std::vector<std::string> titles);
  void add(const PropertyRow& row, std::vector<std::string> values);
  std::string render() const { return table_.render(); }

 private:
  Table table_;
  Style style_;
  bool explain_;
  std::string_view group_;
};

}  // namespace gpuscope::app
