#include "tune/in_place/kernel_result.hpp"

#include <algorithm>
#include <cmath>

#include "support/format.hpp"
#include "support/phrase.hpp"
#include "tune/launch_source.hpp"
#include "tune/report.hpp"

namespace gpuscope::tuning {
namespace {

/// Less than this is not worth an edit, and may not survive other input.
constexpr double least_speedup = 1.02;

struct Verdict {
  std::string_view name;
  std::string message;
};

bool was_compared(const KernelResult& result) { return result.candidates.job.search.check != OutputCheck::none; }

/// Makes the launch as written the best where no other is known to be better.
Verdict decide(KernelResult& result) {
  SearchResult& found = result.found;
  const std::size_t written = *result.candidates.job.reference;
  if (result.refusal) return {"refused", result.refusal->what()};
  const Timing& as_written = found.timings[written];
  if (!found.best || as_written.status != TuneStatus::ok) {
    found.best.reset();
    const bool failed = !as_written.message.empty();
    result.refusal.emplace(!failed                                  ? "stopped"
                           : as_written.status == TuneStatus::wrong ? "not_repeatable"
                                                                    : "fails_as_written",
                           failed
                               ? phrase("the launch as written failed when it was repeated: {:<}", as_written.message)
                               : phrase("the search was stopped first"));
    return {"refused", result.refusal->what()};
  }
  const auto any_other = [&](auto matches) {
    return std::any_of(found.timings.begin(), found.timings.end(),
                       [&](const Timing& timing) { return &timing != &as_written && matches(timing.status); });
  };
  const bool others_run = any_other([](TuneStatus status) { return status == TuneStatus::ok; });
  const bool changes_nothing = was_compared(result) && result.learnt["buffers"].items().empty();
  const bool gains = found.best != written && !as_written.tied_with_best &&
                     *as_written.milliseconds >= least_speedup * *found.timings[*found.best].milliseconds;
  if (gains && !changes_nothing) return {"faster", ""};
  if (found.best != written) found.timings[*found.best].tied_with_best = !gains;
  found.best = written;
  found.timings[written].tied_with_best = false;
  if (changes_nothing) {
    found.warnings.emplace_back(
        phrase("the launch changed nothing in memory, so a block that skips its work would pass, and none is advised. "
               "--launch chooses another launch, and --check none takes the fastest on trust"));
    return {"changed_nothing", phrase("no other block can be checked")};
  }
  const bool cut_short =
      found.end != TuneEnd::finished || any_other([](TuneStatus status) { return status == TuneStatus::not_run; });
  if (cut_short && !others_run) return {"unfinished", phrase("the search ended before another block was measured")};
  if (others_run) return {"already_best", phrase("already the best")};
  const bool any_wrong =
      any_other([](TuneStatus status) { return status != TuneStatus::skipped && status != TuneStatus::failed; });
  return {"only_as_written",
          any_wrong ? phrase("right only at this block size") : phrase("no other block can be launched")};
}

void add_warnings(KernelResult& result, bool advises_a_change) {
  const SurveyedKernel& kernel = result.surveyed;
  std::vector<std::string>& warnings = result.found.warnings;
  if (result.learnt["overruns"].as_bool() == true)
    warnings.emplace_back(phrase("as written, it writes past the end of a buffer"));
  if (!advises_a_change) return;
  if (!was_compared(result)) warnings.emplace_back(phrase("no result was compared, so a wrong answer could win"));
  if (kernel.shapes_with_block > 1) {
    warnings.push_back(phrase("it is also launched with {:s}, where the gain may differ and the result was not checked",
                              counted_phrase(kernel.shapes_with_block - 1, "other grid")));
  }
  constexpr double noticeable_milliseconds = 0.01;
  const double traced = kernel.typical.seconds * 1000;
  const double repeated = *result.found.timings[*result.candidates.job.reference].milliseconds;
  if (traced > 0 && std::abs(repeated - traced) > std::max(traced / 4, noticeable_milliseconds)) {
    warnings.push_back(
        phrase("as written it took {:.3g} ms in the program, but {:.3g} ms on its own, so the gain may "
               "differ there. Caches or other streams do that",
               traced, repeated));
  }
}

}  // namespace

Json kernel_json(KernelResult result, double kernel_seconds, double gpu_seconds) {
  const SurveyedKernel& kernel = result.surveyed;
  const Candidates& candidates = result.candidates;
  const std::size_t written = *candidates.job.reference;
  SearchResult& found = result.found;
  found.timings.resize(candidates.job.space.size());
  const Verdict verdict = decide(result);
  const bool faster = verdict.name == "faster";
  add_warnings(result, faster);

  const std::string name = short_kernel_name(kernel.name.name);
  TuneReport report{.job = candidates.job,
                    .found = found,
                    .subject = kernel.name.name,
                    .gpu = result.gpu,
                    .outputs_compared = was_compared(result),
                    .seconds = result.seconds};
  std::optional<double> speedup, gained_seconds;
  if (found.best) {
    speedup = faster ? *found.timings[written].milliseconds / *found.timings[*found.best].milliseconds : 1;
    gained_seconds = kernel.seconds_with_block * (1 - 1 / *speedup);
  }
  if (faster) {
    const auto source = [](const relaunch::Shape& shape) {
      return launch_source(shape.grid, shape.block, shape.shared_bytes);
    };
    const relaunch::Shape best = candidates.shape(*found.best);
    add_shared_opt_in(report.lines_to_paste, name, best.shared_bytes);
    report.lines_to_paste.push_back(
        format_text("{}{}  // {}", name, source(best), phrase("in place of {}", source(candidates.written))));
  }
  Json as_written = configuration_json(report, written);
  set_extents(as_written, "grid", candidates.written.grid);

  Json json = Json::object(
      {{"name", kernel.name.name},
       {"short_name", name},
       {"symbol", kernel.name.symbol},
       {"verdict", verdict.name},
       {"refusal", result.refusal ? Json(result.refusal->code()) : Json()},
       {"message", verdict.message},
       {"launches", kernel.launches},
       {"total_seconds", kernel.seconds},
       {"share_percent", 100 * kernel.seconds / kernel_seconds},
       {"launch", result.gpu ? Json(result.checked_launches.back()) : Json()},
       {"checked_launches", result.checked_launches},
       {"as_written", std::move(as_written)},
       {"speedup_over_as_written", speedup},
       {"gained_seconds", gained_seconds},
       {"program_speedup", gained_seconds ? Json(gpu_seconds / (gpu_seconds - *gained_seconds)) : Json()},
       {"buffers", was_compared(result) && !result.learnt.is_null() ? result.learnt["buffers"] : Json::array()},
       {"saved_bytes", result.learnt["saved_bytes"]},
       {"saved_on_host_bytes", result.learnt["saved_on_host_bytes"]}});
  const Json search = report_json(report);
  for (const std::string& key : search.keys()) json.set(key, search[key]);
  return json;
}

}  // namespace gpuscope::tuning
