#include "platform/win32.hpp"
// These need <windows.h> first.
#include <sddl.h>
#include <tlhelp32.h>
#include <winternl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>

#include "platform/processes.hpp"
#include "platform/shared_library.hpp"
#include "support/unicode.hpp"

// There is no folder of processes here, so `root` means nothing.
namespace gpuscope::platform {
namespace {

using ProcessTable = std::map<std::uint32_t, ProcessStatus>;

OwnedHandle open_to_query(std::uint32_t pid) {
  return OwnedHandle(::OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid));
}

Reason reason_for_process_error(DWORD error) {
  if (error == ERROR_INVALID_PARAMETER) return Reason::ended;
  return error == ERROR_ACCESS_DENIED ? Reason::no_permission : Reason::driver_error;
}

bool query_process(HANDLE process, ULONG topic, void* answer, std::size_t size) {
  using Query = LONG NTAPI(HANDLE, ULONG, void*, ULONG, ULONG*);
  static Query* const query =
      SharedLibrary::open_first({"ntdll.dll"}, "NtQueryInformationProcess").find<Query>("NtQueryInformationProcess");
  return query != nullptr && query(process, topic, answer, static_cast<ULONG>(size), nullptr) >= 0;
}

ProcessTable read_process_table() {
  ProcessTable table;
  const OwnedHandle snapshot(::CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry{};
  entry.dwSize = sizeof entry;
  for (BOOL more = snapshot && ::Process32FirstW(snapshot.get(), &entry); more;
       more = ::Process32NextW(snapshot.get(), &entry)) {
    table[entry.th32ProcessID] = {plain_text(to_utf8(entry.szExeFile)), entry.th32ParentProcessID};
  }
  return table;
}

/// For those that we may not open, such as the desktop's dwm.exe. The table is slow to read, so it is kept a while.
Reading<ProcessStatus> status_from_table(std::uint32_t pid) {
  struct Kept {
    std::mutex lock;
    std::chrono::steady_clock::time_point until;
    ProcessTable table;
  };
  static Kept& kept = *new Kept;
  const std::lock_guard guard(kept.lock);
  const auto now = std::chrono::steady_clock::now();
  if (now >= kept.until || !kept.table.contains(pid)) {
    kept.table = read_process_table();
    kept.until = now + std::chrono::seconds(5);
  }
  const auto found = kept.table.find(pid);
  if (found == kept.table.end()) return Reason::ended;
  return found->second;
}

std::uint32_t parent_pid(HANDLE process) {
  // PROCESS_BASIC_INFORMATION, whose last field the SDKs name differently.
  std::array<ULONG_PTR, 6> basics{};
  if (!query_process(process, ProcessBasicInformation, basics.data(), sizeof basics)) return 0;
  return static_cast<std::uint32_t>(basics.back());
}

Reading<std::string> account_name(PSID account) {
  std::array<wchar_t, 257> name{};
  std::array<wchar_t, 257> domain{};
  auto name_size = static_cast<DWORD>(name.size());
  auto domain_size = static_cast<DWORD>(domain.size());
  SID_NAME_USE kind{};
  if (::LookupAccountSidW(nullptr, account, name.data(), &name_size, domain.data(), &domain_size, &kind)) {
    return plain_text(to_utf8(name.data()));
  }
  wchar_t* number = nullptr;
  if (!::ConvertSidToStringSidW(account, &number)) return Reason::driver_error;
  std::string text = to_utf8(number);
  ::LocalFree(number);
  return text;
}

Reading<std::string> user_of_process(HANDLE process) {
  std::vector<BYTE> user = user_id_of(process);
  if (user.empty()) return reason_for_process_error(::GetLastError());
  return account_name(user.data());
}

/// Holds this process and all that it starts. Null until it is asked for, and invalid where the system refused.
std::atomic<HANDLE> accounting_job{nullptr};

constexpr double seconds_per_tick = 1e-7;

double seconds_of_filetime(FILETIME time) { return static_cast<double>(ticks_of(time)) * seconds_per_tick; }

}  // namespace

std::uint32_t own_pid() { return ::GetCurrentProcessId(); }

std::string own_user() { return user_of_process(::GetCurrentProcess()).value_or(""); }

std::vector<std::uint32_t> list_pids(const std::string& /*root*/) {
  std::vector<std::uint32_t> pids;
  for (const auto& entry : read_process_table()) {
    if (entry.first != 0) pids.push_back(entry.first);
  }
  return pids;
}

Reading<ProcessStatus> process_status(const std::string& /*root*/, std::uint32_t pid) {
  const OwnedHandle process = open_to_query(pid);
  if (!process) return ::GetLastError() == ERROR_INVALID_PARAMETER ? Reason::ended : status_from_table(pid);
  DWORD exit_code = 0;
  if (::GetExitCodeProcess(process.get(), &exit_code) && exit_code != STILL_ACTIVE) return Reason::ended;

  std::array<wchar_t, 2048> image{};
  auto size = static_cast<DWORD>(image.size());
  FILETIME started{};
  FILETIME unused{};
  if (!::QueryFullProcessImageNameW(process.get(), 0, image.data(), &size) ||
      !::GetProcessTimes(process.get(), &started, &unused, &unused, &unused)) {
    return status_from_table(pid);
  }
  const std::wstring_view path(image.data(), size);
  return ProcessStatus{plain_text(to_utf8(path.substr(path.find_last_of(L'\\') + 1))), parent_pid(process.get()),
                       ticks_of(started)};
}

ProcessOrigin process_origin(const std::string& /*root*/, std::uint32_t pid) {
  const OwnedHandle process = open_to_query(pid);
  return {process ? user_of_process(process.get()) : reason_for_process_error(::GetLastError())};
}

Reading<std::vector<std::string>> process_arguments(const std::string& /*root*/, std::uint32_t pid) {
  constexpr ULONG command_line_topic = 60;
  const OwnedHandle process = open_to_query(pid);
  if (!process) return reason_for_process_error(::GetLastError());
  // The string's header, and room after it for the longest line there can be.
  std::vector<UNICODE_STRING> answer(1 + (1U << 16U) / sizeof(UNICODE_STRING));
  if (!query_process(process.get(), command_line_topic, answer.data(), answer.size() * sizeof(UNICODE_STRING))) {
    return Reason::not_supported;
  }
  const UNICODE_STRING& line = answer.front();
  std::vector<std::string> words = split_command_line({line.Buffer, line.Length / sizeof(wchar_t)});
  if (words.empty()) return Reason::not_supported;
  for (std::string& word : words) word = plain_text(word);
  return words;
}

Reading<std::vector<std::string>> open_device_files(const std::string& /*root*/, std::uint32_t /*pid*/) {
  return Reason::not_supported;
}

Reading<CpuUse> cpu_use(std::uint32_t pid) {
  const OwnedHandle process = open_to_query(pid);
  FILETIME unused{};
  FILETIME kernel{};
  FILETIME user{};
  if (!process || !::GetProcessTimes(process.get(), &unused, &unused, &kernel, &user)) {
    return reason_for_process_error(::GetLastError());
  }
  const double own = seconds_of_filetime(kernel) + seconds_of_filetime(user);
  HANDLE job = accounting_job.load();
  if (job == nullptr || pid != own_pid()) return CpuUse{own};
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION totals{};
  if (!::QueryInformationJobObject(job, JobObjectBasicAccountingInformation, &totals, sizeof totals, nullptr)) {
    return Reason::not_supported;
  }
  const auto ticks = static_cast<double>(totals.TotalKernelTime.QuadPart + totals.TotalUserTime.QuadPart);
  // Wine counts a job's processes, but not their time.
  if (ticks == 0 && totals.TotalProcesses > 1) return Reason::not_supported;
  return CpuUse{own, ticks * seconds_per_tick - own};
}

void keep_descendants_cpu_use() {
  if (accounting_job.load() != nullptr) return;
  OwnedHandle job(::CreateJobObjectW(nullptr, nullptr));
  // Otherwise a program that asks to start another outside its job would be refused.
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  const bool joined = job &&
                      ::SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits) &&
                      ::AssignProcessToJobObject(job.get(), ::GetCurrentProcess());
  accounting_job.store(joined ? job.release() : INVALID_HANDLE_VALUE);
}

bool in_host_pid_namespace(const std::string& /*root*/) { return true; }

}  // namespace gpuscope::platform
