#pragma once

#include <cstdint>
#include <gpuscope/snapshot.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The rules of health. Each is a pure function of readings; docs/health.md has them in words.
namespace gpuscope::health {

/// In rising order. A note is worth knowing, but may be by design. A warning costs speed or foretells a failure.
enum class Verdict : std::uint8_t { ok, unknown, note, warning, fault };

struct Finding {
  std::string_view check;  ///< What was looked at, such as "pcie_link".
  std::string_view code;   ///< What was found, such as "narrow_link". Empty for `ok` and `unknown`.
  Verdict verdict = Verdict::ok;
  /// Sentences with the cause and its evidence. For `ok` and `unknown`, a phrase for a list: "18 NVLinks active".
  std::string message;
  std::string remedy = {};  ///< The next step. A warning and a fault always have one.
};
using Findings = std::vector<Finding>;

enum class Host : std::uint8_t { plain_linux, wsl, windows };

struct Context {
  std::string subject = "The GPU";    ///< Messages start with it.
  std::span<const Gpu> machine = {};  ///< All GPUs, to compare twins. It may hold the one that is judged.
  /// The link and the clocks were read while the GPU worked and copied, so that saving power explains nothing.
  bool under_load = false;
  Host host = Host::plain_linux;
};

/// What the rules read. Some of it is slow: read it before and after a load, not all through it.
MetricSet metrics();

/// Every rule below on one sample. A GPU that is asleep, lost or silent gets nothing: its state says it all.
Findings judge(const Gpu& gpu, const Context& context);

/// needs_reset, recovery_action
Findings judge_recovery(const Gpu& gpu, const Context& context);
/// row_remap_failed, sram_errors, repair_pending, uncorrected_errors, many_retired_pages, past_memory_errors,
/// corrected_errors
Findings judge_memory(const Gpu& gpu, const Context& context);
/// power_limit_lowered
Findings judge_power_limit(const Gpu& gpu, const Context& context);
/// clocks_lowered, clocks_locked, overheating, power_brake
Findings judge_clocks(const Gpu& gpu, const Context& context);
/// narrow_link, narrow_slot, slow_link, slow_slot
Findings judge_pcie_link(const Gpu& gpu, const Context& context);
/// nvlinks_inactive
Findings judge_nvlinks(const Gpu& gpu, const Context& context);

/// What went wrong between two samples of one System: new_uncorrected_errors, new_corrected_errors, pcie_replays, xid.
/// Empty where nothing did.
Findings judge_change(const Gpu& before, const Gpu& after, const Context& context);

/// `ok` for none.
Verdict worst(const Findings& findings);

}  // namespace gpuscope::health
