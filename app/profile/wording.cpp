#include "profile/wording.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/format.hpp"
#include "support/unicode.hpp"
#include "view/language.hpp"
#include "view/values.hpp"
#include "view/width.hpp"

namespace gpuscope::app {
namespace {

double within_0_and_1(double share) { return std::fmin(std::fmax(share, 0), 1); }

/// A template gives up its own name first, since its arguments tell it from its kin.
std::string fit_kernel_name(std::string_view name, std::size_t width, const Style& style) {
  constexpr std::size_t least_kept = 7;
  const std::size_t bracket = name.find('<');
  if (bracket == std::string_view::npos) return style.fit(name, width);
  const std::string_view arguments = name.substr(bracket);
  const std::size_t room = width - std::min(width, display_width(arguments));
  return style.fit(style.fit(name.substr(0, bracket), std::max({room, least_kept, width / 3})) + std::string(arguments),
                   width);
}

std::string direction_text(std::string direction) {
  if (direction == "peer") return tr_text("between GPUs");
  if (direction == "host_to_device") return tr_text("host to device");
  if (direction == "device_to_host") return tr_text("device to host");
  if (direction == "device_to_device") return tr_text("device to device");
  if (direction == "host_to_host") return tr_text("host to host");
  std::replace(direction.begin(), direction.end(), '_', ' ');
  return direction;
}

std::string without_empty_lines(std::string text) {
  const auto both_end_lines = [](char left, char right) { return left == '\n' && right == '\n'; };
  text.erase(std::unique(text.begin(), text.end(), both_end_lines), text.end());
  return text;
}

}  // namespace

std::string fine_seconds_text(double seconds) {
  if (seconds >= 0.9995) return seconds_text(std::max(seconds, 1.0));
  if (seconds >= 0.9995e-3) return format_text("{:.3g} ms", seconds * 1e3);
  if (seconds >= 0.9995e-6) return format_text("{:.3g} us", seconds * 1e6);
  return seconds >= 0.5e-9 ? format_text("{:.0f} ns", seconds * 1e9) : "0";
}

std::string share_text(double part, double whole) {
  if (!(whole > 0)) return "-";
  const double percent = 100 * within_0_and_1(part / whole);
  if (percent > 0 && percent < 0.05) return "<0.1%";
  if (percent >= 99.5 && percent < 100 - 1e-9) return format_text("{:.1f}%", std::min(percent, 99.9));
  return percent_text(percent);
}

std::string sizes_text(const Dim3& sizes, const Style& style) {
  std::string text = std::to_string(sizes.x);
  if (sizes.y != 1 || sizes.z != 1) text += format_text("{}{}", style.glyph("×", "x"), sizes.y);
  if (sizes.z != 1) text += format_text("{}{}", style.glyph("×", "x"), sizes.z);
  return text;
}

std::string occupancy_text(const LaunchShape& shape) {
  return shape.occupancy_percent ? format_text("{:.0f}%", *shape.occupancy_percent) : "-";
}

std::string waves_text(const LaunchShape& shape) {
  if (!shape.waves) return "-";
  const double waves = *shape.waves;
  if (waves > 0 && waves < 0.005) return "<0.01";
  return three_digits_text(waves);
}

std::string copy_kind_text(const CopyProfile& copy) {
  const std::string text = direction_text(copy.direction);
  if (copy.pageable) return tr_format("{}, pageable", text);
  return copy.direction.find("host") == std::string::npos ? text : tr_format("{}, pinned", text);
}

std::string copy_rate_text(const CopyProfile& copy) {
  if (!(copy.total_seconds > 0)) return {};
  const double rate = static_cast<double>(copy.bytes) / copy.total_seconds;
  if (rate >= 0.9995e12) return format_text("{:.3g} TB/s", rate / 1e12);
  return rate >= 0.9995e9 ? format_text("{:.3g} GB/s", rate / 1e9) : format_text("{:.3g} MB/s", rate / 1e6);
}

std::string peak_allocated_text(const GpuProfile& gpu, const Style& style) {
  if (!gpu.peak_allocated_bytes) return "unknown";
  return std::string(gpu.peak_allocated_is_lower_bound ? style.at_least() : "") + bytes_text(*gpu.peak_allocated_bytes);
}

bool is_notable_warm_up(double warm_up_seconds, double span_seconds) {
  return warm_up_seconds > 0 && warm_up_seconds >= 0.05 * span_seconds;
}

std::array<SpanPart, 3> span_parts(const GpuProfile& gpu) {
  const double steady = gpu.span_seconds - gpu.warm_up_seconds;
  const auto part = [&](std::string_view label, double seconds, std::optional<double> steady_seconds) {
    SpanPart made{label, seconds, share_text(seconds, gpu.span_seconds), ""};
    if (is_notable_warm_up(gpu.warm_up_seconds, gpu.span_seconds))
      made.steady_share = steady_seconds ? share_text(*steady_seconds, steady) : "-";
    return made;
  };
  std::optional<double> steady_copies;
  // Times are whole nanoseconds, and what the subtraction leaves of one is no copy.
  if (gpu.steady_kernel_seconds)
    steady_copies = std::round((steady - gpu.steady_idle_seconds - *gpu.steady_kernel_seconds) * 1e9) / 1e9;
  return {part(tr("Kernels"), gpu.kernel_seconds, gpu.steady_kernel_seconds),
          part(tr("Copies"), gpu.copy_seconds, steady_copies),
          part(tr("Idle"), gpu.idle_seconds, gpu.steady_idle_seconds)};
}

std::vector<std::string> fit_kernel_names(const std::vector<std::string>& names, std::size_t width,
                                          const Style& style) {
  std::vector<std::string> fitted;
  std::map<std::string, std::vector<std::size_t>> alike;
  for (const std::string& name : names) {
    fitted.push_back(fit_kernel_name(name, width, style));
    alike[fitted.back()].push_back(fitted.size() - 1);
  }
  for (const auto& [text, group] : alike) {
    const std::string& first = names[group.front()];
    std::size_t shared = std::string::npos;
    for (const std::size_t other : group) {
      const std::string& name = names[other];
      const auto differing = std::mismatch(first.begin(), first.end(), name.begin(), name.end()).first;
      if (name != first) shared = std::min(shared, static_cast<std::size_t>(differing - first.begin()));
    }
    if (shared == std::string::npos || shared == 0) continue;
    const std::size_t word = first.find_last_of("_<, ", shared - 1) + 1;
    if (word < width / 2) continue;
    for (const std::size_t index : group) {
      const std::string tail = style.fit(std::string_view(names[index]).substr(word), width / 2);
      fitted[index] = style.fit(first.substr(0, word), width - display_width(tail)) + tail;
    }
  }
  return fitted;
}

std::vector<const KernelProfile*> kernels_on(const Profile& profile, int gpu) {
  std::vector<const KernelProfile*> kernels;
  for (const KernelProfile& kernel : profile.kernels) {
    if (kernel.gpu == gpu) kernels.push_back(&kernel);
  }
  return kernels;
}

bool is_worth_showing_untraced(const Profile& profile, const GpuSummary& gpu) {
  if (gpu.state != State::ok && gpu.state != State::asleep) return true;
  if (gpu.own_peak_memory_bytes) return *gpu.own_peak_memory_bytes > 0;
  return profile.gpus.empty() && !profile.complete && gpu.peak_busy_percent.value_or(0) >= 1;
}

std::vector<SpanSlice> span_slices(const GpuProfile& gpu) {
  std::vector<SpanSlice> slices;
  if (!(gpu.span_seconds > 0)) return slices;
  // The first and the last slice reach past the span.
  const auto edge = [&](std::size_t index) {
    const double seconds =
        gpu.timeline_start_seconds - gpu.start_seconds + gpu.slice_seconds * static_cast<double>(index);
    return within_0_and_1(seconds / gpu.span_seconds);
  };
  for (std::size_t index = 0; index < gpu.timeline.size(); ++index) {
    const double seconds = (edge(index + 1) - edge(index)) * gpu.span_seconds;
    if (!(seconds > 0)) continue;
    const double kernels = within_0_and_1(gpu.timeline[index].kernel_seconds / seconds);
    const double copies = std::min(within_0_and_1(gpu.timeline[index].copy_seconds / seconds), 1 - kernels);
    slices.push_back({edge(index), edge(index + 1), kernels, copies});
  }
  return slices;
}

std::string fitted_to_screen(std::optional<std::size_t> top, std::size_t rows,
                             const std::function<std::string(std::size_t)>& draw) {
  constexpr std::size_t fewest = 3, enough = 5, most = 20;
  if (top) return draw(*top);
  // One line is the prompt's, and one parts the text from the command's own output.
  const auto fits = [&](const std::string& text) {
    return static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n')) + 2 <= std::max<std::size_t>(rows, 24);
  };
  const bool has_room = fits(draw(enough));
  const auto text_with = [&](std::size_t shown) { return has_room ? draw(shown) : without_empty_lines(draw(shown)); };
  std::string text = text_with(fewest);
  for (std::size_t shown = fewest + 1; shown <= most; ++shown) {
    std::string longer = text_with(shown);
    if (!fits(longer)) break;
    text = std::move(longer);
  }
  return text;
}

}  // namespace gpuscope::app
