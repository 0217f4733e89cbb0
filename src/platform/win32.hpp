#pragma once

#include <windows.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

// For Windows-only sources: what lies between our UTF-8 and the system's calls.
namespace gpuscope::platform {

/// Bad sequences become U+FFFD.
std::wstring to_utf16(std::string_view text);
std::string to_utf8(std::wstring_view text);
/// A path for the wide file calls, also past their limit of 260 characters.
std::wstring windows_path(const std::string& path);

/// In units of 100 ns.
inline std::uint64_t ticks_of(FILETIME time) { return std::uint64_t{time.dwHighDateTime} << 32U | time.dwLowDateTime; }

/// ERROR_DIRECTORY_NOT_SUPPORTED, which MinGW lacks.
inline constexpr DWORD is_a_folder_error = 336;
/// A GetLastError() code with a UTF-8 message. The everyday ones are those of std::errc, as on other systems.
std::error_code windows_error_code(DWORD error);
std::string windows_error_text(DWORD error);

/// Closes a kernel handle. Both of the system's values for a failure test false.
class OwnedHandle {
 public:
  explicit OwnedHandle(HANDLE handle = nullptr) : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  ~OwnedHandle() {
    if (handle_ != nullptr) ::CloseHandle(handle_);
  }
  OwnedHandle(OwnedHandle&& other) noexcept : handle_(other.release()) {}
  OwnedHandle& operator=(OwnedHandle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }

  explicit operator bool() const { return handle_ != nullptr; }
  HANDLE get() const { return handle_; }
  HANDLE release() { return std::exchange(handle_, nullptr); }

 private:
  HANDLE handle_;
};

/// The account that a process runs under, as the bytes of a SID. Empty on failure: see GetLastError().
std::vector<BYTE> user_id_of(HANDLE process);
bool is_owned_by_our_user(HANDLE object);

/// For a new object that belongs to our user, and that no other can open. A folder's files inherit that.
class OwnerOnlyAccess {
 public:
  /// Throws std::system_error.
  OwnerOnlyAccess();
  ~OwnerOnlyAccess() { ::LocalFree(attributes_.lpSecurityDescriptor); }
  OwnerOnlyAccess(const OwnerOnlyAccess&) = delete;
  OwnerOnlyAccess& operator=(const OwnerOnlyAccess&) = delete;

  SECURITY_ATTRIBUTES* attributes() { return &attributes_; }

 private:
  SECURITY_ATTRIBUTES attributes_{sizeof(SECURITY_ATTRIBUTES), nullptr, FALSE};
};

/// From here on, FreeLibrary does not unload the DLL that this code is in.
void keep_this_module_loaded();

/// A command line's words, split as the C runtime does.
std::vector<std::string> split_command_line(const std::wstring& line);
/// Writes everything: as text to a console, whatever its code page, and as the same bytes to anything else.
/// On false, see GetLastError().
bool write_to_handle(HANDLE handle, std::string_view bytes);

}  // namespace gpuscope::platform
