#include <array>

#include "bench/bench_view.hpp"
#include "cards/views.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "hosts/hosts_json.hpp"
#include "hosts/views.hpp"
#include "plan/plan_view.hpp"
#include "platform/line_reader.hpp"
#include "profile/saved/reader.hpp"
#include "profile/views.hpp"
#include "report/report.hpp"
#include "run/measured_run.hpp"
#include "snapshot/snapshot_json.hpp"
#include "status/page.hpp"
#include "summary/summary_json.hpp"
#include "support/unicode.hpp"
#include "tune/report_text.hpp"
#include "view/layout.hpp"

// The Python package prints its results through this command, so that each table is drawn in one place.
namespace gpuscope::app {
namespace {

/// What the commands print on standard error, beside their table.
std::string problem_lines(const Json& document, const Style& style) {
  std::string text;
  for (const Json& problem : document["problems"].items())
    text += wrap(text_of(problem["message"]), style.columns) + '\n';
  return text;
}

std::string draw_summary(const Json& document, const Style& style) {
  const Summary summary = recording::summary_from_json(document);
  return document.contains("process_count") ? report::figures_text(summary, style) : measurement_text(summary, style);
}

std::string draw_status(const Json& document, const Style& style) {
  const Snapshot snapshot = recording::parse_snapshot(document.compact());
  return (snapshot.gpus.empty() ? "No GPU was found.\n" : status_page(snapshot, style)) +
         problem_lines(document, style);
}

std::string draw_hosts(const Json& document, const Style& style) {
  return hosts_page(hosts::hosts_from_json(document), style);
}

std::string draw_info(const Json& document, const Style& style) {
  return info_text(document, style, false) + problem_lines(document, style);
}

std::string draw_tune(const Json& document, const Style& style) {
  if (document.contains("kernels")) return in_place_text(document, style) + problem_lines(document, style);
  const tuning::TuneReport report = tuning::report_from_json(document);
  return report.found.end == TuneEnd::no_gpu ? problem_lines(document, style) : tune_text(report, style);
}

std::string draw_profile(const Json& document, const Style& style) {
  return profile_text(profiling::profile_from_json(document), style);
}

std::string draw_plan_document(const Json& document, const Style& style) {
  return draw_plan(plan_from_json(document), style);
}

std::string draw_bench(const Json& document, const Style& style) {
  return bench_text(document, style) + problem_lines(document, style);
}

struct DocumentKind {
  std::string_view name;
  std::string (*draw)(const Json& document, const Style& style);
};

constexpr std::array document_kinds{
    DocumentKind{"summary", draw_summary}, DocumentKind{"status", draw_status},
    DocumentKind{"info", draw_info},       DocumentKind{"tune", draw_tune},
    DocumentKind{"profile", draw_profile}, DocumentKind{"plan", draw_plan_document},
    DocumentKind{"bench", draw_bench},     DocumentKind{"hosts", draw_hosts},
};

Json read_document() {
  LineReader lines = LineReader::open("-");
  Json document = Json::parse(lines.rest(profiling::largest_saved_profile));
  if (document["schema"].as_number() != recording::schema_version)
    throw std::invalid_argument("standard input is not a document of this gpuscope's schema");
  return document;
}

int run_draw(const Arguments& arguments) {
  for (const DocumentKind& kind : document_kinds) {
    if (kind.name != arguments.operands.front()) continue;
    Output output(arguments);
    try {
      output.write(kind.draw(read_document(), output.style()));
    } catch (const std::bad_optional_access&) {
      throw std::invalid_argument(format_text("it is not a document of 'gpuscope {} --json'", kind.name));
    }
    return exit_done;
  }
  throw std::invalid_argument("there is no kind of document called " + in_quotes(arguments.operands.front()));
}

}  // namespace

Command draw_command() {
  return {.name = "draw",
          .topic = Topic::hidden,
          .summary = "Print a JSON document from standard input as its command's table",
          .operand = {.name = "KIND", .help = "Which command's document it is", .required = true},
          .unused_options = {"--json", "--id", "--replay", "--demo", "--timeout"},
          .translated = false,
          .run = run_draw};
}

}  // namespace gpuscope::app
