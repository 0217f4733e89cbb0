#include "sources/drm/descriptor_scanner.hpp"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <ctime>

#include "platform/files.hpp"
#include "platform/processes.hpp"
#include "sources/drm/sysfs.hpp"

namespace gpuscope::sources::drm {
namespace {

constexpr std::chrono::milliseconds listing_gap{400};
// Checks run only during a sample. Half of 5 s means that, at any interval up to 5 s, a new client shows within 5 s.
constexpr std::chrono::milliseconds check_period{2500};
// Some sandboxes count CPU time coarsely, so now and then list a process's files even if it seems not to have run.
constexpr std::uint32_t checks_between_walks = 32;

std::int64_t nanoseconds_of(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

std::optional<std::int64_t> cpu_time_of(std::uint32_t pid) {
  clockid_t clock{};
  timespec used{};
  if (::clock_getcpuclockid(static_cast<pid_t>(pid), &clock) != 0 || ::clock_gettime(clock, &used) != 0) return {};
  return nanoseconds_of(used);
}

std::optional<std::int64_t> settled_change_time(const std::string& folder) {
  struct stat status{};
  // A recent time proves nothing: a second change within the file system's tick would not move it.
  if (::stat(folder.c_str(), &status) != 0 || status.st_ctim.tv_sec + 1 >= std::time(nullptr)) return std::nullopt;
  return nanoseconds_of(status.st_ctim);
}

/// Empty for a file of any other kind.
Reading<std::string> node_behind(const std::string& link) {
  constexpr std::string_view folder = "/dev/dri/";
  constexpr unsigned drm_major = 226;
  const Reading<std::string> target = platform::read_link(link);
  if (!target) return target.reason();
  if (!target->starts_with(folder)) return std::string();
  // A container may rename a node, so take the host's name from its device number.
  struct stat status{};
  if (::stat(link.c_str(), &status) == 0 && S_ISCHR(status.st_mode) && major(status.st_rdev) == drm_major) {
    const unsigned number = minor(status.st_rdev);
    return (target->find("render") != std::string::npos ? "renderD" : "card") + std::to_string(number);
  }
  return target->substr(folder.size());
}

bool holds_devices_for_others(const std::string& process_folder) {
  const std::string name = read_text(process_folder + "/comm").value_or("");
  return name == "systemd" || name == "systemd-logind" || name == "seatd" || name.starts_with("elogind");
}

}  // namespace

DescriptorScanner::DescriptorScanner(std::string root)
    : root_(std::move(root)), tree_(Tree::plain_files), sees_all_pids_(platform::in_host_pid_namespace(root_)) {
  struct statfs file_system{};
  if (::statfs((root_ + "/proc").c_str(), &file_system) != 0 || file_system.f_type != PROC_SUPER_MAGIC) return;
  const bool ours = platform::read_link(root_ + "/proc/self").value_or("") == std::to_string(platform::own_pid());
  tree_ = ours ? Tree::own_proc : Tree::foreign_proc;
  // Mounted with hidepid, /proc lists only the user's own processes.
  sees_all_pids_ = sees_all_pids_ && platform::path_exists(folder_of(1));
}

Descriptors DescriptorScanner::scan(Time now) {
  const std::lock_guard lock(mutex_);
  if (!refreshed_ || now - *refreshed_ >= listing_gap) refresh(now);
  // A program that has just opened its GPU expects to find itself at once.
  if (tree_ == Tree::own_proc) walk(platform::own_pid(), processes_[platform::own_pid()]);

  Descriptors found{{}, sees_all_pids_};
  for (const auto& [pid, process] : processes_) {
    found.complete = found.complete && !process.hidden;
    if (!process.open.empty()) found.open.insert(found.open.end(), process.open.begin(), process.open.end());
  }
  return found;
}

void DescriptorScanner::refresh(Time now) {
  refreshed_ = now;
  auto next = processes_.begin();
  for (const std::uint32_t pid : platform::list_pids(root_)) {
    while (next != processes_.end() && next->first < pid) next = processes_.erase(next);
    const bool is_new = next == processes_.end() || next->first != pid;
    Watched& process = is_new ? processes_.try_emplace(next, pid)->second : (next++)->second;
    if (!is_new && now < process.next_check) continue;
    check(pid, process);
    process.next_check = now + (is_new ? check_period * (pid % 8 + 1) / 8 : check_period);
  }
  processes_.erase(next, processes_.end());
}

void DescriptorScanner::check(std::uint32_t pid, Watched& process) const {
  const std::optional<std::int64_t> stamp = activity_stamp(pid);
  const bool walk_is_due = (++process.checks + pid) % checks_between_walks == 0;
  if (stamp && stamp == process.stamp && !walk_is_due) return;
  process.stamp = stamp;
  walk(pid, process);
}

/// It changes whenever the process may have opened a file. Nothing where we cannot tell.
std::optional<std::int64_t> DescriptorScanner::activity_stamp(std::uint32_t pid) const {
  if (tree_ == Tree::foreign_proc) return std::nullopt;
  return tree_ == Tree::own_proc ? cpu_time_of(pid) : settled_change_time(folder_of(pid) + "/fd");
}

void DescriptorScanner::walk(std::uint32_t pid, Watched& process) const {
  const std::string folder = folder_of(pid) + "/fd/";
  const Reading<std::vector<std::string>> numbers = platform::list_folder(folder);
  process.open.clear();
  process.hidden = numbers.reason() == Reason::no_permission;
  if (!numbers) return;
  for (const std::string& number : *numbers) {
    const Reading<std::string> node = node_behind(folder + number);
    process.hidden = node.reason() == Reason::no_permission;
    if (process.hidden) break;
    if (node && !node->empty()) process.open.push_back({pid, number, *node});
  }
  if (process.open.empty() || !holds_devices_for_others(folder_of(pid))) return;
  for (Descriptor& descriptor : process.open) descriptor.held_for_others = true;
}

bool DescriptorScanner::still_open(const Descriptor& descriptor) const {
  return node_behind(folder_of(descriptor.pid) + "/fd/" + descriptor.number).value_or("") == descriptor.node;
}

std::string DescriptorScanner::fdinfo_path(const Descriptor& descriptor) const {
  return folder_of(descriptor.pid) + "/fdinfo/" + descriptor.number;
}

std::string DescriptorScanner::folder_of(std::uint32_t pid) const { return root_ + "/proc/" + std::to_string(pid); }

}  // namespace gpuscope::sources::drm
