#include "platform/win32.hpp"
// They need <windows.h> first.
#include <sddl.h>
#include <shellapi.h>

#include <algorithm>
#include <array>

#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::platform {
namespace {

/// std::system_category() words its messages in the ANSI code page.
class WindowsErrors final : public std::error_category {
 public:
  const char* name() const noexcept override { return "windows"; }

  std::string message(int error) const override {
    std::array<wchar_t, 512> text{};
    const DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    const DWORD length = ::FormatMessageW(flags, nullptr, static_cast<DWORD>(error), 0, text.data(),
                                          static_cast<DWORD>(text.size()), nullptr);
    std::string words = plain_text(trim(to_utf8({text.data(), length})));
    if (words.ends_with('.')) words.pop_back();
    return (words.empty() ? "failed" : words) + " (Windows error " + std::to_string(static_cast<DWORD>(error)) + ")";
  }
};

template <class Character, class Write>
bool write_in_pieces(std::basic_string_view<Character> rest, std::size_t piece, Write write) {
  while (!rest.empty()) {
    std::size_t size = std::min(rest.size(), piece);
    if constexpr (sizeof(Character) == 2) {
      if (size < rest.size() && IS_HIGH_SURROGATE(rest[size - 1])) --size;
    }
    DWORD written = 0;
    if (!write(rest.data(), static_cast<DWORD>(size), &written)) return false;
    rest.remove_prefix(written);
  }
  return true;
}

}  // namespace

std::wstring to_utf16(std::string_view text) {
  const int size = static_cast<int>(text.size());
  std::wstring wide(text.size(), L'\0');
  // NOLINTNEXTLINE(*-stringview-data-usage)
  wide.resize(static_cast<std::size_t>(::MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size)));
  return wide;
}

std::string to_utf8(std::wstring_view text) {
  std::string bytes(text.size() * 3, '\0');
  const int size = ::WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), bytes.data(),
                                         static_cast<int>(bytes.size()), nullptr, nullptr);
  bytes.resize(static_cast<std::size_t>(size));
  return bytes;
}

std::wstring windows_path(const std::string& path) {
  constexpr DWORD longest_plain_folder = MAX_PATH - 12;
  std::wstring wide = to_utf16(path);
  const DWORD capacity = ::GetFullPathNameW(wide.c_str(), 0, nullptr, nullptr);
  if (capacity < longest_plain_folder || wide.starts_with(LR"(\\?\)")) return wide;
  std::wstring full(capacity, L'\0');
  full.resize(::GetFullPathNameW(wide.c_str(), capacity, full.data(), nullptr));
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

std::error_code windows_error_code(DWORD error) {
  switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND: return std::make_error_code(std::errc::no_such_file_or_directory);
    case ERROR_ACCESS_DENIED: return std::make_error_code(std::errc::permission_denied);
    case ERROR_DIRECTORY: return std::make_error_code(std::errc::not_a_directory);
    case is_a_folder_error: return std::make_error_code(std::errc::is_a_directory);
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return std::make_error_code(std::errc::no_space_on_device);
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
    case ERROR_PIPE_NOT_CONNECTED: return std::make_error_code(std::errc::broken_pipe);
    default: break;
  }
  static const WindowsErrors* const category = new WindowsErrors;
  return {static_cast<int>(error), *category};
}

std::string windows_error_text(DWORD error) { return windows_error_code(error).message(); }

std::vector<BYTE> user_id_of(HANDLE process) {
  HANDLE opened = nullptr;
  if (!::OpenProcessToken(process, TOKEN_QUERY, &opened)) return {};
  const OwnedHandle token(opened);
  struct {
    TOKEN_USER owner;
    std::array<BYTE, SECURITY_MAX_SID_SIZE> account;
  } answer{};
  DWORD size = 0;
  if (!::GetTokenInformation(token.get(), TokenUser, &answer, sizeof answer, &size)) return {};
  const auto* const id = static_cast<const BYTE*>(answer.owner.User.Sid);
  return {id, id + ::GetLengthSid(answer.owner.User.Sid)};
}

bool is_owned_by_our_user(HANDLE object) {
  std::vector<BYTE> user = user_id_of(::GetCurrentProcess());
  std::vector<BYTE> descriptor(sizeof(SECURITY_DESCRIPTOR) + SECURITY_MAX_SID_SIZE);
  auto size = static_cast<DWORD>(descriptor.size());
  PSID owner = nullptr;
  BOOL by_default = FALSE;
  return !user.empty() &&
         ::GetKernelObjectSecurity(object, OWNER_SECURITY_INFORMATION, descriptor.data(), size, &size) &&
         ::GetSecurityDescriptorOwner(descriptor.data(), &owner, &by_default) && owner != nullptr &&
         ::EqualSid(owner, user.data());
}

OwnerOnlyAccess::OwnerOnlyAccess() {
  std::vector<BYTE> user = user_id_of(::GetCurrentProcess());
  wchar_t* text = nullptr;
  if (!user.empty() && ::ConvertSidToStringSidW(user.data(), &text)) {
    const std::wstring id = text;
    ::LocalFree(text);
    // The owner is named, because an administrator's objects would belong to the group. "P" inherits no other rights.
    const std::wstring rules = L"O:" + id + L"D:P(A;OICI;FA;;;" + id + L")";
    if (::ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.c_str(), SDDL_REVISION_1,
                                                               &attributes_.lpSecurityDescriptor, nullptr)) {
      return;
    }
  }
  throw std::system_error(windows_error_code(::GetLastError()), "cannot restrict access to this user");
}

void keep_this_module_loaded() {
  static const wchar_t inside = 0;
  HMODULE module = nullptr;
  ::GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, &inside, &module);
}

std::vector<std::string> split_command_line(const std::wstring& line) {
  std::vector<std::string> words;
  // Given nothing, the system answers with our own program's path.
  if (line.empty()) return words;
  int count = 0;
  wchar_t** const wide = ::CommandLineToArgvW(line.c_str(), &count);
  for (int i = 0; wide != nullptr && i < count; ++i) words.push_back(to_utf8(wide[i]));
  ::LocalFree(static_cast<void*>(wide));
  return words;
}

bool write_to_handle(HANDLE handle, std::string_view bytes) {
  DWORD mode = 0;
  if (::GetConsoleMode(handle, &mode)) {
    return write_in_pieces<wchar_t>(to_utf16(bytes), 1U << 14U, [&](const wchar_t* data, DWORD size, DWORD* written) {
      return ::WriteConsoleW(handle, data, size, written, nullptr);
    });
  }
  return write_in_pieces(bytes, 1U << 24U, [&](const char* data, DWORD size, DWORD* written) {
    return ::WriteFile(handle, data, size, written, nullptr);
  });
}

}  // namespace gpuscope::platform
