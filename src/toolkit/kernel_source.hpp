#pragma once

#include <cstddef>
#include <string>

#include "platform/line_reader.hpp"

namespace gpuscope::cuda {

inline constexpr std::size_t longest_kernel_source = std::size_t{16} << 20U;

/// A source or PTX file as an editor saved it, as UTF-8 with LF line ends and the same line numbers. See "Text files"
/// in docs/options.md for what is replaced. Throws std::invalid_argument past the limit, and for a file that is not
/// text.
std::string read_kernel_source(LineReader lines);
/// "-" is standard input.
std::string read_kernel_source(const std::string& path);

}  // namespace gpuscope::cuda
