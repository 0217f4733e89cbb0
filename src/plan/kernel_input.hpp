#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/kernel_choice.hpp"

namespace gpuscope {

/// Where kernels are to be read from.
struct KernelInput {
  std::optional<std::string> path;  ///< A compiler's log, a source or a binary; "-" is a log on standard input.
  std::optional<std::string> kernel;
  std::vector<std::string> include_folders;
  std::vector<std::string> macros;
};

struct FoundKernels {
  CompilerReport report;
  /// Those that were asked for, as built for the card. None for a binary that holds only PTX.
  std::vector<ChosenKernel> chosen;
};

/// Finds nothing without a path. Throws std::invalid_argument for a file with no kernel, or none of that name, and
/// std::runtime_error where the toolkit that it needs is not installed.
FoundKernels find_kernels(const KernelInput& input, const Limits& card);

}  // namespace gpuscope
