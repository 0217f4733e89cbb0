#include "view/phrasebook.hpp"

#include <array>
#include <map>
#include <optional>
#include <utility>

#include "support/strings.hpp"

namespace gpuscope::app {
namespace {

// A saved profile may hold any text. Past either limit a line stays English.
constexpr std::size_t longest_line_to_read = 2048;
constexpr std::size_t most_reading_steps = 4000;

/// A translation, and how many bytes of the English were a pattern's own words.
struct Rendering {
  std::string text;
  std::size_t explained = 0;
};

void keep_better(std::optional<Rendering>& best, Rendering other, bool wins_a_tie) {
  if (!best || other.explained + (wins_a_tie ? 1 : 0) > best->explained) best = std::move(other);
}

/// How phrases follow one another. Both Chinese forms write these alike.
struct Joint {
  std::string_view english;
  std::string_view chinese;
};
constexpr Joint between_sentences{". ", ""};
constexpr std::array phrase_joints{between_sentences, Joint{"; ", "；"}, Joint{", ", "，"}, Joint{" and ", "和"}};

bool is_ascii_byte(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

/// A translation has blanks around a value, in case it is a name. Between Chinese characters they go.
void append_closely(std::string& text, std::string_view more) {
  if (more.empty()) return;
  if (text.size() > 1 && text.back() == ' ' && !is_ascii_byte(text[text.size() - 2]) && !is_ascii_byte(more.front()))
    text.pop_back();
  if (more.size() > 1 && more.front() == ' ' && !is_ascii_byte(more[1]) && !text.empty() && !is_ascii_byte(text.back()))
    more.remove_prefix(1);
  text += more;
}

}  // namespace

/// Reads one line. Where it can be read in several ways, the one that explains most of it wins.
class Phrasebook::Reader {
 public:
  explicit Reader(const std::vector<Entry>& entries) : entries_(&entries) {}

  std::string translate(std::string_view line) {
    if (line.size() > longest_line_to_read) return std::string(line);
    std::optional<Rendering> read = read_slot(Holds::phrase_or_text, line);
    return read && steps_ <= most_reading_steps ? std::move(read->text) : std::string(line);
  }

 private:
  std::optional<Rendering> read_slot(Holds holds, std::string_view text) {
    const std::string_view words = trim(text);
    if (holds == Holds::number && (text.empty() || text.find_first_not_of("0123456789.,+-einfa") != std::string::npos))
      return std::nullopt;
    if (holds == Holds::phrase) return words.empty() ? Rendering{} : read_phrases(words);
    if (holds == Holds::phrase_or_text && words.find(' ') != std::string_view::npos) {
      if (std::optional<Rendering> read = read_phrases(words)) return read;
    }
    return Rendering{std::string(text)};
  }

  /// One phrase, a list of them, or sentences of which at least the first is known.
  std::optional<Rendering> read_phrases(std::string_view text) {
    if (const auto known = read_.find(text); known != read_.end()) return known->second;
    std::optional<Rendering> best = read_phrase(text, true);
    for (const Joint& joint : phrase_joints) {
      const bool ends_sentence = joint.english == between_sentences.english;
      for (std::size_t at = text.find(joint.english); at != std::string_view::npos && take_step();
           at = text.find(joint.english, at + 1)) {
        const std::optional<Rendering> first = read_phrase(text.substr(0, ends_sentence ? at + 1 : at), false);
        if (!first) continue;
        const std::optional<Rendering> rest =
            read_slot(ends_sentence ? Holds::phrase_or_text : Holds::phrase, text.substr(at + joint.english.size()));
        if (rest) {
          keep_better(best, {first->text + std::string(joint.chinese) + rest->text, first->explained + rest->explained},
                      false);
        }
      }
    }
    return read_.emplace(text, std::move(best)).first->second;
  }

