#include "cards/views.hpp"
#include "cli/command.hpp"
#include "cli/monitoring.hpp"
#include "cli/output.hpp"
#include "properties/card_json.hpp"
#include "properties/properties.hpp"
#include "view/language.hpp"

namespace gpuscope::app {
namespace {

int run_info(const Arguments& arguments) {
  arguments.allow_one_of({"--json", "--device-query", "--explain"});
  Output output(arguments);
  const Inventory inventory =
      cuda::take_inventory({monitor_options(arguments, property_metrics()), true}, open_leaked_system);
  check_selection(inventory.problems);

  if (arguments.has("--json")) {
    output.write(info_json(inventory).pretty());
    return has_usable_gpu(inventory) ? exit_done : exit_no_gpu;
  }
  if (arguments.has("--device-query")) {
    set_language(Language::english);
    output.write(device_query_text(inventory));
    return inventory.replay || cuda_answered(inventory) ? exit_done : exit_no_gpu;
  }
  require_usable_gpu(inventory);
  output.write(info_text(info_json(inventory), output.style(), arguments.has("--explain")));
  notify_problems(inventory);
  return exit_done;
}

}  // namespace

Command info_command() {
  return {
      .name = "info",
      .topic = Topic::identify,
      .place = 1,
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
