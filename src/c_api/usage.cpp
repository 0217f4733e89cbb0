// Systems, samplers and their snapshots.
#include <gpuscope/sampler.hpp>
#include <memory>

#include "c_api/document.hpp"
#include "c_api/options.hpp"
#include "monitor/one_shot.hpp"
#include "snapshot/readings.hpp"
#include "snapshot/snapshot_json.hpp"
#include "support/format.hpp"

struct gpuscope_system {
  gpuscope::System system;
};

struct gpuscope_sampler {
  gpuscope::Sampler sampler;
};

struct gpuscope_snapshot {
  std::shared_ptr<const gpuscope::Snapshot> snapshot;
  mutable std::mutex converting = {};
  mutable std::optional<gpuscope_document> document = {};
};

using namespace gpuscope;
using namespace gpuscope::c_api;

namespace {

const Gpu& gpu_at(const gpuscope_snapshot* snapshot, std::size_t position) {
  const std::vector<Gpu>& gpus = not_null(snapshot, "the snapshot")->snapshot->gpus;
  if (position >= gpus.size()) throw std::invalid_argument(format_text("there is no GPU at position {}", position));
  return gpus[position];
}

template <class T>
int write_result(const Reading<T>& reading, double* value) {
  if (reading) *not_null(value, "the result") = static_cast<double>(*reading);
  return static_cast<int>(reading.reason());
}

int write_result(const Load& load, int metric, double* value) {
  switch (metric) {
    case gpuscope_metric_busy_percent: return write_result(load.busy_percent, value);
    case gpuscope_metric_sm_active_percent: return write_result(load.sm_active_percent, value);
    case gpuscope_metric_memory_total_bytes: return write_result(load.memory_total_bytes, value);
    case gpuscope_metric_memory_used_bytes: return write_result(load.memory_used_bytes, value);
    case gpuscope_metric_memory_free_bytes: return write_result(load.memory_free_bytes, value);
    case gpuscope_metric_own_busy_percent: return write_result(load.own_busy_percent, value);
    case gpuscope_metric_own_memory_bytes: return write_result(load.own_memory_bytes, value);
    case gpuscope_metric_own_memory_budget_bytes: return write_result(load.own_memory_budget_bytes, value);
    default: return GPUSCOPE_NOT_REQUESTED;
  }
}

const gpuscope_document* document_of(const gpuscope_snapshot* snapshot) {
  const std::lock_guard lock(not_null(snapshot, "the snapshot")->converting);
  if (!snapshot->document) {
    Json tree = recording::to_json(*snapshot->snapshot);
    snapshot->document.emplace().tree = std::move(tree);
  }
  return &*snapshot->document;
}

std::string process_path(std::size_t gpu, std::size_t process, const char* key) {
  return format_text("gpus.{}.processes.{}.{}", gpu, process, not_null(key, "the key"));
}

}  // namespace

int gpuscope_sample(const gpuscope_options* options, uint32_t window_ms, gpuscope_snapshot** snapshot) {
  return create(snapshot, [&] {
    const bool replays = options != nullptr && (options->system.demo || !options->system.replay_file.empty());
    System system(system_options(options, one_shot_metrics(window_ms > 0 || replays)));
    return std::make_shared<const Snapshot>(sample_once(system, std::chrono::milliseconds(window_ms)));
  });
}

int gpuscope_system_new(const gpuscope_options* options, gpuscope_system** system) {
  return create(system, [&] { return System(system_options(options, MetricSet::defaults())); });
}

int gpuscope_system_sample(gpuscope_system* system, uint32_t window_ms, gpuscope_snapshot** snapshot) {
  return create(snapshot, [&] {
    System& machine = not_null(system, "the system")->system;
    const std::chrono::milliseconds window(window_ms);
    return std::make_shared<const Snapshot>(window_ms > 0 ? machine.sample_over(window) : machine.sample());
  });
}

int gpuscope_system_finished(const gpuscope_system* system, int* finished) {
  return guarded(
      [&] { *not_null(finished, "the result") = not_null(system, "the system")->system.finished() ? 1 : 0; });
}

