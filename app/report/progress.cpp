#include "report/progress.hpp"

#include <algorithm>

#include "cli/output.hpp"
#include "support/format.hpp"
#include "terminal/console.hpp"
#include "view/layout.hpp"
#include "view/values.hpp"

namespace gpuscope::app::report {
namespace {

std::chrono::steady_clock::time_point next_progress_time(bool in_place) {
  return std::chrono::steady_clock::now() + std::chrono::milliseconds(in_place ? 250 : 10'000);
}

}  // namespace

ReadProgress::ReadProgress(std::optional<std::uint64_t> total_bytes, bool in_place)
    : total_bytes_(total_bytes), in_place_(in_place), due_(next_progress_time(in_place)) {}

void ReadProgress::update(std::uint64_t bytes_read) {
  if (std::chrono::steady_clock::now() < due_) return;
  due_ = next_progress_time(in_place_);
  std::string text = "read " + bytes_text(bytes_read);
  if (total_bytes_ && *total_bytes_ >= bytes_read) {
    text += format_text(" of {} ({}%)", bytes_text(*total_bytes_),
                        100 * bytes_read / std::max<std::uint64_t>(*total_bytes_, 1));
  }
  if (!in_place_) return notify(text);
  shown_width_ = std::max(shown_width_, text.size());
  terminal::write_standard_error('\r' + pad(text, shown_width_));
}

void ReadProgress::clear() {
  if (shown_width_ > 0) terminal::write_standard_error('\r' + std::string(shown_width_, ' ') + '\r');
  shown_width_ = 0;
}

}  // namespace gpuscope::app::report
