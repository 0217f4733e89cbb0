#pragma once

#include "cli/command.hpp"
#include "terminal/foreground.hpp"

namespace gpuscope::app {

/// Runs the `-- CMD...` of a command. One that cannot start ends the program with a shell's status, 126 or 127.
inline platform::ExitStatus run_trailing_command(const platform::ChildOptions& options) {
  try {
    return terminal::run_in_foreground(options);
  } catch (const platform::StartError& error) {
    throw Failure(error.status(), error.what());
  }
}

}  // namespace gpuscope::app
