#pragma once

#include <algorithm>
#include <vector>

namespace gpuscope {

/// The lower of the middle two, which suits times: disturbances only ever add to them. It needs at least one value.
inline double low_median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[(values.size() - 1) / 2];
}

}  // namespace gpuscope
