#define FMT_HEADER_ONLY
#include "support/format.hpp"

#include <fmt/format.h>

namespace gpuscope {

std::string format_packed(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace gpuscope
