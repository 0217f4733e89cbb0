#include "speed_test/selection.hpp"

#include <algorithm>
#include <stdexcept>

#include "catalog/partitions.hpp"
#include "cuda/visible_devices.hpp"
#include "pick/candidates.hpp"
#include "platform/processes.hpp"
#include "properties/properties.hpp"
#include "snapshot/selection.hpp"
#include "snapshot/states.hpp"
#include "support/phrase.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::speed_test {
namespace {

/// Above this, a GPU counts as in use.
constexpr double idle_busy_percent = 10;
/// A desktop that only draws is still tested up to this load.
constexpr double desktop_busy_percent = 50;

BenchFinding untested(std::string code, std::string message, std::string remedy = {}) {
  return {std::move(code), BenchStatus::skipped, std::move(message), std::move(remedy)};
}

bool is_working_nvidia(const Gpu& gpu) { return gpu.vendor == "nvidia" && !is_faulty(gpu.state); }

/// By UUID, so that each worker starts only its own GPU. Nothing where only CUDA can tell what it sees.
std::optional<std::vector<Subject>> subjects_by_readings(Snapshot& snapshot, const cuda::VisibilitySettings& settings) {
  const auto& gpus = snapshot.gpus;
  if (std::none_of(gpus.begin(), gpus.end(), [](const Gpu& gpu) { return gpu.vendor == "nvidia"; }) ||
      std::any_of(gpus.begin(), gpus.end(), [](const Gpu& gpu) { return is_working_nvidia(gpu) && !gpu.uuid; })) {
    return std::nullopt;
  }
  const cuda::Visibility visibility = cuda::visible_devices(snapshot, settings);
  if (settings.visible_devices && !visibility.certain) return std::nullopt;
  if (visibility.rejected) {
    snapshot.problems.push_back(
        {"cuda", "visible_devices", phrase("CUDA_VISIBLE_DEVICES: {:s}.", visibility.rejected->explanation())});
  }
  std::vector<Subject> subjects;
  const auto add = [&](const Gpu& gpu, const std::string& instance) {
    if (settings.visible_devices && !visibility.shows(gpu.index, instance)) return;
    subjects.push_back(
        {.before = gpu, .instance_uuid = instance, .visible_devices = instance.empty() ? *gpu.uuid : instance});
  };
  for (const Gpu& gpu : gpus) {
    if (!is_working_nvidia(gpu)) continue;
    const std::vector<Instance> instances = gpu.instances.value_or({});
    for (const Instance& instance : instances) add(gpu, instance.uuid);
    if (instances.empty()) add(gpu, "");
  }
  return subjects;
}

std::vector<Subject> subjects_by_cuda(Snapshot& snapshot, const std::vector<Chip>& chips) {
  std::vector<Subject> subjects;
  for (const Chip& chip : chips) {
    cuda::DeviceAnswers device;
    if (!chip.uuid.empty()) device.uuid = chip.uuid;
    if (!chip.pci_bus_id.empty()) device.pci_bus_id = chip.pci_bus_id;
    const Gpu& gpu = *snapshot.find(std::to_string(cuda::place_device(snapshot, device)));
    const Instance* const instance = cuda::instance_of(gpu, device);
    subjects.push_back({.before = gpu,
                        .instance_uuid = instance != nullptr ? instance->uuid : "",
                        .ordinal = static_cast<int>(subjects.size()),
                        .chip = chip});
  }
  return subjects;
}

/// For a GPU that CUDA does not offer.
BenchFinding why_unseen(const Gpu& gpu, const cuda::VisibilitySettings& settings) {
  if (gpu.vendor != "nvidia") return untested("not_cuda", phrase("The tests need CUDA, which only NVIDIA's GPUs run."));
  if (!settings.visible_devices)
    return untested("hidden", phrase("CUDA does not see it."), phrase("'gpuscope doctor' looks closer."));
  return untested("hidden",
                  phrase("CUDA_VISIBLE_DEVICES is {}, which leaves it out.", in_quotes(*settings.visible_devices)),
                  phrase("Unset that variable to test it."));
}

std::optional<BenchFinding> obstacle_in(const Subject& subject) {
  const Gpu& gpu = subject.before;
  if (is_faulty(gpu.state)) {
    return BenchFinding{std::string(to_string(gpu.state)), BenchStatus::fault,
                        phrase("It {:s}, so it was not tested.", state_clause(gpu.state)),
                        phrase("'gpuscope doctor' looks closer.")};
  }
  if (barring_metrics(gpu).contains(Metric::compute_mode)) {
    return untested("prohibited", phrase("Its compute mode is 'prohibited', so no program can compute on it."),
                    phrase("'sudo nvidia-smi -i {} -c DEFAULT' allows that again.", gpu.index));
  }
  if (subject.instance_uuid.empty() && gpu.mig_enabled.value_or(false) && gpu.instances) {
    return untested("no_instance", phrase("MIG is on, but it has no instance to compute on."),
                    phrase("Create one, or turn MIG off."));
  }
  return std::nullopt;
}

/// Some boards are named like a vGPU's profile: "PG506-232".
bool is_virtual(const std::string& lower_name) {
  if (!catalog::vgpu_name(lower_name)) return false;
  const std::vector<Model> models = find_model(lower_name);
  return std::none_of(models.begin(), models.end(),
                      [&](const Model& model) { return lower_name.ends_with(ascii_lower(model.name)); });
}

std::string process_names(const std::vector<const Process*>& processes) {
  constexpr std::size_t most_named = 3;
  std::vector<std::string> names;
  for (const Process* process : processes) {
    if (names.size() == most_named)
      return phrase("{:s} and {:d} more", join(names, ", "), processes.size() - most_named);
    names.push_back(process->name ? phrase("{} (pid {:d})", *process->name, process->pid)
                                  : phrase("a process (pid {:d})", process->pid));
  }
  return join(names, ", ");
}

}  // namespace

