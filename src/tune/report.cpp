#include "tune/report.hpp"

#include <algorithm>

#include "launch/dim3_json.hpp"
#include "snapshot/snapshot_json.hpp"
#include "support/format.hpp"
#include "support/sizes.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::tuning {
namespace {

Json parameter_value_json(const std::string& value) {
  if (const auto whole = to_integer<std::int64_t>(value)) return *whole;
  if (const auto number = to_number(value)) return *number;
  return plain_text(value);
}

void set_rate(Json& json, const RateScale& scale, const Timing& timing) {
  const std::optional<double>& time = timing.milliseconds;
  const std::optional<double>& uncertainty = timing.uncertainty_milliseconds;
  json.set("rate", time ? Json(scale.rate_at(*time)) : Json());
  json.set("uncertainty_rate", time && uncertainty ? Json(scale.rate_at(*time) * *uncertainty / *time) : Json());
}

Json space_json(const Space& space) {
  Json parameters = Json::object();
  for (const Parameter& parameter : space.parameters()) parameters.set(parameter.name, parameter.values);
  return Json::object({{"blocks", json_list(space.blocks(), [](const Dim3& block) { return to_string(block); })},
                       {"params", std::move(parameters)}});
}

Json baseline_json(const TuneReport& report, std::size_t baseline) {
  const auto& baselines = report.found.baselines;
  return configuration_json(report, baseline < baselines.size() ? baselines[baseline] : std::nullopt);
}

std::vector<std::string> texts_of(const Json& list) {
  std::vector<std::string> texts(list.items().size());
  std::transform(list.items().begin(), list.items().end(), texts.begin(), text_of);
  return texts;
}

Space space_from_json(const Json& space) {
  std::vector<Dim3> blocks;
  for (const Json& block : space["blocks"].items()) blocks.push_back(parse_dim3(text_of(block)));
  std::vector<Parameter> parameters;
  for (const std::string& name : space["params"].keys()) parameters.push_back({name, texts_of(space["params"][name])});
  return {std::move(blocks), std::move(parameters)};
}

/// Notes a configuration's timing in `found`, and gives its index. Nothing for a null.
std::optional<std::size_t> read_configuration(const Json& json, SearchResult& found) {
  if (json.is_null()) return std::nullopt;
  const std::optional<std::uint64_t> index = json["index"].as_unsigned();
  Timing& timing = found.timings[as_size((index < found.timings.size() ? index : std::nullopt).value())];
  timing = {status_named(text_of(json["status"])).value(), text_of(json["message"])};
  const std::optional<double> rate = json["rate"].as_number();
  if (timing.status == TuneStatus::ok) {
    const double milliseconds = rate > 0 ? 1 / *rate : json["milliseconds"].as_number().value();
    timing.milliseconds = milliseconds;
  }
  timing.uncertainty_milliseconds = json["uncertainty_milliseconds"].as_number();
  if (const auto uncertainty = json["uncertainty_rate"].as_number(); uncertainty && rate > 0) {
    timing.uncertainty_milliseconds = *uncertainty / *rate / *rate;
  }
  timing.runs = as_size(json["runs"].as_unsigned().value_or(0));
  timing.tied_with_best = json["tied_with_best"].as_bool() == true && timing.status == TuneStatus::ok;
  return index;
}

SearchResult search_from_json(const Json& document, const Space& space) {
  SearchResult found{.timings = std::vector<Timing>(space.size()),
                     .end = end_named(text_of(document["end"])).value(),
                     .warnings = texts_of(document["warnings"])};
  for (const Json& result : document["results"].items()) read_configuration(result, found);
  found.reference = read_configuration(document["reference"], found);
  found.best = read_configuration(document["best"], found);
  for (const char* baseline : {"block_256", "largest_block"}) {
    found.baselines.push_back(read_configuration(document["baselines"][baseline], found));
  }
  for (const auto& timed : {found.best, found.baselines.front(), found.baselines.back()}) {
    if (timed) static_cast<void>(found.timings[*timed].milliseconds.value());
  }
  return found;
}

}  // namespace

// Twelve digits drop the rounding that dividing twice leaves.
double RateScale::rate_at(double milliseconds) const {
  return to_number(format_text("{:.12g}", amount / milliseconds)).value_or(amount / milliseconds);
}

void set_extents(Json& json, const std::string& key, const std::optional<Dim3>& size) {
  json.set(key, size ? Json(size->count()) : Json());
  json.set(key + "_shape", dim3_json(size));
}

