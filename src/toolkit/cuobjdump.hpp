#pragma once

#include <string>

#include "launch/compiler_report.hpp"

namespace gpuscope::cuda {

/// Whether a regular file begins as a program, library, object file, cubin or fatbin does.
bool is_binary_file(const std::string& path);

/// The kernels and the code in such a file, as the toolkit's cuobjdump lists them. The file itself is not run.
/// Throws std::runtime_error without cuobjdump, saying how to get it, and std::invalid_argument for a file that it
/// refuses.
CompilerReport inspect_binary(const std::string& path);

}  // namespace gpuscope::cuda
