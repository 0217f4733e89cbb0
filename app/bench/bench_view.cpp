#include "bench/bench_view.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "speed_test/conditions.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "view/language.hpp"
#include "view/layout.hpp"
#include "view/values.hpp"

namespace gpuscope::app {
namespace {

Tone tone_of_status(std::string_view status) {
  if (status == "ok") return Tone::good;
  if (status == "fault") return Tone::bad;
  return status == "warning" ? Tone::warning : Tone::faint;
}

struct Figure {
  std::string value;
  std::string peak;
  std::string unit;
};

/// Decimal units, as on a data sheet.
Figure figure_of(const Json& test) {
  const auto rate = [&](const std::string& key, double scale, std::string unit) {
    const std::optional<double> peak = test["peak_" + key].as_number();
    return Figure{three_digits_text(*test[key].as_number() / scale), peak ? three_digits_text(*peak / scale) : "",
                  std::move(unit)};
  };
  if (test["bytes_per_second"].as_number()) return rate("bytes_per_second", 1e9, "GB/s");
  if (const auto operations = test["operations_per_second"].as_number()) {
    return *operations < 1e12 ? rate("operations_per_second", 1e9, "GFLOP/s")
                              : rate("operations_per_second", 1e12, "TFLOP/s");
  }
  if (test["seconds"].as_number()) return rate("seconds", 1e-6, "us");
  return test["tested_bytes"].as_number() ? rate("tested_bytes", 0x1p30, "GiB") : Figure{};
}

std::string paragraph(std::string_view start, std::string_view text, const Style& style) {
  return labelled_text(start, text, 4, style.columns);
}

std::string status_cell(const Json& test, const Style& style) {
  const std::string status = text_of(test["status"]);
  const bool has_rate = !test.contains("tested_bytes");
  // An "ok" beside a rate would read as a verdict on it.
  if (status == "ok" && has_rate && (test["speed_judged"].as_bool() != true)) return tr_text("results right");
  std::string cause = text_of(test["cause"]);
  std::replace(cause.begin(), cause.end(), '_', ' ');
  return style.paint(tone_of_status(status),
                     cause.empty() ? tr_text(status) : tr_format("{}: {}", tr(status), tr(cause)));
}

/// Where the rows are too wide, their bars go.
std::string test_table(const Json& gpu, const Style& style, std::size_t bar_width) {
  Table table({Align::left, Align::right, Align::right, Align::left, Align::left, Align::right, Align::left}, 1);
  table.add_row(
      {"", style.paint(Tone::faint, tr("measured")), style.paint(Tone::faint, "  " + tr_text("peak")), "", "", "", ""});
  std::string remarks;
  for (const Json& test : gpu["tests"].items()) {
    const std::string name = text_of(test["name"]);
    const std::string message = text_of(test["message"]);
    const std::string status = text_of(test["status"]);
    const bool is_brief = status == "skipped" && message.size() < 50;
    if (!message.empty() && !is_brief)
      remarks +=
          "  " +
          wrap(tr_format("{}: {}", name, tr_phrases(message)), std::max<std::size_t>(style.columns, 40) - 4, "    ") +
          '\n';
    if (status == "skipped") {
      table.add_row({name, style.paint(Tone::faint, ' ' + (is_brief && !message.empty()
                                                               ? tr_format("skipped. {}", tr_phrases(message))
                                                               : tr_text("skipped")))});
      continue;
    }
    const Figure figure = figure_of(test);
    const std::optional<double> percent = test["percent_of_peak"].as_number();
    const Tone tone = test["speed_judged"].as_bool() == true ? tone_of_status(status) : Tone::plain;
    table.add_row({name, figure.value, figure.peak, figure.unit,
                   percent && bar_width > 0 ? style.bar(*percent / 100, bar_width, tone) : "",
                   percent ? format_text("{:.0f}%", *percent) : "", " " + status_cell(test, style)});
  }
  return bar_width > 0 && table.width() + 2 > style.columns ? test_table(gpu, style, 0) : table.render("  ") + remarks;
}

std::string conditions_line(const Json& gpu, const Style& style) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view key, std::string_view pattern, Unit unit) {
    if (const auto value = gpu[key].as_number())
      parts.push_back(format_runtime(pattern, quantity_text(std::round(*value), unit)));
  };
  add("mean_sm_clock_mhz", tr("a mean clock of {}"), Unit::megahertz);
  add("peak_power_watts", tr("up to {}"), Unit::watts);
  add("peak_temperature_celsius", tr("up to {}"), Unit::celsius);
  if (const auto generation = gpu["pcie_generation"].as_unsigned()) {
    parts.push_back(format_text("PCIe {} x{}", *generation, gpu["pcie_width_lanes"].as_unsigned().value()));
  }
  return parts.empty() ? ""
                       : "  " +
                             wrap(tr_format("Under load: {}", join(parts, ", ")),
                                  std::max<std::size_t>(style.columns, 40) - 2, "    ") +
                             '\n';
}

struct ChartRow {
  std::string_view label;
  std::string_view key;
  double scale;
  std::string_view unit;
  /// The top of the chart; 0 for the highest value.
  double full;
};

