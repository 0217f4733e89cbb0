#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <ctime>
#include <stdexcept>
#include <system_error>

#include "platform/lock_files.hpp"
#include "support/unicode.hpp"

namespace gpuscope::platform {
namespace {

constexpr mode_t lock_folder_mode = S_ISVTX | 0777;
constexpr mode_t lock_file_mode = 0444;
// Above the descriptors that shell scripts redirect, since a command inherits it.
constexpr int lowest_lock_descriptor = 10;

/// Another user may be between making the folder and opening it to all.
void wait_while_being_made(const std::string& path) {
  for (int attempt = 0; attempt < 50; ++attempt) {
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid == ::geteuid()) return;
    if ((status.st_mode & S_IWOTH) != 0 || std::time(nullptr) - status.st_ctime > 2) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void require_plain_file(const struct stat& status) {
  if (S_ISLNK(status.st_mode)) throw std::runtime_error("it is a symbolic link");
  if (!S_ISREG(status.st_mode)) throw std::runtime_error("it is not a regular file");
  if (status.st_nlink != 1) throw std::runtime_error("it is a hard link to another file");
}

/// -1 for a missing file that was not to be created.
int open_lock_file(int folder, const char* name, bool create) {
  constexpr int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
  struct stat status{};
  if (::fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
    require_plain_file(status);  // Merely opening a FIFO or a device has effects.
  } else if (errno == ENOENT) {
    if (!create) return -1;
    const int made = ::openat(folder, name, flags | O_CREAT | O_EXCL, lock_file_mode);
    if (made < 0 && errno != EEXIST) throw std::runtime_error(std::generic_category().message(errno));
    if (made >= 0) {
      ::fchmod(made, lock_file_mode);
      ::close(made);
    }
  }
  const int opened = ::openat(folder, name, flags);
  const int moved = opened < 0 ? -1 : ::fcntl(opened, F_DUPFD_CLOEXEC, lowest_lock_descriptor);
  const int error = errno;
  if (opened >= 0) ::close(opened);
  if (moved < 0) throw std::runtime_error(std::generic_category().message(error));
  if (::fstat(moved, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1) return moved;
  ::close(moved);
  throw std::runtime_error("it was replaced while being opened");
}

// A place in the queue is a read lock on the byte at its ticket. That needs no writing, and is independent of flock().
struct flock ticket_range(int type, std::int64_t first, std::int64_t count) {
  struct flock range{};
  range.l_type = static_cast<short>(type);
  range.l_whence = SEEK_SET;
  range.l_start = first;
  range.l_len = count;
  return range;
}

}  // namespace

// Not TMPDIR, which differs between users, nor /run/lock, which only root may write on some systems.
std::string LockFolder::default_path() { return "/tmp/gpuscope-locks"; }

LockFolder::LockFolder(std::string path, bool create) : path_(std::move(path)), create_(create) {
  while (path_.size() > 1 && path_.back() == '/') path_.pop_back();  // With it, even O_NOFOLLOW follows.
  const bool made = create && ::mkdir(path_.c_str(), lock_folder_mode) == 0;
  const int making_error = errno;
  wait_while_being_made(path_);
  const int folder = ::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  handle_ = folder;
  if (folder >= 0 && made) ::fchmod(folder, lock_folder_mode);
  if (folder >= 0 || (errno == ENOENT && !create)) return;

  std::string cause = std::generic_category().message(errno == ENOENT ? making_error : errno);
  struct stat status{};
  if (::lstat(path_.c_str(), &status) == 0 && S_ISLNK(status.st_mode)) cause = "it is a symbolic link";
  throw std::invalid_argument("cannot use the lock folder " + in_quotes(path_) + ": " + cause);
}

LockFolder::~LockFolder() {
  if (handle_ >= 0) ::close(static_cast<int>(handle_));
}

bool LockFolder::unprotected() const {
  struct stat status{};
  return ::fstat(static_cast<int>(handle_), &status) == 0 && (status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH;
}

bool LockFolder::try_take_turn() {
  return ::flock(static_cast<int>(handle_), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void LockFolder::end_turn() { ::flock(static_cast<int>(handle_), LOCK_UN); }

SharedLock::SharedLock(const LockFolder& folder, const std::string& name)
    : handle_(folder.handle_ < 0 ? -1 : open_lock_file(static_cast<int>(folder.handle_), name.c_str(), folder.create_)),
      queue_handle_(handle_) {}

SharedLock::~SharedLock() {
  if (handle_ < 0) return;
  if (!fork_watch_.forked()) unlock();
  ::close(static_cast<int>(handle_));
}

bool SharedLock::try_lock() {
  if (handle_ < 0 || ::flock(static_cast<int>(handle_), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw std::runtime_error("it cannot be locked: " + std::generic_category().message(errno));
  return false;
}

void SharedLock::unlock() { ::flock(static_cast<int>(handle_), LOCK_UN); }

void SharedLock::set_queued(std::int64_t ticket, bool queued) {
  struct flock place = ticket_range(queued ? F_RDLCK : F_UNLCK, ticket, 1);
  ::fcntl(static_cast<int>(queue_handle_), F_OFD_SETLK, &place);
}

bool SharedLock::anyone_queued_before(std::int64_t ticket) const {
  struct flock earlier = ticket_range(F_WRLCK, 0, ticket);
  return ::fcntl(static_cast<int>(queue_handle_), F_OFD_GETLK, &earlier) == 0 && earlier.l_type != F_UNLCK;
}

}  // namespace gpuscope::platform
