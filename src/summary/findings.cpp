#include "summary/findings.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "support/format.hpp"
#include "support/phrase.hpp"
#include "support/strings.hpp"

// docs/run.md states these rules.
namespace gpuscope::recording {
namespace {

constexpr double full_memory_percent = 95;
constexpr const char* memory_remedy =
    phrase("use a smaller batch or problem, or smaller types such as bf16; in training, also gradient checkpointing.");

std::string rounded_percent(double percent) {
  return percent < 0.5 ? phrase("under 1%") : format_text("{:.0f}%", percent);
}

/// 0 where it is not known, as on an APU: its figures cover only the firmware's part, past which programs go on into
/// the system's RAM.
double percent_of_memory(const GpuSummary& gpu, const Reading<std::uint64_t>& bytes) {
  if (gpu.memory_kind == MemoryKind::unified && gpu.vendor != "nvidia") return 0;
  const auto total = static_cast<double>(gpu.memory_total_bytes.value_or(0));
  return total > 0 ? 100 * static_cast<double>(bytes.value_or(0)) / total : 0;
}

class LoadJudge {
 public:
  LoadJudge(const GpuSummary& gpu, const Evidence& evidence)
      : gpu_(gpu), evidence_(evidence), seconds_(evidence.in_use.seconds()), busy_(*gpu.in_use_busy_percent) {}

  std::vector<Finding> find() {
    judge_sms();
    judge_precision();
    judge_waiting();
    judge_throttling();
    judge_bandwidth();
    return std::move(found_);
  }

 private:
  void add(std::string code, std::string message, std::string remedy, std::optional<double> seconds_at_stake) {
    if (seconds_at_stake) seconds_at_stake = std::round(*seconds_at_stake * 1000) / 1000;
    found_.push_back({std::move(code), std::move(message), std::move(remedy), {}, seconds_at_stake});
  }

  double seconds_of(double percent) const { return seconds_ * percent / 100; }

  std::string profile_shows(std::string_view what) const {
    return gpu_.vendor == "nvidia" ? phrase(" For a CUDA program, 'gpuscope profile' shows {:s}.", what) : "";
  }

  void judge_sms() {
    if (!gpu_.in_use_sm_active_percent) return;
    const double unused = busy_ - *gpu_.in_use_sm_active_percent;
    if (unused < 20 || unused <= 0.4 * busy_) return;
    add("few_sms",
        phrase("busy {:<} of the time, but {:<} of the SMs were active", rounded_percent(busy_),
               rounded_percent(100 * *gpu_.in_use_sm_active_percent / busy_)),
        phrase(
            "Its kernels have too few blocks to fill the GPU, or it is busy copying. Give each launch more work.{:s}",
            profile_shows(phrase("which"))),
        seconds_of(unused));
  }

  // Samples cannot see a matrix product, only its marks: the FP32 units are kept full by few warps with large tiles,
  // which stream from memory. Other arithmetic has many warps, or hardly touches memory, or leaves those units idle.
  void judge_precision() {
    const double sms = gpu_.in_use_sm_active_percent.value_or(0);
    if (sms < 20 || !gpu_.in_use_tensor_active_percent || !gpu_.in_use_sm_occupancy_percent) return;
    const auto of_active_sms = [&](const Reading<double>& mean) { return 100 * mean.value_or(0) / sms; };
    const double fp32 = of_active_sms(gpu_.in_use_fp32_active_percent);
    if (of_active_sms(gpu_.in_use_tensor_active_percent) >= 1 || fp32 < 50) return;
    if (of_active_sms(gpu_.in_use_sm_occupancy_percent) >= 45 || of_active_sms(gpu_.in_use_dram_active_percent) < 0.5)
      return;
    // Tensor cores are at least four times as fast.
    add("no_tensor_cores",
        phrase("the tensor cores were idle while the FP32 units were {:<} active: slow, if this is matrix arithmetic",
               rounded_percent(std::min(fp32, 100.0))),
        phrase("For a neural network or matrix products, use bf16 (torch.autocast) or turn TF32 on. Other arithmetic "
               "cannot use tensor cores.{:s}",
               profile_shows(phrase("which it is"))),
        0.75 * seconds_of(sms));
  }

