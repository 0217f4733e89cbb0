#include "cli/command.hpp"
#include "tune/kernel/worker.hpp"

namespace gpuscope::app {

Command tune_worker_command() {
  return {.name = "tune-worker",
          .topic = Topic::hidden,
          .summary = "The process in which tune runs kernels",
          .run = [](const Arguments&) { return tuning::serve_as_worker() ? exit_done : exit_no_gpu; }};
}

}  // namespace gpuscope::app
