#pragma once

#include <cstdint>
#include <string>

#include "platform/threads.hpp"

// Locks that all of a machine's users share, and that end with their holders. Files are never written or removed.
namespace gpuscope::platform {

class LockFolder {
 public:
  static std::string default_path();

  /// With `create`, a missing folder and missing files are made, open to all users whatever the umask.
  /// Throws std::invalid_argument, naming the folder and the cause. A link is refused.
  LockFolder(std::string path, bool create);
  ~LockFolder();
  LockFolder(const LockFolder&) = delete;
  LockFolder& operator=(const LockFolder&) = delete;

  const std::string& path() const { return path_; }
  /// Whether any user could remove the others' files.
  bool unprotected() const;

  /// A lock on the whole folder, held while choosing, so that nobody sees another's half-made choice.
  bool try_take_turn();
  void end_turn();

 private:
  friend class SharedLock;

  std::string path_;
  bool create_;
  std::intptr_t handle_ = -1;
};

/// A lock, and the queue for it. One whose file is missing and was not to be created is always free.
/// Failures throw std::runtime_error with the cause, such as "it is a symbolic link".
class SharedLock {
 public:
  SharedLock(const LockFolder& folder, const std::string& name);
  /// Unlocks, also for the children that inherited the handle. In a fork it only closes.
  ~SharedLock();
  SharedLock(const SharedLock&) = delete;
  SharedLock& operator=(const SharedLock&) = delete;

  bool try_lock();
  void unlock();
  std::intptr_t handle() const { return handle_; }

  /// Tickets are positive, and a lower one is earlier.
  void set_queued(std::int64_t ticket, bool queued);
  bool anyone_queued_before(std::int64_t ticket) const;

 private:
  std::string path_;
  std::intptr_t handle_ = -1;
  std::intptr_t queue_handle_ = -1;
  ForkWatch fork_watch_;
};

}  // namespace gpuscope::platform
