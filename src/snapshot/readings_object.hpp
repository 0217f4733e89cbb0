#pragma once

#include <gpuscope/snapshot.hpp>

#include "support/json.hpp"

namespace gpuscope::recording {

template <class T>
Json json_value(const T& value) {
  return value;
}

/// To three decimals, which hold all that any sensor knows.
Json json_value(double value);
Json json_value(ThrottleReasons reasons);
Json json_value(const Instance& instance);
Json json_value(const Process& process);

template <class T>
Json json_value(const std::vector<T>& items) {
  return json_list(items, [](const T& item) { return json_value(item); });
}

/// An object whose every null has its reason under "unavailable".
class ReadingsObject {
 public:
  explicit ReadingsObject(Json start = Json::object()) : object_(std::move(start)) {}

  void put(std::string_view key, Json value) { object_.set(key, std::move(value)); }

  /// Leaves out one that was not asked for.
  template <class T>
  void put_reading(std::string_view key, const Reading<T>& reading) {
    if (reading.requested()) put_always(key, reading);
  }

  template <class T>
  void put_always(std::string_view key, const Reading<T>& reading) {
    put(key, reading ? json_value(*reading) : Json());
    if (!reading) reasons_.set(key, to_string(reading.reason()));
  }

  void put_unless_empty(std::string_view key, const std::string& text) {
    if (!text.empty()) put(key, text);
  }

  Json finish(bool always_with_reasons = false) {
    if (always_with_reasons || !reasons_.items().empty()) put("unavailable", std::move(reasons_));
    return std::move(object_);
  }

 private:
  Json object_;
  Json reasons_ = Json::object();
};

}  // namespace gpuscope::recording
