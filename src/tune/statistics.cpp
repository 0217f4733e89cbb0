#include "tune/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "support/median.hpp"

namespace gpuscope::tuning {
namespace {

double student_95(std::size_t degrees_of_freedom) {
  double low = 1;
  double high = 13;
  while (high - low > 1e-4) {
    const double middle = (low + high) / 2;
    (student_tail(middle, degrees_of_freedom) > 0.05 ? low : high) = middle;
  }
  return high;
}

}  // namespace

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance_of(const std::vector<double>& values) {
  if (values.size() < 2) return 0;
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / static_cast<double>(values.size() - 1);
}

Estimate estimate_of(std::vector<double> values) {
  if (values.size() < 3) return {low_median(values), std::nullopt};
  std::sort(values.begin(), values.end());
  const std::size_t cut = values.size() / 5;
  const std::vector<double> kept(values.begin() + static_cast<std::ptrdiff_t>(cut),
                                 values.end() - static_cast<std::ptrdiff_t>(cut));
  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  const auto kept_count = static_cast<double>(kept.size());
  const double squares = variance_of(values) * static_cast<double>(values.size() - 1);
  const double standard_error = std::sqrt(squares / (kept_count * (kept_count - 1)));
  return {cut == 0 ? low_median(kept) : mean_of(kept), student_95(kept.size() - 1) * standard_error};
}

// The finite series for whole degrees of freedom.
double student_tail(double t, std::size_t degrees_of_freedom) {
  const double angle = std::atan(std::abs(t) / std::sqrt(static_cast<double>(degrees_of_freedom)));
  const double cosine = std::cos(angle);
  const bool odd = degrees_of_freedom % 2 == 1;
  double term = odd ? cosine : 1;
  double sum = 0;
  for (std::size_t power = odd ? 1 : 0; power + 2 <= degrees_of_freedom; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  const double inside = odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
  return std::max(0.0, 1 - inside);
}

std::uint64_t scramble(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31U);
}

}  // namespace gpuscope::tuning
