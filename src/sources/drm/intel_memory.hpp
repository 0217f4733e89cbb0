#pragma once

#include <cstdint>
#include <gpuscope/reading.hpp>
#include <string_view>

#include "sources/drm/cards.hpp"

namespace gpuscope::sources::drm {

struct VideoMemory {
  Reading<std::uint64_t> total;
  Reading<std::uint64_t> used;
};

/// Asks through the card's device file, which wakes it. The file is closed again, so we do not show as a process on it.
VideoMemory query_intel_memory(const Card& card);

/// Each takes the bytes of its driver's answer.
VideoMemory decode_i915_regions(std::string_view answer);
VideoMemory decode_xe_regions(std::string_view answer);

}  // namespace gpuscope::sources::drm
