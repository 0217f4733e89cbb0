#pragma once

#include <functional>
#include <gpuscope/properties.hpp>

namespace gpuscope::cuda {

/// properties(), with a System that the caller keeps: a program that is about to exit need not shut the driver down.
Inventory take_inventory(const PropertyOptions& options, const std::function<System&(Options)>& open_system);

}  // namespace gpuscope::cuda
