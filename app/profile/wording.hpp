#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <gpuscope/profile.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/strings.hpp"
#include "view/style.hpp"

// What the text, the page and the comparison share.
namespace gpuscope::app {

/// As seconds_text, with three digits down to nanoseconds: "29.3 ms", "4.1 us".
std::string fine_seconds_text(double seconds);
/// `part` as a percentage of `whole`; "-" where that is 0. Only all of it reads "100%", and only none "0%".
std::string share_text(double part, double whole);
/// "32", or "64×64" for one with more dimensions.
std::string sizes_text(const Dim3& sizes, const Style& style);
std::string occupancy_text(const LaunchShape& shape);
std::string waves_text(const LaunchShape& shape);
/// "host to device, pageable".
std::string copy_kind_text(const CopyProfile& copy);
/// "12.3 GB/s", in the decimal units in which buses are rated. Empty where the copies took no time.
std::string copy_rate_text(const CopyProfile& copy);
/// With the mark of a lower bound where it is one.
std::string peak_allocated_text(const GpuProfile& gpu, const Style& style);
/// Whether a warm-up was long enough to change how the other figures read.
bool is_notable_warm_up(double warm_up_seconds, double span_seconds);

struct SpanPart {
  std::string_view label;
  double seconds = 0;
  std::string share;
  std::string steady_share;  ///< Empty without a notable warm-up.
};

/// Kernels, copies and idle.
std::array<SpanPart, 3> span_parts(const GpuProfile& gpu);
/// Cuts the names of a table's kernels to fit. Those that would then read the same keep the place where they differ.
std::vector<std::string> fit_kernel_names(const std::vector<std::string>& names, std::size_t width, const Style& style);

std::vector<const KernelProfile*> kernels_on(const Profile& profile, int gpu);
/// Whether a GPU on which nothing was traced has sampled figures that may be the program's.
bool is_worth_showing_untraced(const Profile& profile, const GpuSummary& gpu);

/// A slice of the timeline. Its ends are shares of the span, and the other two are shares of its own length.
struct SpanSlice {
  double from = 0;
  double to = 0;
  double kernels = 0;
  double copies = 0;
};

std::vector<SpanSlice> span_slices(const GpuProfile& gpu);

/// What `draw` makes with `top` rows. Without `top`, with as many as leave a line of `rows` for the prompt, but at
/// least three. Where five are too many, it goes without its empty lines.
std::string fitted_to_screen(std::optional<std::size_t> top, std::size_t rows,
                             const std::function<std::string(std::size_t)>& draw);

}  // namespace gpuscope::app
