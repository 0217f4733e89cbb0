#include <memory>

#include "platform/threads.hpp"
#include "platform/win32.hpp"

// Windows has neither fork nor signals that land on a thread of ours.
namespace gpuscope::platform {
namespace {

constinit const std::atomic<std::uint32_t> no_forks{0};

DWORD WINAPI join_left_thread(void* left) {
  const std::unique_ptr<std::thread> thread(static_cast<std::thread*>(left));
  thread->join();
  return 0;
}

}  // namespace

std::thread start_quiet_thread(std::function<void()> work) {
  // A thread that is left behind in a hung call still runs this module's code, so that must never be unloaded.
  keep_this_module_loaded();
  return std::thread(std::move(work));
}

// Detaching a thread that is just ending makes winpthreads hand its record to a new thread too early, and a later
// join or detach then fails. So a bare system thread joins it instead.
void leave_running(std::thread thread) noexcept {
  auto* const left = new std::thread(std::move(thread));  // NOLINT(bugprone-unhandled-exception-at-new)
  const OwnedHandle joiner(::CreateThread(nullptr, 0, join_left_thread, left, 0, nullptr));
}

ForkWatch::ForkWatch() : forks_(&no_forks), forks_at_birth_(0) {}

}  // namespace gpuscope::platform