Json configuration_json(const TuneReport& report, const std::optional<std::size_t>& configuration) {
  if (!configuration) return {};
  const Space& space = report.job.space;
  const Timing& timing = report.found.timings[*configuration];
  Json parameters = Json::object();
  for (std::size_t i = 0; i < space.parameters().size(); ++i) {
    parameters.set(space.parameters()[i].name, parameter_value_json(space.value(*configuration, i)));
  }
  Json json = Json::object({{"index", *configuration}});
  set_extents(json, "block", space.block(*configuration));
  json.set("params", std::move(parameters));
  set_extents(json, "grid", timing.status == TuneStatus::ok ? report.job.grid(*configuration) : std::nullopt);
  if (!report.job.shared_bytes.empty()) json.set("dynamic_shared_bytes", report.job.shared_bytes[*configuration]);
  json.set("status", to_string(timing.status));
  json.set("milliseconds", report.rate ? std::nullopt : timing.milliseconds);
  json.set("uncertainty_milliseconds", report.rate ? std::nullopt : timing.uncertainty_milliseconds);
  if (report.rate) set_rate(json, *report.rate, timing);
  json.set("runs", timing.runs);
  json.set("tied_with_best", timing.tied_with_best);
  if (!timing.message.empty()) json.set("message", timing.message);
  return json;
}

Json gpu_json(const std::optional<TunedGpu>& gpu) {
  return gpu ? Json::object({{"name", gpu->name}, {"uuid", gpu->uuid}}) : Json();
}

Json report_json(const TuneReport& report) {
  const SearchResult& found = report.found;
  const SearchOptions& search = report.job.search;
  Json problems = Json::array();
  if (!report.problem.empty()) {
    problems.push(recording::to_json(Problem{"cuda", "no_gpu", report.problem}));
  }
  Json json =
      Json::object({{"schema", recording::schema_version},
                    {"subject", report.subject},
                    {"gpu", gpu_json(report.gpu)},
                    {"best", configuration_json(report, found.best)},
                    {"speedup_over_block_256", found.speedup_over(Space::block_256)},
                    {"speedup_over_largest_block", found.speedup_over(Space::largest_block)},
                    {"baselines", Json::object({{"block_256", baseline_json(report, Space::block_256)},
                                                {"largest_block", baseline_json(report, Space::largest_block)}})},
                    {"paste", report.lines_to_paste},
                    {"check", check_name(report.outputs_compared ? search.check : OutputCheck::none)},
                    {"tolerance", search.tolerance},
                    {"reference", configuration_json(report, report.outputs_compared ? found.reference : std::nullopt)},
                    {"space", space_json(report.job.space)},
                    {"configurations", report.job.space.size()},
                    {"binaries_compiled", report.binaries_compiled},
                    {"end", to_string(found.end)},
                    {"wall_seconds", report.seconds},
                    {"warnings", found.warnings},
                    {"problems", std::move(problems)}});
  if (report.rate) json.set("rate_unit", text_or_null(report.rate->unit));
  if (!report.tolerances.empty()) {
    Json tolerances = Json::object();
    for (const auto& [type, tolerance] : report.tolerances) tolerances.set(type, tolerance);
    json.set("tolerance_by_type", std::move(tolerances));
  }
  if (const auto& analytic = report.analytic) {
    json.set("analytic", Json::object({{"transmitted_share", analytic->transmitted_share},
                                       {"expected_share", analytic->expected_share},
                                       {"standard_errors", analytic->standard_errors},
                                       {"agrees", analytic->agrees}}));
  }
  json.set("results", json_list(found.ranking(), [&](std::size_t index) { return configuration_json(report, index); }));
  return json;
}

TuneReport report_from_json(const Json& document) {
  TuneReport report{.job = {space_from_json(document["space"])},
                    .subject = text_of(document["subject"]),
                    .seconds = document["wall_seconds"].as_number().value(),
                    .lines_to_paste = texts_of(document["paste"])};
  report.found = search_from_json(document, report.job.space);
  report.job.search.check = check_named(text_of(document["check"])).value();
  report.job.search.tolerance = document["tolerance"].as_number().value();
  if (document.contains("rate_unit")) report.rate = {text_of(document["rate_unit"])};
  for (const std::string& type : document["tolerance_by_type"].keys()) {
    report.tolerances[plain_text(type)] = document["tolerance_by_type"][type].as_number().value();
  }
  report.outputs_compared = report.job.search.check != OutputCheck::none;
  if (const Json& gpu = document["gpu"]; !gpu.is_null()) report.gpu = {text_of(gpu["name"]), text_of(gpu["uuid"])};
  if (const Json& analytic = document["analytic"]; !analytic.is_null()) {
    report.analytic = {analytic["transmitted_share"].as_number().value(),
                       analytic["expected_share"].as_number().value(), analytic["standard_errors"].as_number().value(),
                       analytic["agrees"].as_bool().value()};
  }
  return report;
}

}  // namespace gpuscope::tuning
