#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <gpuscope/tune.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/driver.hpp"
#include "support/phrase.hpp"
#include "tune/outputs.hpp"

// The search knows configurations only by number, and learns of them only from a Runner.
namespace gpuscope::tuning {

using Milliseconds = std::chrono::duration<double, std::milli>;

std::string_view check_name(OutputCheck check);
/// Each gives nothing for an unknown name.
std::optional<OutputCheck> check_named(std::string_view name);
std::optional<TuneStatus> status_named(std::string_view name);
std::optional<TuneEnd> end_named(std::string_view name);

struct TrialRequest {
  std::size_t configuration = 0;
  std::uint64_t seed = 0;
  bool wants_outputs = false;
  /// Past this the run has `timed_out`.
  Milliseconds limit{};
  /// A runner that can abandon a run does so, as `not_run`, once this is true.
  std::function<bool()> cancelled;
};

struct Trial {
  TuneStatus status = TuneStatus::ok;
  std::string message = {};
  double milliseconds = 0;
  /// The whole run, where `milliseconds` is only a part of it.
  double wall_milliseconds = 0;
  std::shared_ptr<const Outputs> outputs = {};
  /// The first launch of its code, which may be slow just once.
  bool cold = false;
  /// Nothing can run after this.
  bool fatal = false;
};

/// The seed of each configuration's first run, of its second, and so on.
std::uint64_t seed_of_repeat(std::size_t repeat);
/// Why check_launch rules a launch out; nothing if it fits.
std::optional<std::string> launch_obstacle(const Limits& limits, const KernelResources& kernel, const Launch& launch);
/// The same for a kernel that the driver has loaded.
std::optional<std::string> launch_obstacle(const Limits& limits, const cuda::Driver& driver, cuda::Handle kernel,
                                           const Launch& launch);

/// One way to run a configuration.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual Trial run(const TrialRequest& request) = 0;
};

/// The best configuration in the first of these half-open ranges where any runs.
using Baseline = std::vector<std::pair<std::size_t, std::size_t>>;

struct SearchPlan {
  /// Every configuration once, in the order of their first runs. The first that runs is the reference.
  std::vector<std::size_t> order;
  /// The user chose the first as the reference, so no other can take its place.
  bool reference_is_trusted = false;
  /// Measured beside the finalists, for comparison.
  std::vector<Baseline> baselines;
  /// For a run, until one has ended and so shown what to expect. SearchOptions::timeout overrides it.
  Milliseconds first_limit{30'000};
  std::function<std::string(std::size_t)> describe = [](std::size_t index) { return std::to_string(index); };
  std::function<Milliseconds()> clock = [] {
    return Milliseconds(std::chrono::steady_clock::now().time_since_epoch());
  };
  /// The runner is known to pass each run's seed on.
  bool takes_seed = false;
  /// What to tell a user whose outputs differ at random.
  std::string remedy_for_scatter =
      phrase("check them statistically, or with a wider tolerance if rounding is the cause");
};

struct SearchResult {
  std::vector<Timing> timings;  ///< One for each configuration.
  std::optional<std::size_t> best;
  std::optional<std::size_t> reference;
  std::vector<std::optional<std::size_t>> baselines;
  TuneEnd end = TuneEnd::finished;
  std::vector<std::string> warnings;

  /// The best, then the others that are ok by time, then the failures. Those never run are left out.
  std::vector<std::size_t> ranking() const;
  /// How many times as long as the best this baseline takes.
  std::optional<double> speedup_over(std::size_t baseline) const;
};

SearchResult search(Runner& runner, const SearchPlan& plan, const SearchOptions& options);

}  // namespace gpuscope::tuning
