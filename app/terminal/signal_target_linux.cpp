#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>
#include <stdexcept>
#include <system_error>

#include "platform/files.hpp"
#include "platform/processes.hpp"
#include "terminal/signal_target.hpp"

namespace gpuscope::terminal {
namespace {

// The same on x86-64 and aarch64. Linux has them from 5.3 on, and older C libraries lack their names.
constexpr long pidfd_send_signal_call = 424;
constexpr long pidfd_open_call = 434;

}  // namespace

std::vector<SignalChoice> signal_choices() {
  return {{SIGTERM, "SIGTERM", "ask it to end"},
          {SIGINT, "SIGINT", "interrupt it, as Ctrl-C does"},
          {SIGKILL, "SIGKILL", "end it at once, with nothing saved"},
          {SIGSTOP, "SIGSTOP", "pause it; it keeps its GPU memory"},
          {SIGCONT, "SIGCONT", "let a paused one go on"}};
}

std::uint64_t process_clock() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  const long ticks_per_second = ::sysconf(_SC_CLK_TCK);
  return static_cast<std::uint64_t>(now.tv_sec * ticks_per_second + now.tv_nsec * ticks_per_second / 1'000'000'000);
}

SignalTarget::SignalTarget(std::uint32_t pid, std::uint64_t seen_at)
    : pid_(pid), seen_at_(seen_at), handle_(::syscall(pidfd_open_call, pid, 0)) {
  // Checked after the descriptor is open, so that what is held is what was checked.
  const std::string_view cause = objection();
  if (cause.empty()) return;
  if (handle_ >= 0) ::close(static_cast<int>(handle_));
  throw std::runtime_error(std::string(cause));
}

SignalTarget::~SignalTarget() {
  if (handle_ >= 0) ::close(static_cast<int>(handle_));
}

std::string_view SignalTarget::objection() const {
  if (!platform::system_root().empty()) return "its pid comes from GPUSCOPE_ROOT, which may be another system's";
  if (platform::read_link("/proc/self").value_or("") != std::to_string(platform::own_pid()))
    return "/proc is another pid namespace's";
  const Reading<platform::ProcessStatus> status = platform::process_status("", pid_);
  if (!status) return status.reason() == Reason::no_permission ? "no permission" : "it has ended";
  return status->start_time < seen_at_ ? "" : "its pid now belongs to a newer process";
}

void SignalTarget::send(const SignalChoice& signal) const {
  if (const std::string_view cause = objection(); !cause.empty()) throw std::runtime_error(std::string(cause));
  const long result = handle_ >= 0 ? ::syscall(pidfd_send_signal_call, handle_, signal.number, nullptr, 0)
                                   : ::kill(static_cast<pid_t>(pid_), signal.number);
  if (result == 0) return;
  if (errno == ESRCH) throw std::runtime_error("it has ended");
  throw std::runtime_error(errno == EPERM ? "no permission" : std::generic_category().message(errno));
}

}  // namespace gpuscope::terminal
