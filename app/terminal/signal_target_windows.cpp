#include <stdexcept>
#include <string>

#include "platform/win32.hpp"
#include "terminal/signal_target.hpp"

namespace gpuscope::terminal {

std::vector<SignalChoice> signal_choices() { return {{1, "Terminate", "end it at once, with nothing saved"}}; }

std::uint64_t process_clock() {
  FILETIME now{};
  ::GetSystemTimeAsFileTime(&now);
  return platform::ticks_of(now);
}

// A pid is not reused while a handle to its process is open.
SignalTarget::SignalTarget(std::uint32_t pid, std::uint64_t seen_at)
    : pid_(pid),
      seen_at_(seen_at),
      handle_(reinterpret_cast<std::intptr_t>(
          ::OpenProcess(PROCESS_TERMINATE | PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE, pid_))) {
  if (handle_ == 0)
    throw std::runtime_error(::GetLastError() == ERROR_ACCESS_DENIED ? "no permission" : "it has ended");
  const std::string_view cause = objection();
  if (cause.empty()) return;
  ::CloseHandle(reinterpret_cast<HANDLE>(handle_));
  throw std::runtime_error(std::string(cause));
}

SignalTarget::~SignalTarget() { ::CloseHandle(reinterpret_cast<HANDLE>(handle_)); }

std::string_view SignalTarget::objection() const {
  auto* const process = reinterpret_cast<HANDLE>(handle_);
  if (::WaitForSingleObject(process, 0) == WAIT_OBJECT_0) return "it has ended";
  FILETIME started{};
  FILETIME unused{};
  if (::GetProcessTimes(process, &started, &unused, &unused, &unused) == 0) return "no permission";
  return platform::ticks_of(started) < seen_at_ ? "" : "its pid now belongs to a newer process";
}

void SignalTarget::send(const SignalChoice& signal) const {
  if (const std::string_view cause = objection(); !cause.empty()) throw std::runtime_error(std::string(cause));
  if (::TerminateProcess(reinterpret_cast<HANDLE>(handle_), static_cast<UINT>(signal.number)) == 0) {
    throw std::runtime_error("no permission");
  }
}

}  // namespace gpuscope::terminal