/// Each column shows its worst point: the lowest rate or clock, the highest temperature.
std::string burn_in_chart(const std::vector<Json>& points, const Style& style) {
  const std::array rows{ChartRow{tr("Rate"), "operations_per_second", 1e12, "TFLOP/s", 0},
                        ChartRow{tr("Clock"), "mean_sm_clock_mhz", 1, "MHz", 0},
                        ChartRow{tr("Temperature"), "peak_temperature_celsius", 1, "C", 100}};
  const std::size_t width = std::min(points.size(), std::clamp<std::size_t>(style.columns, 50, 160) - 40);
  Table table({Align::left, Align::right, Align::right, Align::left, Align::left});
  table.add_row({tr_text("Burn-in"), style.paint(Tone::faint, tr("low")), style.paint(Tone::faint, tr("high")), "",
                 style.paint(Tone::faint, seconds_text(points.back()["seconds"].as_number().value()))});
  for (const ChartRow& row : rows) {
    speed_test::Range all;
    std::vector<speed_test::Range> columns(width);
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (const auto value = points[i][row.key].as_number()) columns[i * width / points.size()].add(*value / row.scale);
    }
    for (const speed_test::Range& column : columns) all.merge(column);
    if (!all) continue;
    std::string strip;
    for (const speed_test::Range& column : columns) {
      strip += !column ? " " : style.level(row.full > 0 ? *column.high() / row.full : *column.low() / *all.high());
    }
    const auto cell = [&](double value) {
      return row.scale > 1 ? three_digits_text(value) : format_text("{:.0f}", value);
    };
    table.add_row({std::string(row.label), cell(*all.low()), cell(*all.high()), std::string(row.unit),
                   style.paint(Tone::accent, strip)});
  }
  return '\n' + table.render("  ");
}

std::string verdict_words(const Json& gpu) {
  const std::string verdict = text_of(gpu["verdict"]);
  if (verdict == "skipped") return tr_text("not tested");
  return verdict == "ok" && !gpu["speed_not_judged"].is_null() ? tr_text("results right") : tr_text(verdict);
}

std::string gpu_section(const Json& gpu, const Style& style) {
  std::string text =
      style.paint(Tone::heading, format_text("GPU {}  {}", gpu["index"].as_number().value(), text_of(gpu["name"]))) +
      "  " + style.paint(tone_of_status(text_of(gpu["verdict"])), verdict_words(gpu)) + '\n';
  if (const std::string uuid = text_of(gpu["uuid"]); uuid.starts_with("MIG-"))
    text += "  " + style.paint(Tone::faint, uuid) + '\n';
  const auto has_news = [](const Json& test) {
    return text_of(test["status"]) != "skipped" || !text_of(test["message"]).empty();
  };
  const std::vector<Json>& tests = gpu["tests"].items();
  if (std::any_of(tests.begin(), tests.end(), has_news))
    text += test_table(gpu, style, style.columns >= 100 ? 20 : 10) + conditions_line(gpu, style);
  if (!gpu["burn_in"].items().empty()) text += burn_in_chart(gpu["burn_in"].items(), style);
  if (!gpu["speed_not_judged"].is_null()) {
    text += paragraph(
        "  >", tr_format("There is no verdict on speed, because {}.", tr_phrases(text_of(gpu["speed_not_judged"]))),
        style);
  }
  for (const Json& finding : gpu["findings"].items()) {
    const std::string status = text_of(finding["status"]);
    const Tone tone = status == "ok" ? Tone::plain : status == "fault" ? Tone::bad : Tone::warning;
    text += marked_text(">", tr_phrases(text_of(finding["message"])), tone, style);
    if (const std::string remedy = text_of(finding["remedy"]); !remedy.empty())
      text += paragraph("", tr_phrases(remedy), style);
  }
  return text;
}

/// With several GPUs, the one at fault may have scrolled away.
std::string overview(const std::vector<Json>& gpus, const Style& style) {
  std::vector<std::string> parts;
  for (const std::string_view words : {tr("fault"), tr("warning"), tr("not tested"), tr("results right"), tr("ok")}) {
    std::vector<std::string> indices;
    for (const Json& gpu : gpus) {
      const std::string index = format_text("{}", gpu["index"].as_number().value());
      if (verdict_words(gpu) == words && (indices.empty() || indices.back() != index)) indices.push_back(index);
    }
    if (!indices.empty()) parts.push_back(tr_format("GPU {}: {}.", join(indices, ", "), words));
  }
  return style.paint(Tone::heading, wrap(join(parts, " "), style.columns)) + '\n';
}

}  // namespace

std::string bench_text(const Json& document, const Style& style) {
  const std::vector<Json>& gpus = document["gpus"].items();
  std::vector<std::string> sections;
  sections.reserve(gpus.size() + 1);
  for (const Json& gpu : gpus) sections.push_back(gpu_section(gpu, style));
  std::string closing = gpus.empty()      ? tr_text("No GPU was tested.") + '\n'
                        : gpus.size() > 1 ? overview(gpus, style)
                                          : "";
  for (const Json& note : document["notes"].items())
    closing += style.paint(Tone::faint, wrap(tr_phrases(text_of(note)), style.columns)) + '\n';
  if (!closing.empty()) sections.push_back(closing);
  return join(sections, "\n");
}

std::string bench_progress_text(const BenchProgress& progress) {
  if (!progress.seconds_left) return progress.test.empty() ? tr_text("starting CUDA") : progress.test;
  std::string text = tr_format("burn-in, {} left", seconds_text(std::ceil(*progress.seconds_left)));
  if (progress.temperature_celsius) text += ", " + quantity_text(*progress.temperature_celsius, Unit::celsius);
  return text + ", " + tr_counted(progress.wrong_results, "wrong result");
}

}  // namespace gpuscope::app
