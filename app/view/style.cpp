#include "view/style.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/format.hpp"
#include "support/strings.hpp"
#include "view/width.hpp"

namespace gpuscope::app {

std::string Style::paint(Tone tone, std::string_view text) const {
  constexpr std::array<std::string_view, 7> codes{"0", "1", "2", "32", "33", "31", "36"};
  if (!color || tone == Tone::plain || text.empty()) return std::string(text);
  return format_text("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(tone)), text);
}

std::string Style::fit(std::string_view text, std::size_t width) const { return shorten(text, width, glyph("…", "~")); }

std::string Style::bar(double share, std::size_t width, Tone tone) const {
  std::size_t filled = 0;
  if (share > 0 && width > 0) {
    const auto nearest = std::lround(std::min(share, 1.0) * static_cast<double>(width));
    filled = std::max<std::size_t>(1, static_cast<std::size_t>(nearest));
  }
  return paint(tone, repeat(glyph("■", "#"), filled)) + paint(Tone::faint, repeat(glyph("·", "."), width - filled));
}

Tone tone_for_share(double share) {
  if (share >= 0.9) return Tone::bad;
  return share >= 0.7 ? Tone::warning : Tone::good;
}

}  // namespace gpuscope::app
