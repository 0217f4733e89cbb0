#include <algorithm>
#include <array>
#include <atomic>
#include <system_error>

#include "platform/environment.hpp"
#include "platform/files.hpp"
#include "platform/injected_library.hpp"
#include "platform/win32.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
// It needs <windows.h> first.
#include <psapi.h>

namespace gpuscope::platform {
namespace {

constexpr std::string_view offered_folder_prefix = "gpuscope-tracer-";
constexpr const char* offered_file_name = "\\gpuscope_injection.dll";

/// With a backslash at its end. CUDA may read the library's path in the ANSI code page, so ASCII is preferred.
std::string folder_for_offered_library() {
  std::array<wchar_t, MAX_PATH + 1> temporary{}, short_form{};
  ::GetTempPathW(static_cast<DWORD>(temporary.size()), temporary.data());
  ::GetShortPathNameW(temporary.data(), short_form.data(), static_cast<DWORD>(short_form.size()));
  // A volume need not keep short names. Every user may make a folder in ProgramData.
  for (const std::string& folder :
       {to_utf8(temporary.data()), to_utf8(short_form.data()), environment("ProgramData").value_or("") + '\\'}) {
    const bool ascii = std::all_of(folder.begin(), folder.end(), [](unsigned char byte) { return byte < 0x80; });
    if (ascii && folder.size() > 1 && path_exists(folder)) return folder;
  }
  return to_utf8(temporary.data());
}

/// It fails while a gpuscope offers the library, or a program has it loaded.
bool delete_offered_file(const std::string& folder) {
  return ::DeleteFileW(windows_path(folder + offered_file_name).c_str()) != 0;
}

/// Those of a gpuscope that was killed, or that its program outlived.
void remove_offered_leftovers(const std::string& parent) {
  for (const std::string& name : list_folder(parent + '.').value_or({})) {
    if (name.starts_with(offered_folder_prefix) && delete_offered_file(parent + name)) {
      ::RemoveDirectoryW(windows_path(parent + name).c_str());
    }
  }
}

using ExitFunction = void(WINAPI*)(UINT status);

std::atomic<void (*)()> function_before_exit{nullptr};

template <const ExitFunction* Original>
void WINAPI exit_after_function(UINT status) {
  if (const auto function = function_before_exit.exchange(nullptr)) function();
  (*Original)(status);
}

/// Points a loaded module's imports of one function at another.
void redirect_imports(HMODULE module, ExitFunction from, ExitFunction to) {
  if (module == nullptr || from == nullptr) return;
  auto* const base = reinterpret_cast<BYTE*>(module);
  const auto* const headers =
      reinterpret_cast<const IMAGE_NT_HEADERS*>(base + reinterpret_cast<const IMAGE_DOS_HEADER*>(base)->e_lfanew);
  const DWORD table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  if (table == 0) return;
  for (const auto* dll = reinterpret_cast<const IMAGE_IMPORT_DESCRIPTOR*>(base + table); dll->FirstThunk != 0; ++dll) {
    for (auto* slot = reinterpret_cast<ExitFunction*>(base + dll->FirstThunk); *slot != nullptr; ++slot) {
      if (*slot != from) continue;
      void* const place = static_cast<void*>(slot);
      MEMORY_BASIC_INFORMATION page{};
      ::VirtualQuery(place, &page, sizeof page);
      // Some linkers put the table among code, which other threads are running.
      const bool is_code = (page.Protect & (PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY)) != 0;
      DWORD before = 0;
      if (!::VirtualProtect(place, sizeof *slot, is_code ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE, &before)) continue;
      *slot = to;
      ::VirtualProtect(place, sizeof *slot, before, &before);
    }
  }
}

ExitFunction system_exit_function(const wchar_t* module, const char* name) {
  return reinterpret_cast<ExitFunction>(
      reinterpret_cast<void (*)()>(::GetProcAddress(::GetModuleHandleW(module), name)));
}

}  // namespace

struct OfferedLibrary::Impl {
  ~Impl() {
    held = OwnedHandle();
    if (folder.empty()) return;
    delete_offered_file(folder);
    ::RemoveDirectoryW(windows_path(folder).c_str());
  }

  std::string folder, path;
  OwnedHandle held;  ///< Keeps another gpuscope from taking the file for a leftover.
};

OfferedLibrary::OfferedLibrary(std::string_view image) : impl_(std::make_unique<Impl>()) {
  const std::string parent = folder_for_offered_library();
  const auto refuse = [&] {
    const std::error_code code = windows_error_code(::GetLastError());
    throw std::system_error(code, "cannot write a library in " + in_quotes(parent));
  };
  remove_offered_leftovers(parent);
  const std::string folder = parent + std::string(offered_folder_prefix) + random_name();
  OwnerOnlyAccess access;
  if (!::CreateDirectoryW(windows_path(folder).c_str(), access.attributes())) refuse();
  impl_->folder = folder;
  impl_->path = folder + offered_file_name;
  // Windows does not load a file that is open for writing, so a second handle holds it.
  const std::wstring file = windows_path(impl_->path);
  const OwnedHandle written(
      ::CreateFileW(file.c_str(), GENERIC_WRITE, FILE_SHARE_READ, nullptr, CREATE_NEW, 0, nullptr));
  if (!written || !write_to_handle(written.get(), image)) refuse();
  impl_->held = OwnedHandle(::CreateFileW(file.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                          OPEN_EXISTING, 0, nullptr));
  if (!impl_->held) refuse();
}

OfferedLibrary::~OfferedLibrary() = default;

const std::string& OfferedLibrary::path() const { return impl_->path; }

std::vector<std::string> loaded_library_paths() {
  std::vector<HMODULE> modules(4096);
  const auto capacity = static_cast<DWORD>(modules.size() * sizeof(HMODULE));
  DWORD bytes = 0;
  if (!::K32EnumProcessModules(::GetCurrentProcess(), modules.data(), capacity, &bytes)) return {};
  modules.resize(std::min(bytes, capacity) / sizeof(HMODULE));
  std::vector<std::string> paths;
  std::wstring wide(1U << 15U, L'\0');
  for (const HMODULE module : modules) {
    std::string path =
        to_utf8({wide.data(), ::GetModuleFileNameW(module, wide.data(), static_cast<DWORD>(wide.size()))});
    std::replace(path.begin(), path.end(), '\\', '/');
    if (!path.empty()) paths.push_back(std::move(path));
  }
  return paths;
}

// A DLL's atexit handlers run only after Windows has killed the other threads. But every C runtime, shared or static,
// ends in ExitProcess, and that in RtlExitUserProcess, which does the killing. So we step in before those two.
void call_before_exit(void (*function)()) {
  static const ExitFunction outer = system_exit_function(L"kernel32.dll", "ExitProcess");
  static const ExitFunction inner = system_exit_function(L"ntdll.dll", "RtlExitUserProcess");
  keep_this_module_loaded();
  function_before_exit = function;
  for (const HMODULE module : {::GetModuleHandleW(nullptr), ::GetModuleHandleW(L"ucrtbase.dll"),
                               ::GetModuleHandleW(L"kernel32.dll"), ::GetModuleHandleW(L"kernelbase.dll")}) {
    redirect_imports(module, outer, exit_after_function<&outer>);
    redirect_imports(module, inner, exit_after_function<&inner>);
  }
}

}  // namespace gpuscope::platform
