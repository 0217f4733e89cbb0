#include "cli/command.hpp"
#include "cli/output.hpp"
#include "manual/man_page.hpp"

namespace gpuscope::app {
namespace {

int run_manual(const Arguments& arguments) {
  Output(arguments).write(man_page(all_commands()));
  return exit_done;
}

}  // namespace

Command manual_command() {
  return {
      .name = "manual",
      .topic = Topic::integrate,
      .summary = "Print the man page",
      .unused_options = {"--json", "--id", "--replay", "--demo", "--timeout", "--color"},
      .examples = {"gpuscope manual | man -l -"},
      .translated = false,
      .run = run_manual,
  };
}

}  // namespace gpuscope::app
