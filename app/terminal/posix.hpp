#pragma once

#include <chrono>
#include <csignal>

// For POSIX sources only. POSIX has no call for these, so each system defines them: see posix_linux.cpp.
namespace gpuscope::terminal {

/// Sets the allocator, thread stacks and paging up for this program.
void configure_memory();
/// Returns once `descriptor` is readable, a signal has come or the time is up. A negative descriptor is never readable.
void wait_until_readable(int descriptor, std::chrono::nanoseconds patience);
/// Descendants whose parent ends become our children.
void adopt_orphans();
/// Whether a signal came from the kernel, as the terminal's do, and not from a process.
bool sent_by_kernel(const siginfo_t& info);
/// `process` is from platform::open_process. On false, see errno.
bool signal_process(int process, int signal);

}  // namespace gpuscope::terminal
