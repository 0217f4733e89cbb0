#include "cards/info_view.hpp"
#include "cli/command.hpp"
#include "cli/monitoring.hpp"
#include "cli/output.hpp"
#include "platform/host.hpp"
#include "properties/card_json.hpp"
#include "properties/inventory.hpp"
#include "view/language.hpp"

namespace gpuscope::app {
namespace {

Json info_document(const Inventory& inventory) {
  Json document = catalog::inventory_json(inventory);
  if (inventory.replay) return document;
  const platform::HostFacts host = platform::host_facts();
  document.set("host", Json::object({{"cpu_cores", host.cpu_cores},
                                     {"cpu_threads", host.cpu_threads},
                                     {"memory_bytes", host.memory_bytes}}));
  return document;
}

/// The inventory's states and problems, in the form that every command checks them in.
Snapshot health_of(const Inventory& inventory) {
  Snapshot snapshot{.problems = inventory.problems};
  for (const Properties& card : inventory.gpus) {
    Gpu& gpu = snapshot.gpus.emplace_back();
    gpu.index = card.index;
    gpu.uuid = card.uuid;
    gpu.state = card.attributes.empty() ? card.state : State::ok;
  }
  return snapshot;
}

int run_info(const Arguments& arguments) {
  arguments.allow_one_of({"--json", "--device-query", "--explain"});
  Output output(arguments);
  const Inventory inventory = cuda::take_inventory({monitor_options(arguments, property_metrics()), true}, open_system);
  const Snapshot health = health_of(inventory);
  check_selection(health);

  if (arguments.has("--json")) {
    output.write(info_document(inventory).pretty());
    return has_usable_gpu(health) ? exit_done : exit_no_gpu;
  }
  if (arguments.has("--device-query")) {
    set_language(Language::english);
    output.write(device_query_text(inventory));
    return inventory.replay || cuda_answered(inventory) ? exit_done : exit_no_gpu;
  }
  require_usable_gpu(health);
  output.write(info_text(info_document(inventory), output.style(), arguments.has("--explain")));
  notify_problems(health);
  return exit_done;
}

}  // namespace

Command info_command() {
  return {
      .name = "info",
      .topic = Topic::identify,
      .summary = "Say what each card is: limits, memory, peak rates and features",
      .description =
          "Shows every attribute that the CUDA driver offers, without creating a context. Without that "
          "driver it answers from NVML and the built-in tables, and says which value came from where.",
      .options = {{"--explain", "", "Add a line on what each value means for a kernel"},
                  {"--device-query", "", "Print in the layout of NVIDIA's deviceQuery sample"}},
      .examples = {"gpuscope info --explain", "gpuscope info --device-query | grep Capability",
                   "gpuscope info -i 0 --json"},
      .run = run_info,
  };
}

}  // namespace gpuscope::app
