#include "top/keys.hpp"

#include <array>
#include <optional>

#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::app::top {
namespace {

constexpr char escape_byte = '\x1b';
constexpr std::size_t longest_sequence = 64;

/// `name` is what follows "ESC [" or "ESC O".
std::optional<Key> special_key(std::string_view name) {
  using enum Key::Kind;
  constexpr std::array<std::pair<std::string_view, Key::Kind>, 12> known{{{"A", up},
                                                                          {"B", down},
                                                                          {"C", right},
                                                                          {"D", left},
                                                                          {"H", home},
                                                                          {"F", end},
                                                                          {"1~", home},
                                                                          {"7~", home},
                                                                          {"4~", end},
                                                                          {"8~", end},
                                                                          {"5~", page_up},
                                                                          {"6~", page_down}}};
  for (const auto& [known_name, kind] : known) {
    if (name == known_name) return Key{kind};
  }
  return std::nullopt;
}

/// From "11;rgb:RRRR/GGGG/BBBB" and its terminator. Green, and its first digit, decide nearly all of the brightness.
std::optional<Key> background_answer(std::string_view answer) {
  const std::vector<std::string_view> channels = split(answer, '/');
  if (!answer.starts_with("11;rgb") || channels.size() < 3) return std::nullopt;
  const std::optional<unsigned> green = to_integer<unsigned>(channels[1].substr(0, 1), 16);
  if (!green) return std::nullopt;
  return Key{*green >= 8 ? Key::Kind::light_background : Key::Kind::dark_background};
}

std::optional<Key> ordinary_key(char32_t character, bool pasting) {
  const bool printable = character >= U' ' && (character < 0x7F || character >= 0xA0);
  if (printable) return Key{pasting ? Key::Kind::pasted : Key::Kind::character, character};
  if (pasting) return std::nullopt;
  if (character == U'\r' || character == U'\n') return Key{Key::Kind::enter};
  if (character == 0x7F || character == U'\b') return Key{Key::Kind::backspace};
  if (character == U'\f') return Key{Key::Kind::redraw};
  return std::nullopt;
}

/// Leaves the character that `bytes` end in, or else the last three, which may yet become one.
void drop_broken_characters(std::string& bytes) {
  std::size_t start = 0;
  while (start < bytes.size() && !is_utf8(std::string_view(bytes).substr(start))) ++start;
  if (start < bytes.size()) bytes.erase(0, start);
  if (bytes.size() > 3 && !is_utf8(bytes)) bytes.erase(0, 1);
}

}  // namespace

std::vector<Key> KeyDecoder::decode(std::string_view bytes) {
  std::vector<Key> keys;
  for (const char byte : bytes) {
    if (undecided() && byte == escape_byte) keys.push_back({Key::Kind::escape});
    // ESC starts a new sequence, but for the one that ends the terminal's answer to a question.
    if (byte == escape_byte && !pending_.starts_with("\x1b]")) pending_.clear();
    pending_ += byte;
    if (!pending_.starts_with(escape_byte)) drop_broken_characters(pending_);
    if (complete()) emit(keys);
  }
  return keys;
}

std::vector<Key> KeyDecoder::settle() {
  if (!undecided()) return {};
  pending_.clear();
  return {{Key::Kind::escape}};
}

bool KeyDecoder::complete() const {
  if (!pending_.starts_with(escape_byte)) return is_utf8(pending_);
  if (pending_.size() >= longest_sequence) return true;
  if (pending_.size() == 1) return false;
  const char last = pending_.back();
  switch (pending_[1]) {
    case '[': return pending_.size() > 2 && last >= '@' && last <= '~';
    case 'O': return pending_.size() > 2;
    case ']': return last == '\a' || last == '\\' || (pending_.size() == 3 && last != '1');
    default: return true;
  }
}

void KeyDecoder::emit(std::vector<Key>& keys) {
  std::string_view sequence = pending_;
  std::optional<Key> key;
  if (!sequence.starts_with(escape_byte)) {
    key = ordinary_key(take_character(sequence), pasting_);
  } else if (sequence == "\x1b[200~" || sequence == "\x1b[201~") {
    pasting_ = sequence == "\x1b[200~";
  } else if (!pasting_) {
    key = sequence[1] == ']' ? background_answer(sequence.substr(2)) : special_key(sequence.substr(2));
  }
  if (key) keys.push_back(*key);
  pending_.clear();
}

}  // namespace gpuscope::app::top
