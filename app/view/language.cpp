#include "view/language.hpp"

#include <algorithm>
#include <unordered_map>

#include "catalog/table.hpp"
#include "embedded/phrases.hpp"
#include "embedded/translations.hpp"
#include "support/strings.hpp"
#include "view/phrasebook.hpp"

namespace gpuscope::app {
namespace {

using Dictionary = std::unordered_map<std::string_view, std::string_view>;

struct Translations {
  Language language = Language::english;
  Dictionary dictionary;
  /// Read at its first use, since that takes as long as all of `spec`.
  std::optional<Phrasebook> phrasebook;
};

Translations& current_translations() {
  static Translations translations;
  return translations;
}

template <class Add>
void read_translations(std::string_view table, Language language, Add add) {
  const auto column = static_cast<std::size_t>(language);
  for (const std::string_view line : split(table, '\n')) {
    const auto cells = catalog::cells_of<3>(trim(line));
    if (!cells.at(column).empty() && !line.starts_with("# ")) add(cells[0], cells[column]);
  }
}

}  // namespace

std::optional<Language> language_named(std::string_view name) {
  std::string tag = ascii_lower(name.substr(0, name.find_first_of(".@")));
  std::replace(tag.begin(), tag.end(), '_', '-');
  const std::vector<std::string_view> parts = split(tag, '-');
  if (parts[0] == "en") return Language::english;
  if (parts[0] != "zh") return std::nullopt;
  const std::string_view variant = parts.size() > 1 ? parts[1] : "";
  const bool traditional = variant == "hant" || variant == "tw" || variant == "hk" || variant == "mo";
  return traditional ? Language::traditional_chinese : Language::simplified_chinese;
}

void set_language(Language language) {
  Translations& current = current_translations();
  current = {.language = language};
  if (language == Language::english) return;
  read_translations(embedded::translations(), language,
                    [&](auto english, auto text) { current.dictionary.emplace(english, text); });
}

std::string_view tr(std::string_view english) {
  const Dictionary& dictionary = current_translations().dictionary;
  const auto found = dictionary.find(english);
  return found == dictionary.end() ? english : found->second;
}

std::string tr_counted(std::uint64_t count, std::string_view singular, std::string_view plural) {
  const std::string pattern = "{} " + std::string(singular);
  return tr(pattern) == pattern ? counted(count, singular, plural) : tr_format(pattern, count);
}

std::string tr_phrases(std::string_view text) {
  Translations& current = current_translations();
  if (current.language == Language::english) return std::string(text);
  if (!current.phrasebook) {
    Phrasebook& book = current.phrasebook.emplace();
    read_translations(embedded::phrases(), current.language,
                      [&](auto english, auto words) { book.add(english, words); });
  }
  return current.phrasebook->translate(text);
}

}  // namespace gpuscope::app
