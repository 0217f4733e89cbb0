#include "snapshot/forked.hpp"

#include "snapshot/readings.hpp"

namespace gpuscope {

Snapshot forked_snapshot(const std::vector<Gpu>& gpus, const MetricSet& wanted) {
  Snapshot snapshot;
  snapshot.time = std::chrono::system_clock::now();
  snapshot.gpus = gpus;
  for (Gpu& gpu : snapshot.gpus) {
    gpu.state = State::unknown;
    drop_unwanted(gpu, {});
    mark_unread(gpu, wanted, Reason::forked);
  }
  snapshot.problems.push_back(problem_with_remedy("gpuscope", "forked", "This object was inherited through fork().",
                                                  "Make a new one in the child."));
  return snapshot;
}

}  // namespace gpuscope
