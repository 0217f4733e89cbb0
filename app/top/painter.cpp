#include "top/painter.hpp"

#include <array>
#include <string_view>

#include "support/unicode.hpp"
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

/// Appends the escape that selects `pen`, whatever was selected before.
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

/// The nearest thing in ASCII to a character that top draws with, and '?' for any other.
char ascii_stand_in(char32_t character) {
  constexpr std::u32string_view drawn = U"─│╭╮╰╯■·…°›←→↑↓▲▼≥×";
  constexpr std::string_view ascii = "-|++++#.~ ><>^v^v>x";
  static_assert(drawn.size() == ascii.size());
  if (character < 0x7F) return static_cast<char>(character);
  if (character - lowest_block < ascii_blocks.size()) return ascii_blocks[character - lowest_block];
  const std::size_t place = drawn.find(character);
  return place == std::u32string_view::npos ? '?' : ascii[place];
}

void append_cell(std::string& output, const Cell& cell, bool unicode) {
  if (cell.character == Cell::second_half) {
    if (!unicode) output += '?';
  } else if (unicode) {
    append_utf8(output, cell.character);
  } else {
    output += ascii_stand_in(cell.character);
  }
}

}  // namespace

std::string Painter::paint(Grid frame, Theme theme) {
  std::string output;
  if (frame.width() != shown_.width() || frame.height() != shown_.height() || theme != theme_) {
    output = "\x1b[0m\x1b[2J";
    shown_ = Grid(frame.width(), frame.height());
    theme_ = theme;
    pen_ = {};
  }
  for (int y = 0; y < frame.height(); ++y) paint_row(output, frame, y);
  shown_ = std::move(frame);
  return output;
}

void Painter::paint_row(std::string& output, const Grid& frame, int y) {
  int cursor = -1;
  for (int x = 0; x < frame.width(); ++x) {
    const Cell& cell = frame.at(x, y);
    if (cell == shown_.at(x, y)) continue;
    if (x != cursor) output += "\x1b[" + std::to_string(y + 1) + ';' + std::to_string(x + 1) + 'H';
    if (cell.pen != pen_) append_pen(output, cell.pen, theme_);
    pen_ = cell.pen;
    append_cell(output, cell, unicode_);
    cursor = x + 1;
    if (cursor < frame.width() && frame.at(cursor, y).character == Cell::second_half) {
      append_cell(output, frame.at(++x, y), unicode_);
      cursor = -1;  // Terminals disagree on which characters are wide.
    }
  }
}

std::string to_text(const Grid& grid, bool unicode) {
  std::string text;
  for (int y = 0; y < grid.height(); ++y) {
    for (int x = 0; x < grid.width(); ++x) append_cell(text, grid.at(x, y), unicode);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace gpuscope::app::top
