#include "profile/showing.hpp"

#include <algorithm>

#include "cli/output.hpp"
#include "profile/saved/reader.hpp"
#include "profile/views.hpp"
#include "support/format.hpp"
#include "view/language.hpp"

namespace gpuscope::app {
namespace {

profiling::ProfiledRun read_chosen_gpus(const Arguments& arguments, LineReader& file) {
  profiling::ProfiledRun run = profiling::read_profile(file);
  profiling::keep_gpus(run.profile, arguments.list("--id"));
  return run;
}

}  // namespace

Option top_option() { return {"--top", "N", "Show this many kernels (default: as many as fit one screen)"}; }

SavedWork replaced_by_profile(const Arguments& arguments) {
  return arguments.has("--json") && !arguments.has("--against") ? SavedWork::profile : SavedWork::none;
}

std::string profile_in_chosen_form(const Arguments& arguments, const profiling::ProfiledRun& run, const Style& style) {
  const std::optional<std::size_t> top = arguments.count_from_one("--top");
  if (arguments.has("--json")) return profiling::pretty_json(run);
  if (!wants_page(arguments)) return profile_text(run, style, top);
  set_language(Language::english);  // A page shares some words with the text, and has no others translated.
  return profile_html(run, top);
}

std::string saved_profile_report(const Arguments& arguments, LineReader& file, const Style& style) {
  arguments.refuse({"--csv", "--rows", "--from", "--to"}, "is for recordings: a profile holds no samples");
  const std::optional<std::string> against = arguments.text("--against");
  if (!against) return profile_in_chosen_form(arguments, read_chosen_gpus(arguments, file), style);

  const std::optional<std::size_t> top = arguments.count_from_one("--top");
  if (wants_page(arguments) && !arguments.has("--json"))
    throw std::invalid_argument("--against gives text or --json, and no page");
  LineReader earlier_file = LineReader::open_unpacking(*against);
  if (against == "-" && earlier_file.name() == file.name())
    throw std::invalid_argument("only one of the two profiles can come from standard input");
  const profiling::ProfiledRun later = read_chosen_gpus(arguments, file);
  const profiling::Comparison comparison = profiling::compare(read_chosen_gpus(arguments, earlier_file), later);
  return arguments.has("--json") ? profiling::pretty_json(comparison) : comparison_text(comparison, style, top);
}

}  // namespace gpuscope::app
