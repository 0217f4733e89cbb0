#include <algorithm>
#include <array>
#include <gpuscope/metrics.hpp>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "snapshot/snapshot_json.hpp"
#include "support/format.hpp"
#include "support/json.hpp"
#include "view/layout.hpp"

namespace gpuscope::app {
namespace {

std::string_view metric_kind_name(const MetricInfo& info) {
  constexpr std::array<std::string_view, 5> names{"gauge", "rate", "counter", "setting", "list"};
  return names.at(static_cast<std::size_t>(info.kind));
}

std::string_view metric_cost_name(const MetricInfo& info) {
  constexpr std::array<std::string_view, 3> names{"cheap", "moderate", "costly"};
  return names.at(static_cast<std::size_t>(info.cost));
}

std::string metrics_as_json() {
  Json rows = Json::array();
  for (const MetricInfo& info : all_metrics()) {
    rows.push(Json::object({{"key", info.key},
                            {"group", info.group},
                            {"kind", metric_kind_name(info)},
                            {"cost", metric_cost_name(info)},
                            {"default", MetricSet::defaults().contains(info.metric)},
                            {"label", info.label},
                            {"meaning", info.meaning}}));
  }
  return Json::object({{"schema", recording::schema_version}, {"metrics", rows}}).pretty();
}

std::string metrics_as_markdown() {
  std::string text = "| Key | Group | Kind | Cost | Meaning |\n|---|---|---|---|---|\n";
  for (const MetricInfo& info : all_metrics()) {
    text += format_text("| `{}` | {} | {} | {} | {} |\n", info.key, info.group, metric_kind_name(info),
                        metric_cost_name(info), info.meaning);
  }
  return text;
}

std::string metrics_as_text(const Style& style) {
  std::string text;
  for (const MetricInfo& info : all_metrics()) {
    const std::string traits =
        format_text("group {}, {}, {}{}", info.group, metric_kind_name(info), metric_cost_name(info),
                    MetricSet::defaults().contains(info.metric) ? ", default" : "");
    text += format_text("{}  {}\n    {}\n", style.paint(Tone::heading, info.key), style.paint(Tone::faint, traits),
                        wrap(info.meaning, std::max<std::size_t>(style.columns, 40) - 4, "    "));
  }
  return text;
}

int run_metrics(const Arguments& arguments) {
  arguments.allow_one_of({"--json", "--markdown"});
  Output output(arguments);
  output.write(arguments.has("--json")       ? metrics_as_json()
               : arguments.has("--markdown") ? metrics_as_markdown()
                                             : metrics_as_text(output.style()));
  return exit_done;
}

}  // namespace

Command metrics_command() {
  return {
      .name = "metrics",
      .topic = Topic::watch,
      .summary = "List the metrics, with their meaning and cost",
      .options = {{"--markdown", "", "Print the table of docs/metrics.md"}},
      .run = run_metrics,
  };
}

}  // namespace gpuscope::app
