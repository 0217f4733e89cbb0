#include "fuzz/targets.hpp"
#include "sources/drm/cards.hpp"
#include "sources/drm/intel_memory.hpp"
#include "sources/drm/sysfs.hpp"
#include "support/strings.hpp"

void fuzz_sysfs(std::string_view input) {
  using namespace gpuscope::sources::drm;
  const double percent = parse_scaled(input, per_mille).value_or(0);
  fuzz_require(percent >= 0 && percent <= 100, "a value is within its scale");

  const ClockLevels levels = parse_clock_levels(input);
  fuzz_require(levels.current.value_or(0) <= levels.highest.value_or(0), "no level is above the highest");

  for (const std::string_view line : {gpuscope::value_of(input, "DRIVER", '='), name_in_pci_ids(input, "8086:0001"),
                                      name_in_amdgpu_ids(input, "1002:0001", "0xc0")}) {
    fuzz_require(line.find('\n') == std::string_view::npos, "a value is one line");
  }
  for (const VideoMemory& memory : {decode_i915_regions(input), decode_xe_regions(input)}) {
    fuzz_require(memory.used.value_or(0) <= memory.total.value_or(0), "no more is used than there is");
  }
}
