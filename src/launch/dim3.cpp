#include <array>
#include <gpuscope/launch.hpp>
#include <stdexcept>

#include "launch/arithmetic.hpp"
#include "support/format.hpp"
#include "support/quantities.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope {

std::uint64_t Dim3::count() const noexcept { return saturating_product(saturating_product(x, y), z); }

std::string to_string(const Dim3& dimensions) {
  const auto& [x, y, z] = dimensions;
  if (z != 1) return format_text("{}x{}x{}", x, y, z);
  return y != 1 ? format_text("{}x{}", x, y) : format_text("{}", x);
}

Dim3 parse_dim3(std::string_view text) {
  const std::string lower = ascii_lower(text);
  const std::vector<std::string_view> pieces = split(lower, 'x');
  const std::string advice = "expected one to three whole numbers such as 256 or 16x16, not " + in_quotes(text);
  std::array<std::uint64_t, 3> extents{1, 1, 1};
  if (pieces.size() > extents.size()) throw std::invalid_argument(advice);
  for (std::size_t axis = 0; axis < pieces.size(); ++axis) {
    try {
      extents[axis] = parse_count(trim(pieces[axis]));
    } catch (const std::invalid_argument&) {
      throw std::invalid_argument(advice);
    }
  }
  return {extents[0], extents[1], extents[2]};
}

std::uint64_t grid_for(std::uint64_t work, std::uint64_t block_threads, std::uint64_t per_thread) {
  if (block_threads == 0 || per_thread == 0) {
    throw std::invalid_argument("no grid covers the work when a block has no threads or a thread does no work");
  }
  return divide_rounding_up(divide_rounding_up(work, per_thread), block_threads);
}

Dim3 covering_grid(const Dim3& work, const Dim3& block, std::uint64_t per_thread) {
  if (work.y == 1 && work.z == 1) return {grid_for(work.x, block.count(), per_thread)};
  return {grid_for(work.x, block.x, per_thread), grid_for(work.y, block.y), grid_for(work.z, block.z)};
}

}  // namespace gpuscope
