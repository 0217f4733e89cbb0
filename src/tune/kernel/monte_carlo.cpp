#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "embedded/monte_carlo_cu.hpp"
#include "support/format.hpp"
#include "tune/kernel/kernel_job.hpp"

namespace gpuscope::tuning {
namespace {

constexpr double slab_thickness = 3;
constexpr double slab_albedo = 0.9;

/// The shares transmitted, reflected and absorbed: the exact solution of the two-stream equations.
std::array<double, 3> expected_fates() {
  const double decay = std::sqrt(1 - slab_albedo);
  const double depth = decay * slab_thickness;
  const double scale = 2 * decay * std::cosh(depth) + (1 + decay * decay) * std::sinh(depth);
  const double transmitted = 2 * decay / scale;
  const double reflected = slab_albedo * std::sinh(depth) / scale;
  return {transmitted, reflected, 1 - transmitted - reflected};
}

}  // namespace

void fill_in_monte_carlo(TuneRequest& request) {
  request.source = {"monte_carlo.cu", std::make_shared<const std::string>(embedded::monte_carlo_cu())};
  request.kernel = "photons";
  request.per_thread = "histories";
  request.arguments = {{"out:u64[3]=zero"},
                       {"u64=work"},
                       {"u32=histories"},
                       {"u64=seed"},
                       {format_text("f32={}", slab_thickness)},
                       {format_text("f32={}", slab_albedo)}};
  if (!request.work) request.work = Dim3{33'554'432};
  if (request.work->x != request.work->count()) throw std::invalid_argument("--work: give one number of photons");
  if (request.parameters.empty()) request.parameters = {{"histories", {"1", "4", "16", "64", "256", "1024", "4096"}}};
  if (request.search.check == OutputCheck::automatic) request.search.check = OutputCheck::statistical;
}

AnalyticCheck check_against_theory(const Outputs& outputs, std::uint64_t photons) {
  const std::array<double, 3> expected = expected_fates();
  const std::string& tally = outputs.at(0).bytes;
  const auto total = static_cast<double>(photons);
  AnalyticCheck check{static_cast<double>(element_at<std::uint64_t>(tally, 0)) / total, expected[0]};
  std::uint64_t counted = 0;
  for (std::size_t fate = 0; fate < expected.size(); ++fate) {
    const auto count = element_at<std::uint64_t>(tally, fate);
    const double deviation = std::sqrt(total * expected[fate] * (1 - expected[fate]));
    check.standard_errors =
        std::max(check.standard_errors, std::abs(static_cast<double>(count) - total * expected[fate]) / deviation);
    counted += count;
  }
  check.agrees = counted == photons && check.standard_errors < 5;
  return check;
}

}  // namespace gpuscope::tuning
