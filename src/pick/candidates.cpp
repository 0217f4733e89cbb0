#include "pick/candidates.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "snapshot/states.hpp"
#include "support/format.hpp"
#include "support/unicode.hpp"

namespace gpuscope::picking {
namespace {

std::string why_unknown(const char* what, Reason reason) {
  return format_text("{} unknown ({})", what, to_string(reason));
}

std::string lasting_objection(const Gpu& gpu, const Instance* instance, const PickOptions& options) {
  if (gpu.state == State::needs_reset) return "it needs a reset";
  if (gpu.state != State::ok && gpu.state != State::asleep) return std::string(to_string(gpu.state));
  if (instance != nullptr ? instance->uuid.empty() : !gpu.uuid) return "its UUID is unknown";
  if (barring_metrics(gpu).contains(Metric::fabric_ready)) return "Fabric Manager has not joined it to its fabric";
  if (instance == nullptr && gpu.mig_enabled.value_or(false)) return "MIG is on, but it shows no instance";
  if (barring_metrics(gpu).contains(Metric::compute_mode)) return "its compute mode is 'prohibited'";
  const Reading<std::uint64_t>& total = instance != nullptr ? instance->memory_total_bytes : gpu.memory_total_bytes;
  if (total && *total < options.min_free_bytes) return format_text("it has only {} MiB in all", *total >> 20U);
  return {};
}

struct Occupants {
  std::size_t computing = 0;
  std::size_t strangers = 0;
  std::string a_stranger;
};

/// Strangers are other users' processes. One whose user is unknown counts as such, and one whose instance is
/// unknown as being on every instance.
Occupants occupants_of(const Gpu& gpu, const Instance* instance, const std::string& own_user) {
  Occupants occupants;
  if (!gpu.processes) return occupants;
  for (const Process& process : *gpu.processes) {
    const bool elsewhere =
        instance != nullptr && !process.instance_uuid.empty() && process.instance_uuid != instance->uuid;
    if (only_draws(gpu, process) || elsewhere) continue;
    ++occupants.computing;
    if (process.user && *process.user == own_user) continue;
    ++occupants.strangers;
    occupants.a_stranger = format_text("{} (pid {})", process.user.value_or("an unknown user"), process.pid);
  }
  return occupants;
}

std::string present_objection(const Candidate& candidate, const Gpu& gpu, const Occupants& occupants,
                              const PickOptions& options) {
  if (!options.share && !gpu.processes && !left_idle(gpu.processes.reason())) {
    return why_unknown("its processes are", gpu.processes.reason());
  }
  if (!options.share && occupants.strangers > 0) return "in use by " + occupants.a_stranger;
  if (occupants.computing > 0 && gpu.compute_mode.value_or("").starts_with("exclusive")) {
    return "in use, and its compute mode is exclusive";
  }
  const double max_busy = options.max_busy_percent.value_or(default_max_busy);
  const Reading<double>& busy = candidate.busy_percent;
  const bool empty_instance = candidate.is_instance && gpu.processes && occupants.computing == 0;
  if (max_busy < 100 && !busy && (options.max_busy_percent || !empty_instance)) {
    return why_unknown("its load is", busy.reason());
  }
  if (busy && std::min(*busy, 100.0) > max_busy) return format_text("{:.0f}% busy", std::ceil(*busy));
  if (options.min_free_bytes == 0) return {};
  if (!candidate.free_bytes) return why_unknown("its free memory is", candidate.free_bytes.reason());
  if (*candidate.free_bytes >= options.min_free_bytes) return {};
  return format_text("only {} MiB are free", *candidate.free_bytes >> 20U);
}

std::string exclusion_group(const Gpu& gpu, const Instance& instance) {
  if (!cuda::shows_several_instances(gpu)) return "any instance";
  return format_text("{}/{}", gpu.id, instance.gpu_instance_id.value_or(0));
}

Candidate assess(const Gpu& gpu, const Instance* instance, const PickOptions& options, const std::string& own_user) {
  const Occupants occupants = occupants_of(gpu, instance, own_user);
  Candidate candidate;
  candidate.device = {instance != nullptr ? instance->uuid : gpu.uuid.value_or(gpu.id), gpu.index, std::nullopt};
  candidate.is_instance = instance != nullptr;
  candidate.exclusion_group = instance != nullptr ? exclusion_group(gpu, *instance) : gpu.id;
  candidate.strangers = occupants.strangers;
  candidate.busy_percent = instance != nullptr ? instance->sm_active_percent : gpu.busy_percent;
  if (left_idle(candidate.busy_percent.reason())) candidate.busy_percent = 0.0;
  candidate.free_bytes = instance != nullptr ? instance->memory_free_bytes : gpu.memory_free_bytes;
  candidate.objection = lasting_objection(gpu, instance, options);
  candidate.hopeless = !candidate.objection.empty();
  if (!candidate.hopeless) candidate.objection = present_objection(candidate, gpu, occupants, options);
  return candidate;
}

/// Load counts in steps of ten, so that among GPUs that are about as idle, memory decides.
bool freer(const Candidate& left, const Candidate& right) {
  const auto rank = [](const Candidate& candidate) {
    const double load = std::max(1.0, std::ceil(candidate.busy_percent.value_or(101) / 10));
    return std::tuple(candidate.strangers, load, ~candidate.free_bytes.value_or(0));
  };
  return rank(left) < rank(right);
}

std::set<int> selected_gpus(const Snapshot& snapshot, const PickOptions& options) {
  std::set<int> indices;
  for (const std::string& selector : options.devices) {
    const Gpu* const gpu = snapshot.find(selector);
    if (gpu == nullptr) throw std::invalid_argument("no GPU matches " + in_quotes(selector));
    indices.insert(gpu->index);
  }
  return indices;
}

/// Nothing on a machine with MIG instances, whose numbers CUDA does not promise.
cuda::Visibility numbering_by_bus(const Snapshot& snapshot) {
  const cuda::Visibility all = cuda::visible_devices(snapshot, {std::nullopt, "PCI_BUS_ID"});
  return all.devices.empty() || all.devices.front().instance_uuid.empty() ? all : cuda::Visibility{};
}

std::vector<const Instance*> parts_of(const Gpu& gpu) {
  std::vector<const Instance*> parts;
  if (gpu.instances) {
    for (const Instance& instance : *gpu.instances) parts.push_back(&instance);
  }
  if (parts.empty()) parts.push_back(nullptr);
  return parts;
}

}  // namespace

Survey survey(const Snapshot& snapshot, const PickOptions& options, const cuda::VisibilitySettings& settings,
              const std::string& own_user) {
  Survey result;
  if (snapshot.gpus.empty()) return result;
  const cuda::Visibility visibility = cuda::visible_devices(snapshot, settings);
  const cuda::Visibility numbering = numbering_by_bus(snapshot);
  const bool names_them_all = visibility.devices.size() == numbering.devices.size();
  if (visibility.chosen_by_number && !visibility.certain && !names_them_all) {
    throw std::invalid_argument(
        "cannot tell which GPUs CUDA_VISIBLE_DEVICES=" + in_quotes(*settings.visible_devices) +
        " means: CUDA numbers different models by a rule of its own. Set CUDA_DEVICE_ORDER=PCI_BUS_ID, or use UUIDs");
  }
  if (visibility.rejected) result.warnings.push_back("CUDA_VISIBLE_DEVICES: " + visibility.rejected->explanation());

  const std::set<int> selected = selected_gpus(snapshot, options);
  for (const Gpu& gpu : snapshot.gpus) {
    if (gpu.vendor != "nvidia" || (!selected.empty() && !selected.contains(gpu.index))) continue;
    for (const Instance* const instance : parts_of(gpu)) {
      if (settings.visible_devices && !visibility.shows(gpu.index, instance != nullptr ? instance->uuid : "")) continue;
      result.candidates.push_back(assess(gpu, instance, options, own_user));
      result.candidates.back().device.cuda_index = numbering.ordinal_of(gpu.index);
    }
  }
  std::stable_sort(result.candidates.begin(), result.candidates.end(), freer);
  return result;
}

std::vector<const Candidate*> usable_together(const std::vector<const Candidate*>& candidates, std::size_t count) {
  std::vector<const Candidate*> gpus;
  std::vector<const Candidate*> instances;
  std::set<std::string> groups;
  for (const Candidate* const candidate : candidates) {
    if (!groups.insert(candidate->exclusion_group).second) continue;
    std::vector<const Candidate*>& kind = candidate->is_instance ? instances : gpus;
    kind.push_back(candidate);
    if (kind.size() == count) return kind;
  }
  return {};
}

}  // namespace gpuscope::picking
