#pragma once

#include <cstdint>
#include <gpuscope/snapshot.hpp>
#include <string>
#include <string_view>

#include "support/strings.hpp"
#include "support/timestamps.hpp"
#include "view/style.hpp"

// Values in words and units for people, in the chosen language.
namespace gpuscope::app {

/// "512 B", "48 KiB", "2.5 GiB".
std::string bytes_text(std::uint64_t bytes);
/// "100%", "49%", "0.8%": a small share keeps a decimal, so that it does not read as nothing.
std::string percent_text(double percent);
std::string quantity_text(double value, Unit unit);
/// For a table: "-" where there is no value.
std::string bytes_cell(const Reading<std::uint64_t>& bytes);
std::string percent_cell(const Reading<double>& percent);

std::string_view reason_text(Reason reason);
std::string_view state_text(State state);
/// "power cap, heat (hardware)", or "nothing".
std::string throttle_text(ThrottleReasons reasons);
/// Any metric with its unit, or the reason why it has no value.
std::string reading_text(const Gpu& gpu, Metric metric, const Style& style = {});
/// What goes before a reading: the style's mark if it is a lower bound, otherwise nothing.
std::string bound_mark(const Gpu& gpu, Metric metric, const Style& style = {});
/// A name without the vendor and brand words that waste a narrow column: "RTX 4090".
std::string_view short_gpu_name(std::string_view name);

/// "00000000:3B:00.0", as nvidia-smi and dcgm-exporter write a PCI address.
Reading<std::string> long_bus_id(const Gpu& gpu);

/// The command line, else the name, else why there is neither.
std::string command_text(const Process& process);
/// "slurm 4711", "NAMESPACE/POD", a container's short id, or nothing.
std::string job_text(const Process& process);
/// The same in `columns` at most. A pod gives up its namespace first, and keeps the end of its name.
std::string fitted_job_text(const Process& process, std::size_t columns, const Style& style);
/// "0", or "0.2" for a process on a MIG instance.
std::string place_text(const Gpu& gpu, const Process& process);
/// Used memory that no visible process holds. 0 where it is so little that it is the driver's own bookkeeping.
std::uint64_t unexplained_bytes(const Gpu& gpu);
/// Three digits, or all the whole ones.
std::string three_digits_text(double value);

}  // namespace gpuscope::app
