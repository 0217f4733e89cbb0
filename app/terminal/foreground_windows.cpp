#include "platform/win32.hpp"
#include "terminal/foreground.hpp"

namespace gpuscope::terminal {
namespace {

BOOL WINAPI leave_interrupt_to_child(DWORD event) { return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT; }

}  // namespace

platform::ExitStatus run_in_foreground(const platform::ChildOptions& options) {
  // The console sends Ctrl-C to the command as well.
  ::SetConsoleCtrlHandler(leave_interrupt_to_child, TRUE);
  platform::ChildProcess child(options);
  const std::optional<platform::ExitStatus> status = child.wait(platform::ChildProcess::no_deadline);
  ::SetConsoleCtrlHandler(leave_interrupt_to_child, FALSE);
  return status.value_or(platform::ExitStatus{-1});
}

int pass_status_on(platform::ExitStatus status) { return status.code; }

}  // namespace gpuscope::terminal
