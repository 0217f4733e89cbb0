#include "serve/publisher.hpp"

#include <mutex>

#include "cli/monitoring.hpp"
#include "cli/output.hpp"
#include "snapshot/states.hpp"
#include "support/format.hpp"

namespace gpuscope::app::serve {
namespace {

std::vector<std::string> faults_of(const Snapshot& snapshot) {
  std::vector<std::string> faults;
  faults.reserve(snapshot.problems.size());
  for (const Problem& problem : snapshot.problems) faults.push_back(problem.message);
  for (const Gpu& gpu : snapshot.gpus) {
    if (is_faulty(gpu.state)) faults.push_back(format_text("GPU {} {}", gpu.index, state_clause(gpu.state)));
  }
  return faults;
}

}  // namespace

struct Publisher::Shared {
  Options options;
  PageSettings settings;
  PageWriter writer{settings};
  NoticeLog log = {};
  System* system = nullptr;
  std::mutex mutex = {};  // Guards `pages`. Only the sampling thread uses the rest.
  std::shared_ptr<const Pages> pages = std::make_shared<const Pages>(writer.before_first_sample());

  std::chrono::milliseconds step() {
    const bool first = system == nullptr;
    if (first) system = &open_leaked_system(options);
    const auto start = std::chrono::steady_clock::now();
    const Snapshot snapshot = system->sample();
    if (first) check_selection(snapshot.problems);
    log.note(faults_of(snapshot));
    auto next = std::make_shared<const Pages>(writer.next(snapshot, std::chrono::steady_clock::now() - start));
    const std::lock_guard lock(mutex);
    pages.swap(next);
    return settings.interval;
  }
};

Publisher::Publisher(Options options, const PageSettings& settings)
    : shared_(new Shared{std::move(options), settings}), ticker_({}, [shared = shared_] { return shared->step(); }) {}

std::shared_ptr<const Pages> Publisher::pages() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->pages;
}

}  // namespace gpuscope::app::serve
