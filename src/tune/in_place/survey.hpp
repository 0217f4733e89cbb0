#pragma once

#include <gpuscope/snapshot.hpp>
#include <optional>
#include <vector>

#include "launch/kernel_name.hpp"
#include "platform/child_process.hpp"
#include "profile/events.hpp"
#include "tune/relaunch/messages.hpp"
#include "tune/tuner.hpp"

// The first run of a program that is tuned in place, which finds the kernels and the launches to tune.
namespace gpuscope::tuning {

struct SeenLaunch {
  std::uint64_t number = 1;  ///< Among the kernel's launches outside graphs, from 1.
  relaunch::Shape shape = {};
  double seconds = 0;
};

struct SurveyedKernel {
  std::string symbol;
  KernelName name;
  std::uint64_t launches = 0;
  double seconds = 0;
  /// Of the launches outside graphs that have the block of `typical`, and so change with its line.
  double seconds_with_block = 0;
  std::size_t shapes_with_block = 0;
  /// The launch to tune. In a kernel that only graphs launch, one of those.
  SeenLaunch typical = {};
  /// The first with that shape, if it is another. There a kernel that repeats its work does not yet find its result.
  std::optional<std::uint64_t> first_launch = {};
  /// Why it is not tried.
  std::optional<relaunch::Refusal> refusal = {};
};

struct Survey {
  std::vector<SurveyedKernel> kernels;  ///< The chosen ones, the largest time first.
  double kernel_seconds = 0, copy_seconds = 0;
  double wall_seconds = 0;
  std::optional<platform::ExitStatus> status;  ///< Nothing if it was ended early.
  cupti::Releases usable;
  std::vector<std::string> warnings;
  std::optional<Problem> problem;  ///< Why there are no kernels.
};

/// Throws NoGpu, std::runtime_error where CUPTI cannot trace, and std::invalid_argument for a kernel that never ran.
Survey survey_program(const platform::ChildOptions& program, const TuneRequest& request, std::string_view library,
                      const TuneHost& host, const std::function<bool()>& give_up);

}  // namespace gpuscope::tuning
