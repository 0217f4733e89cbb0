#pragma once

#include <cstdint>
#include <string>

#include "top/grid.hpp"

namespace gpuscope::app::top {

/// `terminal` uses the terminal's own palette, which reads on any background. None paints the screen's background.
enum class Theme : std::uint8_t { terminal, dark, light, colorless };

/// Turns each frame into the escapes that change the last one into it.
class Painter {
 public:
  explicit Painter(bool unicode) : unicode_(unicode) {}

  /// Empty where nothing changed.
  std::string paint(Grid frame, Theme theme);
  /// The terminal no longer shows the last frame.
  void forget() { shown_ = {}; }

 private:
  void paint_row(std::string& output, const Grid& frame, int y);

  bool unicode_;
  Grid shown_;
  Theme theme_ = Theme::terminal;
  Pen pen_;
};

/// Lines without escapes or trailing blanks.
std::string to_text(const Grid& grid, bool unicode);

}  // namespace gpuscope::app::top
