#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace gpuscope::tuning {

struct Estimate {
  double value = 0;
  /// Half the width of a 95 % confidence interval. It takes three values.
  std::optional<double> uncertainty;
};

/// Each of these needs at least one value.
double mean_of(const std::vector<double>& values);
/// The mean without the lowest and highest fifth, with Tukey and McLaughlin's interval. Under five values, the median.
Estimate estimate_of(std::vector<double> values);
/// The sample variance; 0 for a single value.
double variance_of(const std::vector<double>& values);

/// The chance that Student's t lies further from 0 than `t`.
double student_tail(double t, std::size_t degrees_of_freedom);

/// SplitMix64's output function: the same well-mixed bits on every platform.
std::uint64_t scramble(std::uint64_t counter);

}  // namespace gpuscope::tuning
