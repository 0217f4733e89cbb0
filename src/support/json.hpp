#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <gpuscope/reading.hpp>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuscope {

/// A JSON value whose keys keep their order. nlohmann-json parses and prints it, in json.cpp alone, because
/// that header costs many seconds in each file that includes it.
class Json {
 public:
  enum class Type : std::uint8_t { null, boolean, integer, unsigned_integer, real, string, array, object };
  struct Member;

  static constexpr std::size_t deepest_nesting = 32;

  Json();
  Json(std::nullptr_t);
  Json(bool value);
  /// A whole number prints without a fraction; NaN and infinity are null.
  Json(double value);
  Json(std::string value);
  Json(std::string_view value);
  Json(const char* value);
  template <std::signed_integral Integer>
  Json(Integer value) : Json(Type::integer, static_cast<std::uint64_t>(std::int64_t{value})) {}
  template <std::unsigned_integral Integer>
  Json(Integer value) : Json(Type::unsigned_integer, value) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  template <class T>
  Json(const Reading<T>& value) : Json(value ? Json(*value) : Json()) {}
  template <class T>
  Json(const std::vector<T>& values) : Json(array()) {
    for (const T& value : values) push(Json(value));
  }
  ~Json();
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;

  static Json array();
  static Json object();
  static Json object(std::initializer_list<Member> members);
  /// Throws std::invalid_argument, saying what is wrong and where.
  static Json parse(std::string_view text);

  /// Appends to an array.
  Json& push(Json value);
  /// Adds a key to an object, or replaces its value.
  Json& set(std::string_view key, Json value);

  Type type() const { return type_; }
  bool is_null() const { return type_ == Type::null; }
  /// Each of these is empty when the value is of another type.
  std::optional<bool> as_bool() const;
  std::optional<double> as_number() const;
  std::optional<std::uint64_t> as_unsigned() const;
  std::optional<std::string_view> as_string() const;
  /// An array's items, or an object's values in the order of keys().
  const std::vector<Json>& items() const { return items_; }
  const std::vector<std::string>& keys() const { return keys_; }
  /// A null value where there is no such key.
  const Json& operator[](std::string_view key) const;
  bool contains(std::string_view key) const;

  /// One line, without a line end.
  std::string compact() const;
  /// Indented, with a final line end.
  std::string pretty() const;

 private:
  friend struct JsonBridge;
  Json(Type type, std::uint64_t bits);

  Type type_ = Type::null;
  std::uint64_t bits_ = 0;
  std::string text_;
  std::vector<std::string> keys_;
  std::vector<Json> items_;
};

struct Json::Member {
  std::string_view key;
  Json value;
};

/// A string as plain_text() makes it. Empty for any other value.
std::string text_of(const Json& value);

inline Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }
/// To the nearest of so many `steps` in 1. Null without a number.
Json rounded_json(std::optional<double> number, double steps = 1);

/// An array of what `convert` makes of each item.
template <class Items, class Convert>
Json json_list(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push(convert(item));
  return list;
}

/// What follows `"key":` in JSON text. Inside a string the quotes would be escaped.
std::optional<std::string_view> after_key(std::string_view text, std::string_view quoted_key);

}  // namespace gpuscope
