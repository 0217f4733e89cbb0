#include "top/theme.hpp"

#include <array>
#include <string_view>

#include "view/style.hpp"

namespace gpuscope::app::top {
namespace {

using Shades = std::array<std::uint8_t, Pen::shades>;

struct InkColors {
  std::string_view terminal;
  Shades dark;  // Numbers of the 256-colour palette.
  Shades light;
};

// In the order of Ink.
constexpr std::array<InkColors, 10> ink_colors{{
    {"", {}, {}},
    {";2", {246}, {242}},
    {";2", {239}, {250}},
    {";36", {81}, {25}},
    {";33", {214}, {166}},
    {";31", {203}, {160}},
    {";32", {114, 78, 35, 29}, {29, 35, 78, 115}},
    {";36", {81, 39, 32, 25}, {25, 32, 74, 117}},
    {";35", {183, 141, 98, 61}, {55, 98, 141, 183}},
    {";33", {221, 214, 172, 130}, {130, 172, 215, 223}},
}};

}  // namespace

void append_pen(std::string& output, Pen pen, Theme theme) {
  const InkColors& colors = ink_colors.at(static_cast<std::size_t>(pen.ink));
  const bool dark = theme == Theme::dark;
  output += pen.bold ? "\x1b[0;1" : "\x1b[0";
  if (dark || theme == Theme::light) {
    if (pen.ink != Ink::plain) output += ";38;5;" + std::to_string((dark ? colors.dark : colors.light).at(pen.shade));
    if (pen.ground == Ground::plot) output += dark ? ";48;5;235" : ";48;5;255";
    if (pen.ground == Ground::selected) output += dark ? ";48;5;237" : ";48;5;254";
    if (pen.ground == Ground::inverted) output += ";7";
  } else {
    const bool only_dims = pen.ink == Ink::faint || pen.ink == Ink::frame;
    if (pen.ground != Ground::selected && (theme == Theme::terminal || only_dims)) output += colors.terminal;
    if (pen.ground == Ground::selected || pen.ground == Ground::inverted) output += ";7";
  }
  output += 'm';
}

char ascii_stand_in(char32_t character) {
  constexpr std::u32string_view drawn = U"─│╭╮╰╯■·…°›←→↑↓▲▼≥×";
  constexpr std::string_view ascii = "-|++++#.~ ><>^v^v>x";
  static_assert(drawn.size() == ascii.size());
  if (character < 0x7F) return static_cast<char>(character);
  if (character - lowest_block < ascii_blocks.size()) return ascii_blocks[character - lowest_block];
  const std::size_t place = drawn.find(character);
  return place == std::u32string_view::npos ? '?' : ascii[place];
}

}  // namespace gpuscope::app::top
