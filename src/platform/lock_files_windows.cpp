#include <stdexcept>

#include "platform/environment.hpp"
#include "platform/lock_files.hpp"
#include "platform/win32.hpp"
#include "support/unicode.hpp"

// A lock is a handle that shares its file with no other, because a child can inherit that, unlike a locked range.
// The queue is locked ranges of a second file.
namespace gpuscope::platform {
namespace {

constexpr std::intptr_t no_lock_handle = -1;
constexpr std::intptr_t lock_is_taken = -2;

HANDLE lock_handle(std::intptr_t handle) { return reinterpret_cast<HANDLE>(handle); }

void close_lock_handle(std::intptr_t& handle) {
  if (handle != no_lock_handle) ::CloseHandle(lock_handle(std::exchange(handle, no_lock_handle)));
}

std::intptr_t open_lock_file(const std::string& path, DWORD sharing, bool create) {
  const std::wstring name = windows_path(path);
  OwnedHandle file(::CreateFileW(name.c_str(), GENERIC_READ, sharing, nullptr, create ? OPEN_ALWAYS : OPEN_EXISTING,
                                 FILE_FLAG_OPEN_REPARSE_POINT, nullptr));
  if (!file) {
    const DWORD error = ::GetLastError();
    if (error == ERROR_SHARING_VIOLATION) return lock_is_taken;
    if (!create && (error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND)) return no_lock_handle;
    throw std::runtime_error(windows_error_text(error));
  }
  BY_HANDLE_FILE_INFORMATION facts{};
  if (::GetFileInformationByHandle(file.get(), &facts) == 0) throw std::runtime_error("it is not a regular file");
  if ((facts.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0) throw std::runtime_error("it is a symbolic link");
  if (facts.nNumberOfLinks != 1) throw std::runtime_error("it is a hard link to another file");
  return reinterpret_cast<std::intptr_t>(file.release());
}

DWORD low_half(std::int64_t number) { return static_cast<DWORD>(number); }
DWORD high_half(std::int64_t number) { return static_cast<DWORD>(static_cast<std::uint64_t>(number) >> 32U); }

bool lock_tickets(std::intptr_t file, std::int64_t first, std::int64_t count, DWORD flags) {
  OVERLAPPED start{};
  start.Offset = low_half(first);
  start.OffsetHigh = high_half(first);
  return ::LockFileEx(lock_handle(file), flags | LOCKFILE_FAIL_IMMEDIATELY, 0, low_half(count), high_half(count),
                      &start) != 0;
}

void unlock_tickets(std::intptr_t file, std::int64_t first, std::int64_t count) {
  ::UnlockFile(lock_handle(file), low_half(first), high_half(first), low_half(count), high_half(count));
}

}  // namespace

// Every user may make files under ProgramData, and read those of the others.
std::string LockFolder::default_path() {
  return environment("ProgramData").value_or("C:\\ProgramData") + "\\gpuscope-locks";
}

LockFolder::LockFolder(std::string path, bool create) : path_(std::move(path)), create_(create) {
  const std::wstring name = windows_path(path_);
  const DWORD making_error = create && ::CreateDirectoryW(name.c_str(), nullptr) == 0 ? ::GetLastError() : 0;
  const DWORD attributes = ::GetFileAttributesW(name.c_str());
  std::string cause;
  if (attributes == INVALID_FILE_ATTRIBUTES) {
    if (create) cause = windows_error_text(making_error);
  } else if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0) {
    cause = "it is a symbolic link";
  } else if ((attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) {
    cause = "it is not a folder";
  }
  if (!cause.empty()) throw std::invalid_argument("cannot use the lock folder " + in_quotes(path_) + ": " + cause);
}

LockFolder::~LockFolder() { end_turn(); }

bool LockFolder::unprotected() const { return false; }

bool LockFolder::try_take_turn() {
  try {
    const std::intptr_t turn = open_lock_file(path_ + "\\turn", 0, create_);
    if (turn == lock_is_taken) return false;
    handle_ = turn;
  } catch (const std::runtime_error&) {
    handle_ = no_lock_handle;  // Go on without a turn: each GPU's own lock is still exclusive.
  }
  return true;
}

void LockFolder::end_turn() { close_lock_handle(handle_); }

SharedLock::SharedLock(const LockFolder& folder, const std::string& name)
    : path_(folder.path_ + '\\' + name),
      queue_handle_(open_lock_file(path_ + ".queue", FILE_SHARE_READ, folder.create_)) {
  if (queue_handle_ == lock_is_taken) throw std::runtime_error("another program keeps its queue closed");
}

SharedLock::~SharedLock() {
  unlock();
  close_lock_handle(queue_handle_);
}

bool SharedLock::try_lock() {
  const std::intptr_t file = open_lock_file(path_, 0, queue_handle_ != no_lock_handle);
  if (file != lock_is_taken) handle_ = file;
  return file != lock_is_taken;
}

void SharedLock::unlock() { close_lock_handle(handle_); }

void SharedLock::set_queued(std::int64_t ticket, bool queued) {
  if (queue_handle_ == no_lock_handle) return;
  unlock_tickets(queue_handle_, ticket, 1);  // Locks on one range add up.
  if (queued) lock_tickets(queue_handle_, ticket, 1, 0);
}

bool SharedLock::anyone_queued_before(std::int64_t ticket) const {
  if (queue_handle_ == no_lock_handle) return false;
  if (!lock_tickets(queue_handle_, 0, ticket, LOCKFILE_EXCLUSIVE_LOCK)) return true;
  unlock_tickets(queue_handle_, 0, ticket);
  return false;
}

}  // namespace gpuscope::platform