  void judge_waiting() {
    const double idle_seconds = seconds_of(100 - busy_);
    const bool only_set_up_between_full_loads = idle_seconds < 2 && gpu_.peak_busy_percent.value_or(0) >= 90;
    if (busy_ >= 70 || only_set_up_between_full_loads) return;
    add("waiting",
        phrase("waiting for work: busy {:<} of the time from its first work to its last", rounded_percent(busy_)),
        phrase("Sampling cannot tell slow input from many small launches, synchronisation or copies.{:s}",
               profile_shows(phrase("which"))),
        idle_seconds);
  }

  void judge_throttling() {
    const double share = 100 * evidence_.in_use.mean(LoadSums::slowed).value_or(0);
    if (share < 10) return;
    std::vector<std::string> causes;
    std::vector<std::string> remedies;
    const auto blame = [&](std::uint64_t bits, std::string cause, std::string remedy) {
      if ((evidence_.slowed_by.bits & bits) == 0) return;
      causes.push_back(std::move(cause));
      remedies.push_back(std::move(remedy));
    };
    blame(ThrottleReasons::software_thermal | ThrottleReasons::hardware_thermal, phrase("heat"),
          phrase("Check the fans, the airflow and the room's temperature."));
    blame(ThrottleReasons::power_brake, phrase("the power brake"), phrase("Check the power supply and its cables."));
    // The driver sets this bit along with the two hardware reasons above.
    if (causes.empty()) {
      blame(ThrottleReasons::hardware_slowdown, phrase("the hardware's protection"),
            phrase("Check the cooling and the power supply."));
    }

    blame(ThrottleReasons::power_cap,
          phrase("a power limit of {:.0f} W, below the default of {:.0f} W,", evidence_.limit_watts,
                 evidence_.default_limit_watts),
          gpu_.vendor == "nvidia"
              ? phrase("Unless the limit is meant, an administrator can restore it: nvidia-smi -i {} -pl {:.0f}",
                       gpu_.index, evidence_.default_limit_watts)
              : phrase("Unless the limit is meant, an administrator can restore it."));
    const double lost = evidence_.in_use.integral(LoadSums::lost_to_slowing);
    add("throttled", phrase("slowed down by {:s} for {:<} of the time", join(causes, " and "), rounded_percent(share)),
        join(remedies, " "), lost > 0 ? std::optional(lost) : std::nullopt);
  }

  void judge_bandwidth() {
    if (busy_ < 20) return;
    const double while_busy = std::min(100.0, 100 * gpu_.in_use_dram_active_percent.value_or(0) / busy_);
    if (while_busy < 75) return;
    add("memory_bound",
        phrase("limited by memory: {:<} of the peak bandwidth was in use while it was busy",
               rounded_percent(while_busy)),
        phrase(
            "Only moving fewer bytes makes it faster: smaller types, fused kernels, or more work on each byte read."),
        std::nullopt);
  }

