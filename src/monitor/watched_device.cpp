#include "monitor/watched_device.hpp"

#include "monitor/process_namer.hpp"
#include "snapshot/readings.hpp"
#include "support/format.hpp"

namespace gpuscope {
namespace {

void copy_identity(const Gpu& from, Gpu& to) {
  to.id = from.id;
  to.vendor = from.vendor;
  to.name = from.name;
  to.uuid = from.uuid;
  to.pci_bus_id = from.pci_bus_id;
  to.luid = from.luid;
  to.driver_version = from.driver_version;
  to.pci_id = from.pci_id;
  to.pci_subsystem_id = from.pci_subsystem_id;
  to.memory_kind = from.memory_kind;
}

}  // namespace

struct WatchedDevice::Workspace {
  std::unique_ptr<sources::Device> device;
  ProcessNamer namer;
  MetricSet wanted;
  MetricSet needed;
  Gpu gpu;
  std::vector<std::string> device_files;

  static std::shared_ptr<Workspace> make(sources::FoundDevice& found, Workspace*& address) {
    auto workspace =
        std::make_shared<Workspace>(Workspace{std::move(found.device), ProcessNamer(std::move(found.pid_proofs))});
    address = workspace.get();
    return workspace;
  }

  void read() {
    try {
      device->read(needed, gpu);
      if (gpu.processes) namer.describe(*gpu.processes, wanted);
    } catch (const std::exception&) {
      mark_unread(gpu, needed, Reason::driver_error);
    }
  }

  void list_device_files() {
    try {
      device_files = device->device_files();
    } catch (const std::exception&) {
      device_files.clear();
    }
  }
};

WatchedDevice::WatchedDevice(std::string_view source, int position, sources::FoundDevice found)
    : source_(source),
      fallback_id_(format_text("{}-{}", source, position)),
      join_key_(found.join_key),
      preferred_(found.preferred),
      worker_(Workspace::make(found, workspace_)) {
  copy_identity(found.identity, identity_);
}

void WatchedDevice::begin_read(const MetricSet& wanted, const MetricSet& needed) {
  reading_ = !worker_.busy();
  if (!reading_) return;
  // A read that outlived its deadline may still have filled in the device's name and UUID.
  if (!workspace_->gpu.name.empty()) copy_identity(workspace_->gpu, identity_);
  workspace_->wanted = wanted;
  workspace_->needed = needed;
  workspace_->gpu = identity_;
  worker_.start([workspace = workspace_] { workspace->read(); });
}

Gpu WatchedDevice::collect(Worker::Deadline deadline) {
  const bool answered = reading_ && worker_.wait_until(deadline);
  if (answered) copy_identity(workspace_->gpu, identity_);
  Gpu gpu = answered ? std::move(workspace_->gpu) : identity_;
  if (answered) {
    workspace_->gpu.name.clear();
  } else {
    gpu.state = State::unresponsive;
  }
  last_state_ = gpu.state;
  return with_id(std::move(gpu));
}

Gpu WatchedDevice::with_id(Gpu gpu) const {
  if (gpu.id.empty()) gpu.id = gpu.uuid ? *gpu.uuid : gpu.pci_bus_id ? "pci-" + *gpu.pci_bus_id : fallback_id_;
  return gpu;
}

const std::vector<std::string>& WatchedDevice::device_files(Worker::Deadline deadline) {
  if (worker_.busy()) return device_files_;
  worker_.start([workspace = workspace_] { workspace->list_device_files(); });
  if (worker_.wait_until(deadline)) device_files_ = workspace_->device_files;
  return device_files_;
}

bool WatchedDevice::is_same_gpu(const WatchedDevice& other) const {
  if (source_ == other.source_) return false;
  const Reading<std::string>& here = identity_.pci_bus_id;
  const Reading<std::string>& there = other.identity_.pci_bus_id;
  if (here || there) return here && there && *here == *there;
  return !join_key_.empty() && join_key_ == other.join_key_;
}

}  // namespace gpuscope
