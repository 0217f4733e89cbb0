#pragma once

#include <gpuscope/launch.hpp>
#include <optional>
#include <vector>

#include "support/json.hpp"

namespace gpuscope {

/// [x, y, z], or null.
inline Json dim3_json(const std::optional<Dim3>& size) {
  return size ? Json(std::vector{size->x, size->y, size->z}) : Json();
}

}  // namespace gpuscope