  const GpuSummary& gpu_;
  const Evidence& evidence_;
  double seconds_;
  double busy_;
  std::vector<Finding> found_;
};

/// Nothing where memory gives no ground for suspicion.
std::optional<Finding> memory_after_failure(const GpuSummary& gpu) {
  const double peak = percent_of_memory(gpu, gpu.peak_memory_bytes);
  // The allocation that is refused never shows, so a program runs out well before its memory reads full.
  if (peak < (was_used(gpu) ? 80 : full_memory_percent)) return std::nullopt;
  const double before = percent_of_memory(gpu, gpu.start_memory_bytes);
  std::string remedy = phrase("If its error says so, {:s}", memory_remedy);
  if (before >= 20) {
    remedy = phrase("{:<} was taken before it began: 'gpuscope' shows by whom, and 'gpuscope pick' finds a free GPU.",
                    rounded_percent(before));
  }
  return Finding{
      .code = "memory_full",
      .message = phrase("the command failed, and memory was {:<} full at its peak: it {:s} out of memory",
                        rounded_percent(peak),
                        peak >= full_memory_percent && was_used(gpu) ? phrase("probably ran") : phrase("may have run")),
      .remedy = std::move(remedy),
      .can_end_job = true};
}

}  // namespace

void add_findings(GpuSummary& gpu, const Evidence& evidence) {
  if (gpu.covered_seconds < shortest_to_judge || gpu.samples < 3) return;
  const bool idle = gpu.peak_busy_percent && !shows_work(gpu.peak_busy_percent, gpu.peak_sm_active_percent);
  std::vector<Finding> findings;
  if (idle) {
    findings.push_back(
        {"idle", phrase("idle at every sample"),
         phrase("If a program was to use it, check that the program was built for it and chose this GPU.")});
  } else if (gpu.in_use_busy_percent && evidence.in_use.seconds() >= shortest_to_judge &&
             evidence.lone_seconds < gpu.covered_seconds) {
    findings = LoadJudge(gpu, evidence).find();
  }
  if (const double peak = percent_of_memory(gpu, gpu.peak_memory_bytes); peak >= full_memory_percent) {
    findings.push_back(
        {.code = "memory_full",
         .message = phrase("memory was {:<} full at its peak", rounded_percent(peak)),
         .remedy = phrase("Some frameworks reserve it on purpose. If yours does not, a little more will fail: {:s}",
                          memory_remedy),
         .can_end_job = !idle});
  }
  set_findings(gpu, std::move(findings));
}

void set_findings(GpuSummary& gpu, std::vector<Finding> findings) {
  const auto gravity = [](const Finding& one) { return std::pair(one.can_end_job, one.seconds_at_stake.value_or(0)); };
  std::stable_sort(findings.begin(), findings.end(),
                   [&](const Finding& left, const Finding& right) { return gravity(left) > gravity(right); });
  gpu.findings = std::move(findings);
  gpu.finding_code = gpu.findings.empty() ? "" : gpu.findings.front().code;
  gpu.finding = gpu.findings.empty() ? "" : gpu.findings.front().message;
}

bool failed_by_itself(platform::ExitStatus status) {
  // A shell passes a signal on as 128 and its number. An uncaught exception aborts, and an unchecked allocation faults.
  constexpr int aborted = 128 + 6;
  constexpr int faulted = 128 + 11;
  constexpr int first_of_wrappers = 124;  // `timeout` and shells use those up to 127 for failures of their own.
  constexpr auto ctrl_c_on_windows = static_cast<int>(0xC000013AU);
  if (status.code >= first_of_wrappers && status.code < 160) return status.code == aborted || status.code == faulted;
  return !status.succeeded() && status.code != ctrl_c_on_windows;
}

bool was_used(const GpuSummary& gpu) {
  if (gpu.own_peak_memory_bytes) return *gpu.own_peak_memory_bytes > 0;
  return gpu.start_memory_bytes && gpu.peak_memory_bytes.value_or(0) > *gpu.start_memory_bytes;
}

void judge_ending(Summary& summary, platform::ExitStatus status) {
  if (summary.replay) return;
  const bool any_used = std::any_of(summary.gpus.begin(), summary.gpus.end(), was_used);
  for (GpuSummary& gpu : summary.gpus) {
    std::vector<Finding> findings = std::move(gpu.findings);
    for (Finding& finding : findings) finding.can_end_job = false;
    // A command that was seen on no GPU may have found no room even for its context.
    const bool suspect = failed_by_itself(status) && (was_used(gpu) || !any_used);
    if (std::optional<Finding> memory = suspect ? memory_after_failure(gpu) : std::nullopt) {
      std::erase_if(findings, [](const Finding& finding) { return finding.code == "memory_full"; });
      findings.push_back(std::move(*memory));
    }
    set_findings(gpu, std::move(findings));
  }
}

}  // namespace gpuscope::recording
