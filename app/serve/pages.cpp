#include "serve/pages.hpp"

#include <gpuscope/version.hpp>

#include "serve/series.hpp"
#include "snapshot/cadence.hpp"
#include "snapshot/snapshot_json.hpp"

namespace gpuscope::app::serve {

Pages PageWriter::before_first_sample() const { return {exporter_series().text(), {}, {}}; }

Pages PageWriter::next(const Snapshot& snapshot, std::chrono::duration<double> took) {
  // Not the snapshot's time: a replay's lies in the past, and would look like a stalled exporter.
  const double now = recording::epoch_seconds(std::chrono::system_clock::now());
  ++samples_;
  Exposition page = exporter_series();
  page.family("gpuscope_last_sample_timestamp_seconds", SeriesType::gauge, "When these readings were taken.");
  page.add({}, now);
  page.family("gpuscope_sample_duration_seconds", SeriesType::gauge, "How long it took to read them.");
  page.add({}, took.count());
  add_gpu_series(page, snapshot);
  add_xid_times(page, snapshot, now);
  add_usage_series(page, snapshot);
  if (settings_.dcgm_names) add_dcgm_series(page, snapshot);

  const auto patience = 2 * (settings_.interval + settings_.timeout) + std::chrono::seconds(5);
  return {page.text(), recording::to_json(snapshot).compact() + '\n', std::chrono::steady_clock::now() + patience};
}

Exposition PageWriter::exporter_series() const {
  Exposition page;
  page.family("gpuscope_build_info", SeriesType::gauge, "Always 1. The label is the exporter's version.");
  page.add(Labels().with("version", version()), 1.0);
  page.family("gpuscope_sample_interval_seconds", SeriesType::gauge, "Time between samples.");
  page.add({}, std::chrono::duration<double>(settings_.interval).count());
  page.family("gpuscope_samples_total", SeriesType::counter, "Samples taken. It is 0 while the driver starts.");
  page.add({}, static_cast<double>(samples_));
  return page;
}

void PageWriter::add_xid_times(Exposition& page, const Snapshot& snapshot, double now) {
  page.family("gpuscope_last_xid_timestamp_seconds", SeriesType::gauge, "When the latest Xid error was noticed.");
  for (const Gpu& gpu : snapshot.gpus) {
    XidHistory& history = xids_[gpu.id];
    const std::uint64_t count = gpu.xid_errors.value_or(history.count);
    if (count > history.count) history.last_seen = now;
    history.count = count;
    page.add(gpu_labels(gpu), history.last_seen);
  }
}

Reply text_reply(Status status, std::string_view line) {
  return {status, "text/plain; charset=utf-8", std::make_shared<const std::string>(std::string(line) + '\n')};
}

Reply route(std::string_view method, std::string_view target, const std::shared_ptr<const Pages>& pages,
            std::chrono::steady_clock::time_point now) {
  if (method != "GET" && method != "HEAD") return text_reply(Status::method_not_allowed, "gpuscope only reads");
  const std::string_view path = target.substr(0, target.find('?'));
  if (path == "/metrics") return {Status::ok, "text/plain; version=0.0.4; charset=utf-8", {pages, &pages->metrics}};
  if (path != "/api/status" && path != "/healthz") {
    return text_reply(path == "/" ? Status::ok : Status::not_found,
                      "gpuscope serves /metrics, /api/status and /healthz");
  }
  if (pages->status.empty()) return text_reply(Status::unavailable, "no sample yet: the driver is starting");
  if (path == "/api/status") return {Status::ok, "application/json", {pages, &pages->status}};
  if (now > pages->fresh_until) return text_reply(Status::unavailable, "the last sample is stale");
  return text_reply(Status::ok, "ok");
}

}  // namespace gpuscope::app::serve
