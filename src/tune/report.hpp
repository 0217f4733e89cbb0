#pragma once

#include <map>

#include "support/json.hpp"
#include "tune/job.hpp"

namespace gpuscope::tuning {

struct TunedGpu {
  std::string name;
  std::string uuid;
};

/// The example's tally, beside what theory says.
struct AnalyticCheck {
  double transmitted_share = 0;
  double expected_share = 0;
  /// The furthest that any of the three tallies lies from its expected value.
  double standard_errors = 0;
  /// Each photon was counted once, and no tally is five standard errors out.
  bool agrees = false;
};

/// For a program that prints a rate, the search's milliseconds are those of a made-up amount of work, and are never
/// shown.
struct RateScale {
  std::string unit;  ///< As the program printed it; it may be empty.
  double amount = 1;

  double rate_at(double milliseconds) const;
};

/// The answer to a TuneRequest.
struct TuneReport {
  Job job;
  SearchResult found = {};
  std::string subject = {};          ///< The kernel or the program.
  std::optional<TunedGpu> gpu = {};  ///< Nothing for a program, which chooses its own.
  bool outputs_compared = false;
  std::optional<std::size_t> binaries_compiled = {};
  double seconds = 0;
  std::vector<std::string> lines_to_paste = {};
  std::optional<AnalyticCheck> analytic = {};
  std::string problem = {};  ///< Why the search ended as `no_gpu`.
  /// By type, where they are not the search's tolerance.
  std::map<std::string, double> tolerances = {};
  std::optional<RateScale> rate = {};
};

Json gpu_json(const std::optional<TunedGpu>& gpu);
/// `key` is the count, and `key`_shape has x, y and z.
void set_extents(Json& json, const std::string& key, const std::optional<Dim3>& size);
/// An item of the document's `results`; null for nothing.
Json configuration_json(const TuneReport& report, const std::optional<std::size_t>& configuration);
/// The document of `gpuscope tune --json`.
Json report_json(const TuneReport& report);
/// As much of the report as its table needs. Throws std::bad_optional_access for any other document.
TuneReport report_from_json(const Json& document);

}  // namespace gpuscope::tuning
