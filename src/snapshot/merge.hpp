#pragma once

#include <gpuscope/snapshot.hpp>

namespace gpuscope {

/// Adds what a later source knows of the same GPU. The earlier value stays, unless the metric is `preferred`.
void merge_gpu(Gpu& gpu, Gpu later, const MetricSet& preferred);

}  // namespace gpuscope
