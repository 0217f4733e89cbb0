#include <algorithm>
#include <utility>

#include "cli/monitoring.hpp"
#include "hosts/hosts_json.hpp"
#include "hosts/views.hpp"
#include "hosts/watching.hpp"
#include "snapshot/snapshot_json.hpp"
#include "snapshot/usable_memory.hpp"
#include "support/format.hpp"
#include "support/timestamps.hpp"
#include "terminal/console.hpp"
#include "terminal/pacer.hpp"
#include "top/host_samples.hpp"
#include "top/modes.hpp"
#include "top/panels.hpp"
#include "top/process_list.hpp"
#include "top/sample_reader.hpp"
#include "top/sample_thread.hpp"
#include "view/layout.hpp"
#include "view/values.hpp"
#include "view/width.hpp"

namespace gpuscope::app::top {
namespace {

/// For the first table, whose rates need an earlier sample.
constexpr std::chrono::milliseconds first_window{200};

std::string plain_heading(const Sample& sample) {
  const Snapshot& snapshot = sample.snapshot;
  std::string text =
      format_text("{}{}  {}", snapshot.replay ? "REPLAY  " : "", snapshot.host, format_timestamp(snapshot.time));
  if (sample.host_cpu_percent) text += format_text("  CPU {:.0f}%", *sample.host_cpu_percent);
  if (const auto& memory = sample.host_memory) {
    text += format_text("  RAM {} / {}", bytes_text(memory->used_bytes), bytes_text(memory->total_bytes));
  }
  return text + '\n';
}

std::string plain_gpus(const std::vector<Gpu>& gpus, const Style& style) {
  using enum Align;
  Table table({right, left, right, right, right, right, right, left});
  table.add_row({"GPU", "NAME", "BUSY", "SM ACTIVE", "MEMORY", "POWER", "TEMP", ""});
  for (Gpu gpu : gpus) {
    count_shared_memory_in(gpu);
    const auto value = [&](Metric metric) { return number_of(gpu, metric) ? reading_text(gpu, metric, style) : "-"; };
    std::string alerts;
    for (const Span& span : alerts_of(gpu)) alerts += span.text;
    table.add_row({std::to_string(gpu.index), std::string(short_gpu_name(gpu.name)), value(Metric::busy_percent),
                   value(Metric::sm_active_percent),
                   value(Metric::memory_used_bytes) + series_capacity(gpu, Series::memory).text,
                   value(Metric::power_watts) + series_capacity(gpu, Series::power).text,
                   value(Metric::temperature_celsius), alerts});
  }
  return table.render();
}

std::string plain_processes(const Model& model, const View& view) {
  using enum Align;
  const std::vector<ProcessRow> rows = list_processes(model, view);
  if (rows.empty()) return why_no_processes(model, view) + '\n';
  Table table({right, right, left, left, right, right, left});
  table.add_row({"GPU", "PID", "USER", "JOB", "MEMORY", "BUSY", "COMMAND"});
  for (const auto& [gpu, process, host] : rows) {
    if (model.sample.is_old(*gpu)) continue;
    const std::string job = job_text(*process);
    const std::string place = (host != nullptr ? host->address + ' ' : "") + place_text(*gpu, *process);
    table.add_row({place, std::to_string(process->pid), process->user.value_or("-"), job.empty() ? "-" : job,
                   bytes_cell(process->memory_bytes), percent_cell(process->busy_percent),
                   shorten(command_text(*process), 200, "...")});
  }
  return table.render();
}

void print_hosts(const Settings& settings, Output& output) {
  NoticeLog causes;
  bool first = true;
  show_hosts(*settings.hosts, settings.count.value_or(settings.interval ? UINT64_MAX : 1), [&](const auto& latest) {
    if (settings.json) {
      output.write(hosts::to_json(latest).compact() + '\n');
      return causes.note(host_causes(latest));
    }
    const Model model{sample_of_hosts(latest)};
    const std::string processes = model.gpus().empty() ? "" : '\n' + plain_processes(model, settings.view);
    const std::string page = hosts_page(latest, {.unicode = settings.unicode}, {.further_metrics = false});
    output.write((std::exchange(first, false) ? "" : "\n") + page + processes);
  });
}

}  // namespace

int run_plain(Settings settings, Output& output) {
  if (settings.hosts) {
    settings.hosts->window = first_window;
    print_hosts(settings, output);
    return exit_done;
  }
  const bool replays_file = !settings.options.replay_file.empty();
  const bool live = !replays_file && !settings.options.demo;
  const std::uint64_t count = settings.count.value_or(settings.interval || replays_file ? UINT64_MAX : 1);
  SampleReader reader(std::move(settings.options));
  if (live && !reader.read(false).snapshot.gpus.empty()) {
    terminal::sleep_unless_stopped(std::chrono::steady_clock::now() + first_window);
  }
  terminal::catch_stop_requests();

  Model model;
  // Without an interval, a replay is printed as fast as it is read.
  terminal::Pacer pacer(settings.interval.value_or(live ? default_interval : std::chrono::milliseconds(0)));
  for (std::uint64_t printed = 0; printed < count && !model.sample.last; ++printed) {
    if (printed > 0 && !pacer.wait()) break;
    model.sample = reader.read(false);
    const Snapshot& snapshot = model.sample.snapshot;
    check_selection(snapshot.problems);
    if (settings.json) {
      output.write(recording::to_json(snapshot).compact() + '\n');
    } else if (!snapshot.gpus.empty()) {
      output.write((printed > 0 ? "\n" : "") + plain_heading(model.sample) +
                   plain_gpus(snapshot.gpus, {.unicode = settings.unicode}) + '\n' +
                   plain_processes(model, settings.view));
    }
    if (printed > 0) continue;
    if (count == 1 || snapshot.gpus.empty()) require_usable_gpu(snapshot);
    notify_problems(snapshot);
  }
  return exit_done;
}

}  // namespace gpuscope::app::top