void gpuscope_system_free(gpuscope_system* system) { delete system; }

size_t gpuscope_snapshot_gpu_count(const gpuscope_snapshot* snapshot) {
  return snapshot != nullptr ? snapshot->snapshot->gpus.size() : 0;
}

int gpuscope_snapshot_find(const gpuscope_snapshot* snapshot, const char* selector, size_t* gpu) {
  return guarded([&] {
    const Snapshot& sample = *not_null(snapshot, "the snapshot")->snapshot;
    const Gpu* const found = sample.find(not_null(selector, "the selector"));
    if (found != nullptr) *not_null(gpu, "the result") = static_cast<size_t>(found - sample.gpus.data());
    return found != nullptr ? GPUSCOPE_OK : GPUSCOPE_UNKNOWN;
  });
}

const gpuscope_document* gpuscope_snapshot_document(const gpuscope_snapshot* snapshot) {
  const gpuscope_document* document = nullptr;
  guarded([&] { document = document_of(snapshot); });
  return document;
}

void gpuscope_snapshot_free(gpuscope_snapshot* snapshot) { delete snapshot; }

int gpuscope_gpu_index(const gpuscope_snapshot* snapshot, size_t gpu, int* index) {
  return guarded([&] { *not_null(index, "the result") = gpu_at(snapshot, gpu).index; });
}

int gpuscope_gpu_number(const gpuscope_snapshot* snapshot, size_t gpu, int metric, double* value) {
  return guarded([&]() -> int {
    const Gpu& found = gpu_at(snapshot, gpu);
    // A program built with a newer header may ask for a metric that this library lacks.
    if (gpuscope_metric_key(metric) == nullptr) return GPUSCOPE_NOT_SUPPORTED;
    return write_result(number_of(found, static_cast<Metric>(metric)), value);
  });
}

int gpuscope_gpu_text(const gpuscope_snapshot* snapshot, size_t gpu, const char* key, const char** text) {
  return guarded([&] {
    return gpuscope_document_text(document_of(snapshot),
                                  format_text("gpus.{}.{}", gpu, not_null(key, "the key")).c_str(), text);
  });
}

int gpuscope_process_number(const gpuscope_snapshot* snapshot, size_t gpu, size_t process, const char* key,
                            double* value) {
  return guarded([&]() -> int {
    const int status = gpuscope_document_number(document_of(snapshot), process_path(gpu, process, key).c_str(), value);
    // The document leaves out a flag that is false.
    const std::string_view name = key;
    const bool is_flag = name == "foreign_pid" || name == "compute" || name == "graphics";
    const bool is_false = status == GPUSCOPE_NOT_REQUESTED && is_flag && gpu_at(snapshot, gpu).processes;
    return is_false ? write_result(Reading<bool>(false), value) : status;
  });
}

int gpuscope_process_text(const gpuscope_snapshot* snapshot, size_t gpu, size_t process, const char* key,
                          const char** text) {
  return guarded(
      [&] { return gpuscope_document_text(document_of(snapshot), process_path(gpu, process, key).c_str(), text); });
}

int gpuscope_sampler_new(uint32_t interval_ms, const gpuscope_options* options, gpuscope_sampler** sampler) {
  return create(sampler, [&] {
    return Sampler(std::chrono::milliseconds(interval_ms), system_options(options, frame_loop_metrics()));
  });
}

int gpuscope_sampler_number(const gpuscope_sampler* sampler, int index, int metric, double* value,
                            double* monotonic_seconds) {
  return guarded([&] {
    const Load load = not_null(sampler, "the sampler")->sampler.load(index);
    const int status = write_result(load, metric, value);
    if (status == GPUSCOPE_OK && monotonic_seconds != nullptr) {
      *monotonic_seconds = std::chrono::duration<double>(load.time.time_since_epoch()).count();
    }
    return status;
  });
}

int gpuscope_sampler_latest(const gpuscope_sampler* sampler, gpuscope_snapshot** snapshot) {
  return create(snapshot, [&] { return not_null(sampler, "the sampler")->sampler.latest(); });
}

void gpuscope_sampler_free(gpuscope_sampler* sampler) { delete sampler; }
