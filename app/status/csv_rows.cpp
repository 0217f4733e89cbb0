#include "status/csv_rows.hpp"

#include <cmath>
#include <type_traits>

#include "snapshot/readings.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/timestamps.hpp"
#include "view/csv.hpp"

namespace gpuscope::app {
namespace {

std::string metric_cell(const Gpu& gpu, const MetricInfo& info) {
  if (reason_of(gpu, info.metric) != Reason::none) return "";
  if (info.kind == MetricKind::list) return format_text("{:.0f}", *number_of(gpu, info.metric));
  std::string cell;
  visit_reading(gpu, info.metric, [&]<class T>(const Reading<T>& reading) {
    if constexpr (std::is_same_v<T, std::string>) {
      cell = csv_text(*reading);
    } else if constexpr (std::is_same_v<T, ThrottleReasons>) {
      cell = reading->bits == 0 ? "none" : join(reading->names(), " ");
    } else if constexpr (std::is_same_v<T, double>) {
      cell = format_text("{}", std::round(*reading * 1000) / 1000);
    } else {
      cell = format_text("{}", *reading);
    }
  });
  return cell;
}

}  // namespace

std::string status_csv(const Snapshot& snapshot, const MetricSet& metrics, bool with_header) {
  std::vector<MetricInfo> columns = all_metrics();
  std::erase_if(columns, [&](const MetricInfo& info) {
    return !metrics.contains(info.metric) || info.group == "process_details";
  });
  std::string text;
  if (with_header) {
    text = "time,index,id,name,state";
    for (const MetricInfo& info : columns) text += format_text(",{}", info.key);
    text += ",lower_bounds,replay\n";
  }
  for (const Gpu& gpu : snapshot.gpus) {
    text += format_text("{},{},{},{},{}", format_timestamp(snapshot.time), gpu.index, csv_text(gpu.id),
                        csv_text(gpu.name), to_string(gpu.state));
    std::vector<std::string> lower_bounds;
    for (const MetricInfo& info : columns) {
      text += ',' + metric_cell(gpu, info);
      if (gpu.lower_bounds.contains(info.metric)) lower_bounds.emplace_back(info.key);
    }
    text += format_text(",{},{}\n", join(lower_bounds, " "), snapshot.replay);
  }
  return text;
}

std::string holders_csv(const Snapshot& snapshot, const Holders& holders, bool with_header) {
  std::string text = with_header ? "time,pid,user,name,device_files\n" : "";
  for (const Holder& holder : holders.holders.value_or({})) {
    const Process& process = holder.process;
    text += format_text("{},{},{},{},{}\n", format_timestamp(snapshot.time), process.pid,
                        csv_text(process.user.value_or("")), csv_text(process.name.value_or("")),
                        csv_text(join(holder.device_files, " ")));
  }
  return text;
}

}  // namespace gpuscope::app
