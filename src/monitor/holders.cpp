#include <algorithm>

#include "monitor/process_namer.hpp"
#include "monitor/snapshot_source.hpp"
#include "platform/files.hpp"
#include "platform/processes.hpp"

namespace gpuscope {

Holders find_holders(const std::vector<std::string>& device_files, bool every_nvidia_file) {
  const std::string root = platform::system_root();
  const std::uint32_t own_pid = platform::own_pid();
  if (platform::open_device_files(root, own_pid).reason() == Reason::not_supported) return {Reason::not_supported};

  Holders found{std::vector<Holder>{}};
  ProcessNamer namer({});
  for (const std::uint32_t pid : platform::list_pids(root)) {
    if (pid == own_pid) continue;
    Reading<std::vector<std::string>> files = platform::open_device_files(root, pid);
    if (files.reason() == Reason::no_permission) ++found.hidden_processes;
    if (!files) continue;
    std::erase_if(*files, [&](const std::string& file) {
      return !(every_nvidia_file && file.starts_with("/dev/nvidia")) &&
             std::find(device_files.begin(), device_files.end(), file) == device_files.end();
    });
    if (files->empty()) continue;
    std::vector<Process> process{{pid}};
    namer.describe(process, {Metric::process_command});
    found.holders->push_back({std::move(process.front()), std::move(*files)});
  }
  return found;
}

}  // namespace gpuscope
