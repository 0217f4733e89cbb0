#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <system_error>

#include "platform/posix.hpp"
#include "terminal/posix.hpp"
#include "terminal/signal_target.hpp"

namespace gpuscope::terminal {

std::vector<SignalChoice> signal_choices() {
  return {{SIGTERM, "SIGTERM", "ask it to end"},
          {SIGINT, "SIGINT", "interrupt it, as Ctrl-C does"},
          {SIGKILL, "SIGKILL", "end it at once, with nothing saved"},
          {SIGSTOP, "SIGSTOP", "pause it; it keeps its GPU memory"},
          {SIGCONT, "SIGCONT", "let a paused one go on"}};
}

SignalTarget::SignalTarget(std::uint32_t pid, std::uint64_t seen_at)
    : pid_(pid), seen_at_(seen_at), handle_(platform::open_process(static_cast<pid_t>(pid))) {
  // Checked after the descriptor is open, so that what is held is what was checked.
  const std::string_view cause = objection();
  if (cause.empty()) return;
  if (handle_ >= 0) ::close(static_cast<int>(handle_));
  throw std::runtime_error(std::string(cause));
}

SignalTarget::~SignalTarget() {
  if (handle_ >= 0) ::close(static_cast<int>(handle_));
}

void SignalTarget::send(const SignalChoice& signal) const {
  if (const std::string_view cause = objection(); !cause.empty()) throw std::runtime_error(std::string(cause));
  const bool sent = handle_ >= 0 ? signal_process(static_cast<int>(handle_), signal.number)
                                 : ::kill(static_cast<pid_t>(pid_), signal.number) == 0;
  if (sent) return;
  if (errno == ESRCH) throw std::runtime_error("it has ended");
  throw std::runtime_error(errno == EPERM ? "no permission" : std::generic_category().message(errno));
}

}  // namespace gpuscope::terminal
