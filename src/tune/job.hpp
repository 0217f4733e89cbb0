#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "tune/expression.hpp"
#include "tune/request.hpp"

namespace gpuscope::tuning {

/// The part of a request that every way of running a configuration shares, checked and with its defaults.
struct Job {
  Space space;
  SearchOptions search = {};
  std::optional<Dim3> work = {};
  std::string per_thread = "1";  ///< An expression.
  std::optional<std::size_t> reference = {};

  std::optional<Dim3> grid(std::size_t configuration) const;
  /// Knows the parameters, block, grid, work (each also with _x, _y, _z) and seed. It refers to this job.
  NameLookup names(std::size_t configuration, std::uint64_t seed = 0) const;
};

/// Knows only work, work_x, work_y and work_z: all that a buffer's length may depend on.
NameLookup work_names(const std::optional<Dim3>& work);

/// Both throw std::invalid_argument.
Job job_of(const TuneRequest& request);
std::string read_bytes(const std::string& path, std::uint64_t most_bytes);

/// Puts `subject` before the message of any std::invalid_argument.
template <class Action>
auto naming_errors(const std::string& subject, Action action) {
  try {
    return action();
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(subject + ": " + error.what());
  }
}

}  // namespace gpuscope::tuning
