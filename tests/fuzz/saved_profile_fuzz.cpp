#include "fuzz/targets.hpp"
#include "profile/saved/reader.hpp"
#include "profile/views.hpp"
#include "snapshot/reader.hpp"

void fuzz_saved_profile(std::string_view input) {
  using namespace gpuscope;
  LineReader lines = LineReader::over(input, "input");
  const profiling::ProfiledRun run = profiling::read_profile(lines);
  fuzz_require(app::profile_text(run, {}).find('\x1b') == std::string::npos, "no escape reaches the terminal");
  fuzz_require(app::profile_html(run).find("<script") == std::string::npos, "no markup reaches the page");

  const std::string saved = profiling::pretty_json(run);
  fuzz_require(saved == profiling::to_json(run).pretty(), "it is the same when written a kernel at a time");
  LineReader again = LineReader::over(saved, "our own file");
  fuzz_require(recording::starts_like_profile(again), "a saved profile is told from a recording");

  const profiling::Comparison comparison = profiling::compare(run, run);
  for (const profiling::KernelChange& kernel : comparison.kernels)
    fuzz_require(kernel.status() == "both" && kernel.added_seconds() == 0, "a profile does not differ from itself");
  fuzz_require(app::comparison_text(comparison, {}).find('\x1b') == std::string::npos,
               "no escape reaches the terminal from a comparison");
}
