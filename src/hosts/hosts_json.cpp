#include "hosts/hosts_json.hpp"

#include <stdexcept>

#include "snapshot/snapshot_json.hpp"

namespace gpuscope::hosts {
namespace {

Json host_json(const Host& host) {
  Json json = Json::object({{"address", host.address}, {"state", to_string(host.state)}});
  std::vector<Problem> problems;
  if (host.problem) problems.push_back(*host.problem);
  if (host.snapshot) {
    Json free_gpus = Json::array();
    for (const Gpu& gpu : host.snapshot->gpus) {
      if (host.is_free(gpu).value_or(false)) free_gpus.push(gpu.index);
    }
    json.set("reader", host.reader)
        .set("age_seconds", rounded_json(*host.age_seconds, 1000))
        .set("free_gpus", std::move(free_gpus));
    const Json status = recording::to_json(*host.snapshot);
    for (const std::string& key : status.keys()) json.set(key, status[key]);
    problems.insert(problems.end(), host.snapshot->problems.begin(), host.snapshot->problems.end());
  }
  json.set("problems", recording::to_json(problems));
  return json;
}

Host host_from_json(const Json& json) {
  Host host{.address = text_of(json["address"]), .reader = text_of(json["reader"])};
  for (const HostState state : {HostState::ok, HostState::stale}) {
    if (json["state"].as_string() == to_string(state)) host.state = state;
  }
  if (host.state != HostState::ok) {
    if (json["problems"].items().empty()) throw std::invalid_argument("a host that is not ok names no problem");
    const Json& first = json["problems"].items().front();
    host.problem = {text_of(first["source"]), text_of(first["code"]), text_of(first["message"])};
  }
  if (host.state == HostState::unreachable) return host;
  Snapshot snapshot = recording::parse_snapshot(json.compact());
  if (host.problem && !snapshot.problems.empty()) snapshot.problems.erase(snapshot.problems.begin());
  host.snapshot = std::make_shared<const Snapshot>(std::move(snapshot));
  host.age_seconds = json["age_seconds"].as_number().value();
  return host;
}

}  // namespace

Json to_json(const std::vector<Host>& hosts) {
  Json document = Json::object({{"schema", recording::schema_version}});
  document.set("hosts", json_list(hosts, host_json));
  return document;
}

std::vector<Host> hosts_from_json(const Json& document) {
  if (document["hosts"].items().empty()) throw std::invalid_argument("the document has no hosts");
  std::vector<Host> hosts;
  for (const Json& host : document["hosts"].items()) hosts.push_back(host_from_json(host));
  return hosts;
}

}  // namespace gpuscope::hosts
