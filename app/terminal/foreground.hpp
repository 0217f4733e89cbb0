#pragma once

#include "platform/child_process.hpp"

namespace gpuscope::terminal {

/// Runs a command as if it stood in our place. Signals sent to us go to it, and on Linux the processes that it orphans
/// stay our descendants. Throws as ChildProcess does.
platform::ExitStatus run_in_foreground(const platform::ChildOptions& options);
/// The status for us to exit with. After Ctrl-C it does not return: we die of that too, so that a shell's loop stops.
int pass_status_on(platform::ExitStatus status);

}  // namespace gpuscope::terminal