  /// A phrase that ends in others' text is the last of its line, so that such text is never cut up.
  std::optional<Rendering> read_phrase(std::string_view text, bool is_last) {
    std::optional<Rendering> best;
    int best_reach = 0;
    for (const Entry& entry : *entries_) {
      const Pattern& pattern = entry.english;
      if (text.size() < pattern.length || !text.starts_with(pattern.first_words)) continue;
      if (!pattern.slots.empty()) {
        const Slot& last = pattern.slots.back();
        const bool is_open = last.words_after.empty() && last.holds != Holds::number && last.holds != Holds::phrase;
        if (!text.ends_with(last.words_after) || (is_open && !is_last)) continue;
      }
      std::vector<std::string_view> values;
      std::optional<Rendering> read;
      try_values(entry, text.substr(pattern.first_words.size()), values, read);
      if (!read || (best && std::pair(read->explained, pattern.reach()) <= std::pair(best->explained, best_reach)))
        continue;
      best = std::move(read);
      best_reach = pattern.reach();
    }
    return best;
  }

  /// Tries each way to share `rest` among the slots that have no value yet. On a tie, the earlier slots get more.
  void try_values(const Entry& entry, std::string_view rest, std::vector<std::string_view>& values,
                  std::optional<Rendering>& best) {
    const std::vector<Slot>& slots = entry.english.slots;
    if (values.size() == slots.size()) {
      if (std::optional<Rendering> read = rest.empty() ? render(entry, values) : std::nullopt)
        keep_better(best, *std::move(read), true);
      return;
    }
    const std::string_view words = slots[values.size()].words_after;
    const bool is_last = values.size() + 1 == slots.size();
    for (std::size_t end = rest.find(words, is_last ? rest.size() - words.size() : 0);
         end != std::string_view::npos && take_step(); end = rest.find(words, end + 1)) {
      values.push_back(rest.substr(0, end));
      try_values(entry, rest.substr(end + words.size()), values, best);
      values.pop_back();
    }
  }

  std::optional<Rendering> render(const Entry& entry, const std::vector<std::string_view>& values) {
    std::vector<std::string> translated;
    Rendering whole{.explained = entry.english.length};
    for (const Slot& slot : entry.english.slots) {
      std::optional<Rendering> read = read_slot(slot.holds, values[slot.value]);
      if (!read) return std::nullopt;
      whole.explained += read->explained;
      translated.push_back(std::move(read->text));
    }
    const Pattern translation(entry.translation);
    whole.text = translation.first_words;
    for (const Slot& slot : translation.slots) {
      append_closely(whole.text, translated.at(slot.value));
      append_closely(whole.text, slot.words_after);
    }
    return whole;
  }

  bool take_step() { return ++steps_ <= most_reading_steps; }

  const std::vector<Entry>* entries_;
  std::map<std::string_view, std::optional<Rendering>> read_;
  std::size_t steps_ = 0;
};

Phrasebook::Pattern::Pattern(std::string_view text) {
  const std::vector<std::string_view> pieces = split(text, '{');
  first_words = pieces.front();
  length = first_words.size();
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    const std::string_view field = pieces[i].substr(0, pieces[i].find('}'));
    const Holds holds = field.ends_with('s')                              ? Holds::phrase
                        : field.ends_with('<')                            ? Holds::phrase_or_text
                        : field.find_first_of("dfg") != std::string::npos ? Holds::number
                                                                          : Holds::text;
    slots.push_back({to_integer<std::size_t>(field.substr(0, field.find(':'))).value_or(i - 1), holds,
                     pieces[i].substr(field.size() + 1)});
    length += slots.back().words_after.size();
  }
}

int Phrasebook::Pattern::reach() const {
  if (slots.empty() || !slots.back().words_after.empty()) return 2;
  return first_words.empty() ? 1 : 0;
}

void Phrasebook::add(std::string_view english, std::string_view translation) {
  entries_.push_back({Pattern(english), translation});
}

std::string Phrasebook::translate(std::string_view text) const {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) lines.push_back(Reader(entries_).translate(line));
  return join(lines, "\n");
}

}  // namespace gpuscope::app
