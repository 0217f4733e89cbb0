#include "properties/properties.hpp"

#include <algorithm>
#include <array>

#include "catalog/limits.hpp"
#include "catalog/partitions.hpp"
#include "catalog/queries.hpp"
#include "catalog/table.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace gpuscope::cuda {
namespace {

void set_origin(Properties& card, std::string_view key, Origin origin) {
  std::erase_if(card.origins, [&](const PropertyOrigin& earlier) { return earlier.key == key; });
  card.origins.push_back({std::string(key), origin});
}

/// Sets fields from one origin. A missing value leaves what an earlier origin gave.
struct Setter {
  Properties& card;
  Origin origin;

  template <class T, class Value>
  void operator()(Reading<T> Properties::* field, std::string_view key, const Value& value) const {
    if (value) {
      card.*field = static_cast<T>(*value);
      set_origin(card, key, origin);
    } else if constexpr (requires { value.reason(); }) {
      if (!(card.*field) && value.requested()) card.*field = value.reason();
    }
  }
};

// Keeps a field and its key from drifting apart.
#define GPUSCOPE_PROPERTY(name) &Properties::name, #name

void take_readings(Properties& card, const Gpu& gpu, const Instance* instance) {
  // Of the sources that know NVIDIA's cards, only NVML gives a UUID.
  const bool is_nvmls = gpu.vendor == "nvidia" && gpu.uuid.reason() != Reason::not_supported;
  const Setter set{card, is_nvmls ? Origin::nvml : Origin::system};
  set(GPUSCOPE_PROPERTY(pci_bus_id), gpu.pci_bus_id);
  set(GPUSCOPE_PROPERTY(pci_id), gpu.pci_id);
  set(GPUSCOPE_PROPERTY(driver_version), gpu.driver_version);
  set(GPUSCOPE_PROPERTY(compute_capability), parse_compute_capability(gpu.compute_capability.value_or("")));
  set(GPUSCOPE_PROPERTY(max_core_clock_mhz), gpu.max_core_clock_mhz);
  set(GPUSCOPE_PROPERTY(max_memory_clock_mhz), gpu.max_memory_clock_mhz);
  set(GPUSCOPE_PROPERTY(compute_mode), gpu.compute_mode);
  set(GPUSCOPE_PROPERTY(ecc_enabled), gpu.ecc_enabled);
  if (gpu.memory_total_bytes) set(GPUSCOPE_PROPERTY(integrated), std::optional(gpu.memory_kind == MemoryKind::unified));
  if (instance != nullptr) {
    set(GPUSCOPE_PROPERTY(uuid), std::optional(instance->uuid));
    set(GPUSCOPE_PROPERTY(global_memory_bytes), instance->memory_total_bytes);
    set(GPUSCOPE_PROPERTY(memory_free_bytes), instance->memory_free_bytes);
    return;
  }
  Reading<std::uint64_t> usable = gpu.memory_total_bytes;
  if (usable) *usable -= std::min(*usable, gpu.memory_reserved_bytes.value_or(0));
  set(GPUSCOPE_PROPERTY(uuid), gpu.uuid);
  set(GPUSCOPE_PROPERTY(global_memory_bytes), usable);
  set(GPUSCOPE_PROPERTY(memory_free_bytes), gpu.memory_free_bytes);
  set(GPUSCOPE_PROPERTY(memory_bus_bits), gpu.memory_bus_bits);
  if (gpu.vendor == "nvidia" && gpu.core_count.value_or(0) > 0) set(GPUSCOPE_PROPERTY(cuda_cores), gpu.core_count);
}

/// Jetsons answer 0 for what they do not know.
std::optional<double> positive_attribute(const Properties& card, std::string_view name, double divisor = 1) {
  const int value = card.attribute(name).value_or(0);
  return value > 0 ? std::optional(value / divisor) : std::nullopt;
}

void take_answers(Properties& card, const DeviceAnswers& device) {
  const Setter set{card, Origin::cuda};
  card.name = device.name.value_or(card.name);
  card.attributes = device.attributes;
  card.limits = device.limits;
  card.peer_ordinals = device.peer_ordinals;
  set_origin(card, "peer_ordinals", Origin::cuda);
  set(GPUSCOPE_PROPERTY(cuda_ordinal), std::optional(device.ordinal));
  if (!card.uuid || card.uuid.value_or("") == device.uuid) set(GPUSCOPE_PROPERTY(uuid), device.uuid);
  if (!card.pci_bus_id || *card.pci_bus_id == device.pci_bus_id) set(GPUSCOPE_PROPERTY(pci_bus_id), device.pci_bus_id);
  if (const auto id = static_cast<std::uint32_t>(card.attribute("gpu_pci_device_id").value_or(0)); id != 0) {
    set(GPUSCOPE_PROPERTY(pci_id), std::optional(format_text("{:04x}:{:04x}", id & 0xFFFFU, id >> 16U)));
  }
  if (card.limits) set(GPUSCOPE_PROPERTY(compute_capability), std::optional(card.limits->compute_capability));
  set(GPUSCOPE_PROPERTY(global_memory_bytes), device.memory_bytes);
  set(GPUSCOPE_PROPERTY(sm_count), positive_attribute(card, "multiprocessor_count"));
  set(GPUSCOPE_PROPERTY(l2_cache_bytes), positive_attribute(card, "l2_cache_size"));
  set(GPUSCOPE_PROPERTY(memory_bus_bits), positive_attribute(card, "global_memory_bus_width"));
  set(GPUSCOPE_PROPERTY(max_core_clock_mhz), positive_attribute(card, "clock_rate", 1000));
  set(GPUSCOPE_PROPERTY(max_memory_clock_mhz), positive_attribute(card, "memory_clock_rate", 1000));
  set(GPUSCOPE_PROPERTY(ecc_enabled), card.attribute("ecc_enabled"));
  set(GPUSCOPE_PROPERTY(integrated), card.attribute("integrated"));
  constexpr std::array modes{"default", "exclusive_thread", "prohibited", "exclusive_process"};
  if (const auto mode = static_cast<std::size_t>(card.attribute("compute_mode").value_or(-1)); mode < modes.size()) {
    set(GPUSCOPE_PROPERTY(compute_mode), std::optional(modes.at(mode)));
  }
}

/// The rows of a name or a PCI id that have the card's capability.
std::vector<Model> models_for(const Properties& card, const std::string& query) {
  std::vector<Model> models = models_with_name(query);
  std::erase_if(models, [&](const Model& model) {
    return card.compute_capability && model.compute_capability != *card.compute_capability;
  });
  return models;
}

/// The catalog's rows that this card may be: those that its name and its PCI id agree on, or else either's.
std::vector<Model> candidate_models(const Properties& card) {
  const std::vector<Model> named = models_for(card, card.name);
  const std::vector<Model> with_id = models_for(card, card.pci_id.value_or(""));
  std::vector<Model> models = with_id;
  std::erase_if(models, [&](const Model& model) {
    return std::none_of(named.begin(), named.end(), [&](const Model& other) { return other.name == model.name; });
  });
  if (!models.empty()) return models;
  return with_id.empty() ? named : with_id;
}

/// The MIG profile of an instance, or the one that the name of a slice or of a vGPU tells.
std::optional<std::string> slice_profile(const Properties& card, const Instance* instance) {
  if (instance != nullptr) return instance->profile;
  const std::string name = ascii_lower(card.name);
  if (const auto slice = catalog::mig_name(name)) return slice->profile;
  const auto vgpu = catalog::vgpu_name(name);
  return vgpu ? vgpu->profile : std::nullopt;
}

void note_if_unverified(Properties& card, const std::vector<Model>& models, std::string_view key) {
  const auto is_unverified = [&](const Model& model) { return catalog::lists(model.unverified, key); };
  if (std::all_of(models.begin(), models.end(), is_unverified)) card.unverified.emplace_back(key);
}

void note_limit_origins(Properties& card) {
  const auto reported = [&](int id, std::uint64_t value) {
    return std::any_of(card.attributes.begin(), card.attributes.end(), [&](const Attribute& attribute) {
      return attribute.id == id && static_cast<std::uint64_t>(attribute.value) == value;
    });
  };
  for (const catalog::LimitField& field : catalog::limit_fields) {
    set_origin(card, field.key,
               reported(field.cuda_attribute, *card.limits.*field.member) ? Origin::cuda : Origin::table);
  }
  set_origin(card, "max_warps_per_sm", card.origin_of("max_threads_per_sm").value());
  for (const char* key : {"registers_allocated_per_block", "shared_carveouts_kib", "barriers_per_sm",
                          "fp32_cores_per_sm", "fp64_cores_per_sm", "first_cuda", "last_cuda"}) {
    set_origin(card, key, Origin::table);
  }
}

void take_catalog(Properties& card, const Instance* instance) {
  const Setter set{card, Origin::table};
  const std::vector<Model> models = candidate_models(card);
  if (const auto chip = catalog::agreed(models, &Model::chip); chip != "") set(GPUSCOPE_PROPERTY(chip), chip);
  if (!card.compute_capability) {
    set(GPUSCOPE_PROPERTY(compute_capability), catalog::agreed(models, &Model::compute_capability));
    if (card.compute_capability) note_if_unverified(card, models, "compute_capability");
  }
  if (!card.limits && card.compute_capability) card.limits = limits(*card.compute_capability);
  if (!card.limits) return;

  note_limit_origins(card);
  card.unverified.insert(card.unverified.end(), card.limits->unverified.begin(), card.limits->unverified.end());
  if (!card.limits->architecture.empty())
    set(GPUSCOPE_PROPERTY(architecture), std::optional(card.limits->architecture));
  if (card.sm_count) return;
  if (const std::optional<std::string> profile = slice_profile(card, instance)) {
    std::vector<Model> slices = models_for(card, card.pci_id.value_or(""));
    for (Model& slice : slices) catalog::narrow_to_slice(slice, *profile);
    set(GPUSCOPE_PROPERTY(sm_count), catalog::agreed(slices, &Model::sm_count).value_or(std::nullopt));
    if (card.sm_count) note_if_unverified(card, slices, "sm_count");
    return;
  }
  const std::uint64_t per_sm = card.limits->fp32_cores_per_sm.value_or(0);
  if (card.cuda_cores && per_sm > 0 && *card.cuda_cores % per_sm == 0) {
    Setter{card, Origin::derived}(GPUSCOPE_PROPERTY(sm_count), std::optional(*card.cuda_cores / per_sm));
  } else {
    set(GPUSCOPE_PROPERTY(sm_count), catalog::agreed(models, &Model::sm_count).value_or(std::nullopt));
    if (card.sm_count) note_if_unverified(card, models, "sm_count");
  }
}

void pass_on_unverified(Properties& card, std::string_view from, std::initializer_list<const char*> derived_keys) {
  if (catalog::lists(card.unverified, from))
    card.unverified.insert(card.unverified.end(), derived_keys.begin(), derived_keys.end());
}

void derive_peaks(Properties& card) {
  const Setter set{card, Origin::derived};
  // The memory clock that an integrated GPU reports is not its system memory's.
  if (card.max_memory_clock_mhz.value_or(0) > 0 && card.memory_bus_bits.value_or(0) > 0 &&
      !card.integrated.value_or(false)) {
    const double bytes_a_cycle = 2 * static_cast<double>(*card.memory_bus_bits) / 8;
    set(GPUSCOPE_PROPERTY(peak_memory_bytes_per_second),
        std::optional(*card.max_memory_clock_mhz * 1e6 * bytes_a_cycle));
  }
  const Limits known = card.limits.value_or(Limits{});
  if (card.sm_count && known.fp32_cores_per_sm) {
    set(GPUSCOPE_PROPERTY(cuda_cores), std::optional(*card.sm_count * *known.fp32_cores_per_sm));
    for (const char* factor : {"sm_count", "fp32_cores_per_sm"}) {
      pass_on_unverified(card, factor, {"cuda_cores", "peak_fp32_gflops", "peak_fp64_gflops"});
    }
  }
  if (!card.cuda_cores || card.max_core_clock_mhz.value_or(0) <= 0) return;
  const double fp32 = 2 * static_cast<double>(*card.cuda_cores) * *card.max_core_clock_mhz / 1000;
  set(GPUSCOPE_PROPERTY(peak_fp32_gflops), std::optional(fp32));
  if (const auto ratio = positive_attribute(card, "single_to_double_precision_perf_ratio")) {
    set(GPUSCOPE_PROPERTY(peak_fp64_gflops), std::optional(fp32 / *ratio));
  } else if (known.fp32_cores_per_sm && known.fp64_cores_per_sm) {
    const double share = static_cast<double>(*known.fp64_cores_per_sm) / static_cast<double>(*known.fp32_cores_per_sm);
    set(GPUSCOPE_PROPERTY(peak_fp64_gflops), std::optional(fp32 * share));
    pass_on_unverified(card, "fp64_cores_per_sm", {"peak_fp64_gflops"});
  }
}

#undef GPUSCOPE_PROPERTY

}  // namespace

Properties describe_gpu(const Gpu& gpu, const Instance* instance, const DeviceAnswers* device) {
  Properties card{.index = gpu.index, .vendor = gpu.vendor, .name = gpu.name, .state = gpu.state};
  take_readings(card, gpu, instance);
  if (device != nullptr) take_answers(card, *device);
  if (gpu.vendor == "nvidia") take_catalog(card, instance);
  derive_peaks(card);
  return card;
}

}  // namespace gpuscope::cuda
