#include <algorithm>
#include <cmath>

#include "cards/sheet.hpp"
#include "cards/views.hpp"
#include "catalog/table.hpp"
#include "embedded/device_query_txt.hpp"
#include "platform/environment.hpp"
#include "properties/card_json.hpp"
#include "support/format.hpp"

// Scripts grep this layout, so its wording and spacing are the sample's, oddities included.
namespace gpuscope::app {
namespace {

struct QueriedDevice {
  int ordinal;
  const Properties* card;
  Json values;
};

std::string version_or_absent(const std::optional<CudaVersion>& version) {
  return version ? to_string(*version) : "N/A";
}

/// Adds the values that the layout writes in a way of its own.
void add_layout_values(QueriedDevice& device, const Inventory& inventory) {
  const Properties& card = *device.card;
  Json& values = device.values;
  values.set("ordinal", device.ordinal);
  values.set("driver_cuda", version_or_absent(inventory.cuda_driver_version));
  values.set("runtime_cuda", version_or_absent(inventory.cuda_runtime_version));
  if (card.global_memory_bytes)
    values.set("megabytes", std::round(static_cast<double>(*card.global_memory_bytes) / 0x1p20));
  if (card.sm_count) {
    const std::uint64_t per_sm = card.limits ? card.limits->fp32_cores_per_sm.value_or(0) : 0;
    values.set("padded_sms", format_text("{:03}", *card.sm_count));
    values.set("padded_cores", per_sm > 0 ? format_text("{:03}", per_sm) : "N/A");
    values.set("cores", card.cuda_cores ? Json(*card.cuda_cores) : Json("N/A"));
  }
  if (card.max_core_clock_mhz) {
    values.set("core_mhz", std::round(*card.max_core_clock_mhz));
    values.set("core_ghz", format_text("{:.2f}", static_cast<float>(*card.max_core_clock_mhz * 1000) * 1e-6F));
  }
  values.set("memory_mhz", card.max_memory_clock_mhz ? Json(std::round(*card.max_memory_clock_mhz))
                                                     : Json(card.attribute("memory_clock_rate")));
  values.set("bus_bits",
             card.memory_bus_bits ? Json(*card.memory_bus_bits) : Json(card.attribute("global_memory_bus_width")));
  if (platform::is_windows()) values.set("windows_tcc", card.attribute("tcc_driver"));
}

/// What CUDA sees, in its order. Where that order is unknown, gpuscope's index is used.
std::vector<QueriedDevice> queried_devices(const Inventory& inventory) {
  std::vector<QueriedDevice> devices;
  for (const Properties& card : inventory.gpus) {
    if (card.vendor != "nvidia" || card.cuda_ordinal.reason() == Reason::not_supported) continue;
    devices.push_back({card.cuda_ordinal.value_or(card.index), &card, properties_json(card)});
    add_layout_values(devices.back(), inventory);
  }
  std::sort(devices.begin(), devices.end(), [](const auto& a, const auto& b) { return a.ordinal < b.ordinal; });
  return devices;
}

std::string_view compute_mode_sentence(std::string_view mode) {
  if (mode == "default") return "Default (multiple host threads can use ::cudaSetDevice() with device simultaneously)";
  if (mode == "prohibited") return "Prohibited (no host thread can use ::cudaSetDevice() with this device)";
  if (mode == "exclusive_thread") {
    return "Exclusive (only one host thread in one process is able to use ::cudaSetDevice() with this device)";
  }
  if (mode == "exclusive_process") {
    return "Exclusive Process (many threads in one process is able to use ::cudaSetDevice() with this device)";
  }
  return "Unknown";
}

std::string device_section(const QueriedDevice& device) {
  std::string text = "\n";
  for (std::string_view lines = embedded::device_query_txt(); !lines.empty();) {
    if (const auto line = fill_pattern(catalog::take_until(lines, '\n'), device.values)) text += *line + '\n';
  }
  return text +
         format_text("  Compute Mode:\n     < {} >\n", compute_mode_sentence(device.card->compute_mode.value_or("")));
}

std::string peer_lines(const std::vector<QueriedDevice>& devices) {
  std::string text;
  for (const QueriedDevice& from : devices) {
    for (const QueriedDevice& to : devices) {
      if (&from == &to || !from.card->peer_ordinals) continue;
      const std::vector<int>& peers = *from.card->peer_ordinals;
      const bool reaches = std::find(peers.begin(), peers.end(), to.ordinal) != peers.end();
      text += format_text("> Peer access from {} (GPU{}) -> {} (GPU{}) : {}\n", from.card->name, from.ordinal,
                          to.card->name, to.ordinal, reaches ? "Yes" : "No");
    }
  }
  return text;
}

std::string failure_lines(const Inventory& inventory) {
  std::string text;
  if (inventory.cuda_status.value_or(0) != 0)
    text = format_text("cudaGetDeviceCount returned {}\n", *inventory.cuda_status);
  for (const Problem& problem : inventory.problems) {
    if (problem.source == "cuda") text += "-> " + problem.message + '\n';
  }
  return text + "Result = FAIL\n";
}

}  // namespace

bool cuda_answered(const Inventory& inventory) {
  return std::any_of(inventory.gpus.begin(), inventory.gpus.end(),
                     [](const Properties& card) { return !card.attributes.empty(); });
}

std::string device_query_text(const Inventory& inventory) {
  std::string text =
      "./deviceQuery Starting...\n\n CUDA Device Query (Runtime API) version (CUDART static linking)\n\n";
  const std::vector<QueriedDevice> devices = queried_devices(inventory);
  if (!devices.empty()) {
    text += format_text("Detected {} CUDA Capable device(s)\n", devices.size());
    for (const QueriedDevice& device : devices) text += device_section(device);
    text += peer_lines(devices);
    text += format_text(
        "\ndeviceQuery, CUDA Driver = CUDART, CUDA Driver Version = {}, CUDA Runtime Version = {}, NumDevs = {}\n",
        version_or_absent(inventory.cuda_driver_version), version_or_absent(inventory.cuda_runtime_version),
        devices.size());
  }
  if (inventory.replay) return text + "Result = REPLAY\n";
  return text + (cuda_answered(inventory) ? "Result = PASS\n" : failure_lines(inventory));
}

}  // namespace gpuscope::app
