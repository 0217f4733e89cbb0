#pragma once

#include <cstddef>
#include <gpuscope/reading.hpp>
#include <optional>
#include <span>
#include <vector>

#include "summary/coverage.hpp"
#include "summary/time_line.hpp"

namespace gpuscope::recording {

/// The growth of the counter within each run, where power can explain it. Power readings fill in elsewhere.
class EnergyTally {
 public:
  struct Readings {
    Reading<double> counter;
    Reading<double> watts;
    Reading<double> limit_watts;
  };

  /// Steps that are alike, and what power readings say of them.
  struct Piece {
    double from = 0;
    double to = 0;
    double seconds = 0;
    bool has_power = false;
    double joules = 0;
    double least_joules = 0;
  };

  struct Run {
    std::optional<double> believed;  ///< The counter's last such reading.
    std::vector<Piece> pieces;       ///< The time since.
    /// A later reading that does not follow from it. The next one shows whether that was one bad reading,
    /// or a counter that was reset.
    std::optional<double> doubted;
    std::size_t pieces_before_doubt = 0;
    bool stands_still = false;
    Reading<double> watts;
    double peak_watts = 0;
    double limit_watts = 0;
  };

  void add(Run& run, const SampleStep& step, const Readings& readings);
  void end(Run& run);

  Reading<double> joules() const;
  bool is_estimate() const { return has_joules_ && is_estimate_; }
  const Coverage& counted() const { return counted_; }

 private:
  void read_counter(Run& run, double counter);
  void add_counted(std::span<const Piece> pieces, double from, double to);
  void add_estimated(std::span<const Piece> pieces);

  Coverage counted_;
  double joules_ = 0;
  bool has_joules_ = false;
  bool is_estimate_ = false;
  Reason why_none_ = Reason::not_requested;
};

}  // namespace gpuscope::recording
