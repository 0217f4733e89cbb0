// Profiling this process.
#include <gpuscope/profile.hpp>
#include <system_error>

#include "c_api/document.hpp"
#include "c_api/options.hpp"
#include "profile/profile_json.hpp"
#include "report/saved_work.hpp"

struct gpuscope_profiler {
  gpuscope::Profiler profiler;
};

using namespace gpuscope;
using namespace gpuscope::c_api;

int gpuscope_profiler_new(uint32_t interval_ms, const gpuscope_options* options, gpuscope_profiler** profiler) {
  return create(profiler, [&] {
    ProfilerOptions chosen = options != nullptr ? options->profiler : ProfilerOptions{};
    chosen.meter = meter_options(options, interval_ms);
    try {
      return Profiler(chosen);
    } catch (const std::system_error& error) {
      if (chosen.trace_file.empty()) throw;
      throw std::invalid_argument(error.what());  // A file that cannot be written is the caller's mistake.
    }
  });
}

int gpuscope_profiler_finish(gpuscope_profiler* profiler, gpuscope_document** profile) {
  return create(profile, [&] { return profiling::to_json(not_null(profiler, "the profiler")->profiler.finish()); });
}

void gpuscope_profiler_free(gpuscope_profiler* profiler) { delete profiler; }

int gpuscope_check_profile_path(const char* path) {
  return guarded([&] { spare_saved_work("the profile", not_null(path, "the path"), SavedWork::profile); });
}
