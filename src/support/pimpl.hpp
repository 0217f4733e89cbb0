#pragma once

#include <atomic>
#include <memory>
#include <stdexcept>

// For the classes that keep their state behind a pointer.
namespace gpuscope {

template <class Impl>
Impl& checked(const std::unique_ptr<Impl>& impl) {
  if (!impl) throw std::logic_error("this gpuscope object was moved from");
  return *impl;
}

/// Never destroys `impl`, yet keeps it reachable, so that leak checkers stay quiet.
template <class Impl>
void abandon(std::unique_ptr<Impl> impl) {
  static std::atomic<Impl*> last_abandoned{nullptr};
  Impl* const state = impl.release();
  state->abandoned_before = last_abandoned.exchange(state);
}

}  // namespace gpuscope
