#include "view/values.hpp"

#include <array>
#include <cmath>
#include <type_traits>

#include "snapshot/readings.hpp"
#include "snapshot/selection.hpp"
#include "support/strings.hpp"
#include "view/language.hpp"
#include "view/width.hpp"

namespace gpuscope::app {

std::string bytes_text(std::uint64_t bytes) {
  constexpr std::array<std::string_view, 7> units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  const bool whole = amount >= 100 || amount == std::floor(amount);
  return format_text("{:.{}f} {}", amount, whole ? 0 : 1, units.at(unit));
}

std::string percent_text(double percent) {
  const double tenths = std::round(percent * 10);
  return tenths < 100 && std::fmod(tenths, 10) != 0 ? format_text("{:.1f}%", tenths / 10)
                                                    : format_text("{:.0f}%", percent);
}

std::string quantity_text(double value, Unit unit) {
  const auto as_bytes = [&] { return bytes_text(static_cast<std::uint64_t>(std::fmin(std::fmax(value, 0), 0x1p63))); };
  switch (unit) {
    case Unit::percent: return percent_text(value);
    case Unit::bytes: return as_bytes();
    case Unit::bytes_per_second: return as_bytes() + "/s";
    case Unit::celsius: return format_text("{:.0f} C", value);
    case Unit::watts: return format_text("{:.{}f} W", value, value < 100 && value != std::floor(value) ? 1 : 0);
    case Unit::joules: return value < 1e4 ? format_text("{:.0f} J", value) : format_text("{:.1f} kJ", value / 1e3);
    case Unit::megahertz: return format_text("{:.0f} MHz", value);
    case Unit::rpm: return format_text("{:.0f} RPM", value);
    case Unit::lanes: return format_text("x{:.0f}", value);
    case Unit::bits: return format_text("{:.0f} bit", value);
    case Unit::volts: return format_text("{:.3f} V", value);
    case Unit::none: break;
  }
  return format_text("{}", value);
}

std::string bytes_cell(const Reading<std::uint64_t>& bytes) { return bytes ? bytes_text(*bytes) : "-"; }
std::string percent_cell(const Reading<double>& percent) { return percent ? percent_text(*percent) : "-"; }

std::string_view reason_text(Reason reason) {
  switch (reason) {
    case Reason::none: return "";
    case Reason::not_requested: return tr("not asked for");
    case Reason::not_supported: return tr("not supported");
    case Reason::no_permission: return tr("no permission");
    case Reason::needs_window: return tr("needs --window");
    case Reason::asleep: return tr("asleep");
    case Reason::lost: return tr("lost");
    case Reason::timed_out: return tr("timed out");
    case Reason::forked: return tr("inherited through fork");
    case Reason::driver_error: return tr("driver error");
    case Reason::resting: return tr("idle, left alone to sleep");
    case Reason::foreign_pid: return tr("pid of another namespace");
    case Reason::ended: return tr("ended");
    case Reason::needs_reset: return tr("needs a reset");
    case Reason::unknown: break;
  }
  return tr("unknown");
}

std::string_view state_text(State state) {
  switch (state) {
    case State::ok: return tr("ok");
    case State::asleep: return tr("asleep");
    case State::lost: return tr("lost");
    case State::unresponsive: return tr("unresponsive");
    case State::needs_reset: return tr("needs a reset");
    case State::unknown: break;
  }
  return tr("unknown");
}

std::string throttle_text(ThrottleReasons reasons) {
  const std::array by_bit{
      tr("idle"),           tr("application clocks"), tr("power cap"),       tr("hardware slowdown"),
      tr("sync boost"),     tr("heat (driver)"),      tr("heat (hardware)"), tr("power brake"),
      tr("display clocks"), tr("board limit"),        tr("reliability")};
  std::vector<std::string> words;
  for (std::size_t bit = 0; bit < 64; ++bit) {
    if ((reasons.bits >> bit & 1U) == 0) continue;
    words.push_back(bit < by_bit.size() ? std::string(by_bit[bit]) : format_text("bit {}", bit));
  }
  return words.empty() ? tr_text("nothing") : join(words, ", ");
}

std::string bound_mark(const Gpu& gpu, Metric metric, const Style& style) {
  return std::string(gpu.lower_bounds.contains(metric) && number_of(gpu, metric) ? style.at_least() : "");
}

std::string reading_text(const Gpu& gpu, Metric metric, const Style& style) {
  std::string text(reason_text(reason_of(gpu, metric)));
  visit_reading(gpu, metric, [&]<class T>(const Reading<T>& reading) {
    if (!reading) return;
    if constexpr (std::is_same_v<T, std::string>) {
      text = *reading;
    } else if constexpr (std::is_same_v<T, ThrottleReasons>) {
      text = throttle_text(*reading);
    } else if constexpr (std::is_same_v<T, bool>) {
      text = *reading ? tr("yes") : tr("no");
    } else {
      text = bound_mark(gpu, metric, style) + quantity_text(static_cast<double>(*reading), describe(metric).unit);
    }
  });
  return text;
}

std::string_view short_gpu_name(std::string_view name) {
  for (const std::string_view word : {"NVIDIA ", "GeForce ", "AMD ", "Intel(R) ", "Intel "}) {
    // "NVIDIA GPU", the name of a card that cannot be asked, would say nothing without its first word.
    if (name.starts_with(word) && name.size() > word.size() && name.substr(word.size()) != "GPU")
      name.remove_prefix(word.size());
  }
  return name;
}

Reading<std::string> long_bus_id(const Gpu& gpu) {
  const Reading<PciAddress> at = pci_address_of(gpu);
  if (!at) return at.reason();
  return format_text("{:08X}:{:02X}:{:02X}.{:X}", at->domain, at->bus, at->device, at->function);
}

std::string command_text(const Process& process) {
  if (process.command) return *process.command;
  if (process.name) return *process.name;
  return format_text("({})", reason_text(process.foreign_pid ? Reason::foreign_pid : process.name.reason()));
}

std::string job_text(const Process& process) {
  constexpr std::size_t short_id = 12;
  if (!process.slurm_job.empty()) return "slurm " + process.slurm_job;
  return process.pod.empty() ? process.container_id.substr(0, short_id) : process.pod_namespace + '/' + process.pod;
}

std::string fitted_job_text(const Process& process, std::size_t columns, const Style& style) {
  const std::string whole = job_text(process);
  if (display_width(whole) <= columns || process.pod.empty() || !process.slurm_job.empty())
    return style.fit(whole, columns);
  // The pods of one job differ only after their last dash.
  const std::string_view pod = process.pod;
  const std::size_t dash = pod.rfind('-');
  const std::string_view end = dash == std::string_view::npos ? "" : pod.substr(dash);
  if (display_width(end) > columns / 2) return style.fit(pod, columns);
  return style.fit(pod.substr(0, dash), columns - display_width(end)) + std::string(end);
}

std::string place_text(const Gpu& gpu, const Process& process) {
  if (gpu.instances && !process.instance_uuid.empty()) {
    for (const Instance& instance : *gpu.instances) {
      if (instance.uuid == process.instance_uuid) return format_text("{}.{}", gpu.index, instance.index);
    }
  }
  return std::to_string(gpu.index);
}

std::uint64_t unexplained_bytes(const Gpu& gpu) {
  const std::uint64_t bytes = gpu.unattributed_memory_bytes.value_or(0);
  return bytes >= std::uint64_t{128} << 20U ? bytes : 0;
}

std::string three_digits_text(double value) {
  return format_text("{:.{}f}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

}  // namespace gpuscope::app
