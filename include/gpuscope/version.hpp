#pragma once

#include <string_view>

namespace gpuscope {

/// The library's version, such as "0.2.0". The view ends in a NUL and never dangles.
std::string_view version() noexcept;

}  // namespace gpuscope
