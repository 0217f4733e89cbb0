#include <algorithm>
#include <type_traits>

#include "serve/series.hpp"
#include "snapshot/readings.hpp"

namespace gpuscope::app::serve {
namespace {

struct BaseUnit {
  std::string_view suffix;
  Scale scale;
  std::string_view remark = {};
};

/// Nothing for a unit that Prometheus takes as it is.
std::optional<BaseUnit> base_unit(Unit unit) {
  switch (unit) {
    case Unit::percent: return BaseUnit{"_ratio", percent_to_ratio, " Here 100 % is 1."};
    case Unit::megahertz: return BaseUnit{"_hertz", {1e6, 1}};
    case Unit::bits: return BaseUnit{"_bytes", {1, 8}};
    default: return std::nullopt;
  }
}

std::string series_name(const MetricInfo& info) {
  std::string name = "gpuscope_" + std::string(info.key);
  if (const auto unit = base_unit(info.unit)) name.replace(name.rfind('_'), name.size(), unit->suffix);
  // That suffix is reserved for histograms.
  if (name.ends_with("_count")) name.replace(name.rfind('_'), name.size(), "s");
  return info.kind == MetricKind::counter ? name + "_total" : name;
}

Labels identity_labels(const Gpu& gpu) {
  Labels labels = gpu_labels(gpu)
                      .with("name", gpu.name)
                      .with("vendor", gpu.vendor)
                      .with("pci_bus_id", gpu.pci_bus_id.value_or(""))
                      .with("driver_version", gpu.driver_version.value_or(""));
  for_each_reading(
      [&]<class T>(Metric metric, const Reading<T>& reading) {
        // Queries join on this series, so it must not start anew at a fault.
        if constexpr (std::is_same_v<T, std::string>) {
          if (describe(metric).kind == MetricKind::setting)
            labels = labels.with(describe(metric).key, reading.value_or(""));
        }
      },
      gpu);
  return labels;
}

void add_states(Exposition& page, const Snapshot& snapshot) {
  page.family("gpuscope_gpu_state", SeriesType::gauge, "1 for the state that the GPU is in, 0 for the others.");
  for (const Gpu& gpu : snapshot.gpus) {
    for (int value = 0; value <= UINT8_MAX; ++value) {
      const auto state = static_cast<State>(value);
      if (to_string(state) == to_string(State::unknown)) continue;
      page.add(gpu_labels(gpu).with("state", to_string(state)), gpu.state == state ? 1.0 : 0.0);
    }
  }
}

void add_throttle_reasons(Exposition& page, const Labels& labels, const Reading<ThrottleReasons>& reasons) {
  if (!reasons) return;
  constexpr std::uint64_t named_bits = ThrottleReasons::reliability * 2 - 1;
  for (std::uint64_t bit = 1; bit != 0; bit <<= 1U) {
    if (((named_bits | reasons->bits) & bit) == 0) continue;
    page.add(labels.with("reason", ThrottleReasons{bit}.names().front()), (reasons->bits & bit) != 0 ? 1.0 : 0.0);
  }
}

void add_readings(Exposition& page, const Snapshot& snapshot) {
  std::vector<Labels> labels;
  labels.reserve(snapshot.gpus.size());
  for (const Gpu& gpu : snapshot.gpus) labels.push_back(gpu_labels(gpu));
  for (const MetricInfo& info : all_metrics()) {
    if (info.kind == MetricKind::list) continue;
    const BaseUnit unit = base_unit(info.unit).value_or(BaseUnit{});
    page.family(series_name(info), info.kind == MetricKind::counter ? SeriesType::counter : SeriesType::gauge,
                std::string(info.meaning).append(unit.remark));
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (info.metric == Metric::throttle_reasons) {
        add_throttle_reasons(page, labels[i], snapshot.gpus[i].throttle_reasons);
      } else if (info.metric == Metric::recovery_action) {
        if (const auto& action = snapshot.gpus[i].recovery_action) page.add(labels[i].with("action", *action), 1.0);
      } else {
        page.add(labels[i], unit.scale(exported_number(snapshot.gpus[i], info.metric)));
      }
    }
  }
}

void add_lower_bounds(Exposition& page, const Snapshot& snapshot) {
  page.family("gpuscope_lower_bound", SeriesType::gauge,
              "1 for a reading that misses whatever the exporter has no permission to see.");
  for (const Gpu& gpu : snapshot.gpus) {
    for (const MetricInfo& info : all_metrics()) {
      if (gpu.lower_bounds.contains(info.metric)) page.add(gpu_labels(gpu).with("metric", series_name(info)), 1.0);
    }
  }
}

void add_problems(Exposition& page, const Snapshot& snapshot) {
  page.family("gpuscope_problem", SeriesType::gauge, "1 for each fault that hides GPUs. /api/status has its message.");
  std::vector<std::string> written;
  for (const Problem& problem : snapshot.problems) {
    const Labels labels = Labels().with("source", problem.source).with("code", problem.code);
    if (std::find(written.begin(), written.end(), labels.text()) != written.end()) continue;
    written.push_back(labels.text());
    page.add(labels, 1.0);
  }
}

}  // namespace

Labels gpu_labels(const Gpu& gpu) {
  return Labels().with("gpu", std::to_string(gpu.index)).with("uuid", gpu.uuid.value_or(gpu.id));
}

Reading<double> exported_number(const Gpu& gpu, Metric metric) {
  const Reading<double> number = number_of(gpu, metric);
  return number && *number == 0 && gpu.lower_bounds.contains(metric) ? Reason::no_permission : number;
}

void add_gpu_series(Exposition& page, const Snapshot& snapshot) {
  page.family("gpuscope_replay", SeriesType::gauge, "1 where the readings come from a recording.");
  page.add({}, snapshot.replay ? 1.0 : 0.0);
  page.family("gpuscope_gpus", SeriesType::gauge, "GPUs found, in any state.");
  page.add({}, static_cast<double>(snapshot.gpus.size()));
  add_problems(page, snapshot);
  page.family("gpuscope_gpu_info", SeriesType::gauge, "Always 1. The labels say what the GPU is.");
  for (const Gpu& gpu : snapshot.gpus) page.add(identity_labels(gpu), 1.0);
  add_states(page, snapshot);
  add_readings(page, snapshot);
  add_lower_bounds(page, snapshot);
}

}  // namespace gpuscope::app::serve
