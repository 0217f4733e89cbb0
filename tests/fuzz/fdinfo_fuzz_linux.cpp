#include "fuzz/targets.hpp"
#include "sources/drm/engine_meter.hpp"
#include "sources/drm/fdinfo.hpp"
#include "sources/drm/sysfs.hpp"
#include "support/strings.hpp"

/// Form feeds separate one client's successive samples.
void fuzz_fdinfo(std::string_view input) {
  using namespace gpuscope::sources::drm;
  EngineMeter meter;
  std::chrono::steady_clock::time_point now;
  for (const std::string_view sample : gpuscope::split(input, '\f')) {
    std::optional<Client> client = parse_fdinfo(sample);
    if (!client) client = parse_v3d_stats(sample);
    if (!client) continue;
    fuzz_require(client->device_bytes.value_or(0) <= most_memory_bytes, "memory is bounded");
    const std::optional<Loads> loads = meter.measure({*client}, now += std::chrono::seconds(1));
    const double busy = loads ? loads->device.busiest().value_or(0) : 0;
    fuzz_require(busy >= 0 && busy <= 100, "a load is a percentage");
  }
}
