#include "pick/pick_json.hpp"

#include "snapshot/snapshot_json.hpp"

namespace gpuscope {

Json pick_json(const Pick& picked, const std::string& names) {
  Json devices = Json::array();
  for (const PickedDevice& device : picked.devices) {
    devices.push(Json::object({{"index", device.gpu_index}, {"uuid", device.uuid}, {"cuda_index", device.cuda_index}}));
  }
  Json passed_over = Json::array();
  for (const PassedOver& device : picked.passed_over) {
    passed_over.push(Json::object({{"index", device.gpu_index}, {"uuid", device.uuid}, {"reason", device.reason}}));
  }
  return Json::object({{"schema", recording::schema_version},
                       {"replay", picked.snapshot.replay},
                       {"cuda_visible_devices", picked ? Json(names) : Json()},
                       {"gpus", devices},
                       {"refusal", picked ? Json() : Json(picked.refusal)},
                       {"passed_over", passed_over},
                       {"warnings", picked.warnings},
                       {"problems", recording::to_json(picked.snapshot.problems)}});
}

}  // namespace gpuscope
