#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tune/search.hpp"

namespace gpuscope::tuning {

/// Finds a time and results in what a program printed, line by line. The last line that matches counts.
class PrintedFigures {
 public:
  /// Throws std::invalid_argument for a pattern that is no regular expression.
  PrintedFigures(const std::string& time_pattern, const std::vector<std::string>& result_patterns);

  bool has_results() const;
  /// `failed` where a pattern matches no line. With an empty time pattern, the time is the wall clock's.
  Trial read(std::string_view printed, double wall_milliseconds) const;

 private:
  struct Patterns;
  std::shared_ptr<const Patterns> patterns_;
};

}  // namespace gpuscope::tuning
