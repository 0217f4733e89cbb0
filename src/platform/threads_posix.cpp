#include <pthread.h>

#include <csignal>
#include <system_error>

#include "platform/threads.hpp"

namespace gpuscope::platform {
namespace {

std::atomic<std::uint32_t> fork_count{0};
std::atomic<bool> counting_forks{false};

class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    // A fault must still reach the program's crash handler.
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t before_{};
};

}  // namespace

std::thread start_quiet_thread(std::function<void()> work) {
  const SignalsBlocked inherited_by_the_thread;
  try {
    return std::thread(std::move(work));
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot start a thread (see the limits 'ulimit -u' and 'ulimit -v')");
  }
}

void leave_running(std::thread thread) noexcept { thread.detach(); }

ForkWatch::ForkWatch() : forks_(&fork_count), forks_at_birth_(fork_count.load()) {
  // No lock, since a fork could inherit it held. Registering twice only counts twice.
  if (!counting_forks.load()) {
    pthread_atfork(nullptr, nullptr, [] { fork_count.fetch_add(1); });
    counting_forks.store(true);
  }
}

}  // namespace gpuscope::platform
