#pragma once

#include <string_view>

#include "tune/elements.hpp"

namespace gpuscope::tuning {

struct NpyArray {
  ElementType type = ElementType::u8;
  std::string bytes;  ///< Little-endian, in C order.
};

bool looks_like_npy(std::string_view file);
/// NumPy's format, versions 1 to 3, for plain numbers and bools. Throws std::invalid_argument, saying what is wrong.
NpyArray parse_npy(std::string_view file);

}  // namespace gpuscope::tuning