MetricSet selection_metrics() {
  return {Metric::processes,    Metric::instances,   Metric::busy_percent,
          Metric::compute_mode, Metric::mig_enabled, Metric::recovery_action};
}

std::vector<Subject> choose_subjects(Snapshot& snapshot, const std::vector<std::string>& selectors,
                                     const std::function<std::vector<Chip>()>& ask_cuda) {
  const auto settings = cuda::VisibilitySettings::from_environment();
  std::optional<std::vector<Subject>> by_readings = subjects_by_readings(snapshot, settings);
  std::vector<Subject> subjects = by_readings ? std::move(*by_readings) : subjects_by_cuda(snapshot, ask_cuda());

  const Selection named = snapshot.gpus.empty() ? Selection{} : select_gpus(snapshot.gpus, selectors);
  check_selection(named.problems);
  snapshot.problems.insert(snapshot.problems.end(), named.problems.begin(), named.problems.end());
  if (!selectors.empty())
    std::erase_if(subjects, [&](const Subject& subject) { return !named.contains(subject.before.index); });
  for (Subject& subject : subjects) subject.obstacle = obstacle_in(subject);
  for (const Gpu& gpu : snapshot.gpus) {
    if (std::any_of(subjects.begin(), subjects.end(),
                    [&](const Subject& subject) { return subject.before.index == gpu.index; }))
      continue;
    const bool is_broken = gpu.vendor == "nvidia" && is_faulty(gpu.state);
    if (selectors.empty() ? !is_broken || settings.visible_devices : !named.contains(gpu.index)) continue;
    Subject& subject = subjects.emplace_back(Subject{.before = gpu});
    subject.obstacle = is_broken ? obstacle_in(subject) : why_unseen(gpu, settings);
  }
  if (subjects.empty() && by_readings && settings.visible_devices) {
    snapshot.problems.push_back(
        {"cuda", "no_devices",
         phrase("CUDA_VISIBLE_DEVICES is {}, which leaves no GPU.", in_quotes(*settings.visible_devices))});
  }
  std::stable_sort(subjects.begin(), subjects.end(),
                   [](const Subject& a, const Subject& b) { return a.before.index < b.before.index; });
  return subjects;
}

std::vector<const Process*> computing_on(const Subject& subject, const Gpu& gpu) {
  std::vector<const Process*> found;
  if (!gpu.processes) return found;
  for (const Process& process : *gpu.processes) {
    const bool elsewhere = !process.instance_uuid.empty() && process.instance_uuid != subject.instance_uuid;
    // A caller that merely holds a context, as a Python session does, is nobody else. Its work would show as busy.
    const bool is_caller = !process.foreign_pid && process.pid == platform::own_pid();
    if (!elsewhere && !is_caller && !picking::only_draws(gpu, process)) found.push_back(&process);
  }
  return found;
}

bool is_busy_without_cause(const Subject& subject) {
  return !subject.obstacle && subject.instance_uuid.empty() &&
         subject.before.busy_percent.value_or(0) > idle_busy_percent && computing_on(subject, subject.before).empty();
}

void consider_other_users(Subject& subject, bool force) {
  const Gpu& gpu = subject.before;
  const std::vector<const Process*> others = computing_on(subject, gpu);
  subject.earlier_processes = others.size();
  if (subject.obstacle || (others.empty() && !is_busy_without_cause(subject))) return;
  const double busy = gpu.busy_percent.value_or(0);
  const std::string users = others.empty() ? phrase("other work keeps it {:.0f}% busy", busy)
                                           : phrase("others compute on it: {:s}", process_names(others));
  const auto draws = [](const Process& process) { return process.graphics; };
  const bool is_desktop = others.empty() && busy <= desktop_busy_percent && gpu.processes &&
                          std::any_of(gpu.processes->begin(), gpu.processes->end(), draws);
  if (force || is_desktop) {
    subject.unjudged = users;
    return;
  }
  subject.obstacle = untested("in_use", phrase("It was left alone, because {:s}.", users),
                              phrase("Wait until it is free. --force tests it anyway: that slows the other work, takes "
                                     "nearly all free memory, and gives no verdict on speed."));
}

void take_chip(Subject& subject, Chip chip) {
  subject.chip = std::move(chip);
  const std::string name = ascii_lower(subject.chip.name);
  const bool is_instance = !subject.instance_uuid.empty() || catalog::mig_name(name);
  subject.is_partition = is_instance || is_virtual(name);
  if (subject.is_partition)
    subject.unjudged = is_instance ? phrase("it is a MIG slice of a card") : phrase("it is a virtual GPU");
}

}  // namespace gpuscope::speed_test
