#pragma once

#include <gpuscope/summary.hpp>
#include <string>

// One GPU's summary, for a page with report.css.
namespace gpuscope::app::report {

/// Its name, any fault, and its findings.
std::string gpu_heading_html(const Summary& summary, const GpuSummary& gpu);
std::string gpu_figures_html(const GpuSummary& gpu);

}  // namespace gpuscope::app::report
