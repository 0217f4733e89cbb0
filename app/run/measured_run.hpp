#pragma once

#include <gpuscope/summary.hpp>
#include <string>
#include <vector>

#include "platform/child_process.hpp"
#include "summary/history.hpp"
#include "view/style.hpp"

namespace gpuscope::app {

struct MeasuredRun {
  std::string program;
  platform::ExitStatus status;
  Summary summary;
  report::History history;
};

std::string run_text(const MeasuredRun& run, const Style& style);
/// The same table for a Meter's summary, which has no samples to draw the charts from.
std::string measurement_text(const Summary& summary, const Style& style);

}  // namespace gpuscope::app
