#include "support/json.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "support/format.hpp"
#include "support/json_long_list.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope {

/// Converts to nlohmann's values, and builds ours from its parser's events.
struct JsonBridge {
  using Foreign = nlohmann::ordered_json;

  static Foreign convert(const Json& value) {
    switch (value.type_) {
      case Json::Type::null: return nullptr;
      case Json::Type::boolean: return value.bits_ != 0;
      case Json::Type::integer: return static_cast<std::int64_t>(value.bits_);
      case Json::Type::unsigned_integer: return value.bits_;
      case Json::Type::real: return std::bit_cast<double>(value.bits_);
      case Json::Type::string: return value.text_;
      case Json::Type::array: {
        Foreign array = Foreign::array();
        for (const Json& item : value.items_) array.push_back(convert(item));
        return array;
      }
      case Json::Type::object: break;
    }
    Foreign::object_t object;
    object.reserve(value.items_.size());
    for (std::size_t i = 0; i < value.items_.size(); ++i) object.emplace_back(value.keys_[i], convert(value.items_[i]));
    return object;
  }

  static std::string print(const Json& value, int indent) {
    return convert(value).dump(indent, ' ', false, Foreign::error_handler_t::replace);
  }

  Json parse(std::string_view text) {
    Foreign::sax_parse(text.begin(), text.end(), this);
    return std::move(root);
  }

  bool null() { return place(Json()), end_value(); }
  bool boolean(bool value) { return place(Json(value)), end_value(); }
  bool number_integer(std::int64_t value) { return place(Json(value)), end_value(); }
  bool number_unsigned(std::uint64_t value) { return place(Json(value)), end_value(); }
  bool number_float(double value, const std::string& /*spelling*/) { return place(Json(value)), end_value(); }
  bool string(std::string& value) { return place(Json(value)), end_value(); }
  static bool binary(Foreign::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return enter(Json::object()); }
  bool start_array(std::size_t /*size*/) { return enter(Json::array()); }
  bool end_object() { return open.pop_back(), end_value(); }
  bool end_array() { return open.pop_back(), end_value(); }
  bool key(std::string& name) { return open.back()->keys_.push_back(name), true; }
  static bool parse_error(std::size_t position, const std::string& token, const std::exception& /*error*/) {
    throw std::invalid_argument(format_text("not valid JSON at byte {}, near {}", position, in_quotes(token)));
  }

  Json& place(Json value) {
    return open.empty() ? root = std::move(value) : open.back()->items_.emplace_back(std::move(value));
  }

  bool enter(Json container) {
    if (open.size() == Json::deepest_nesting) {
      throw std::invalid_argument(format_text("JSON is nested deeper than the limit of {}", Json::deepest_nesting));
    }
    open.push_back(&place(std::move(container)));
    return true;
  }

  bool end_value() {
    if (!take) return true;
    constexpr std::size_t most_values = 1'000'000;
    if (held + held_in_item == most_values)
      throw std::invalid_argument("JSON has more values than the limit of 1,000,000");
    const bool in_list =
        open.size() >= 2 && open[1]->type_ == Json::Type::array && !root.keys_.empty() && root.keys_.back() == list_key;
    ++(in_list ? held_in_item : held);
    if (in_list && open.size() == 2) {
      take(open[1]->items_.back());
      open[1]->items_.clear();
      held_in_item = 0;
    }
    return true;
  }

  // These four are for parse_with_list.
  std::string_view list_key;
  std::function<void(const Json&)> take;
  std::size_t held = 0, held_in_item = 0;

  Json root;
  std::vector<Json*> open;
};

Json::Json() = default;
Json::Json(std::nullptr_t) {}
Json::Json(Type type, std::uint64_t bits) : type_(type), bits_(bits) {}
Json::Json(bool value) : Json(Type::boolean, value ? 1 : 0) {}
Json::Json(std::string value) : type_(Type::string), text_(std::move(value)) {}
Json::Json(std::string_view value) : Json(std::string(value)) {}
Json::Json(const char* value) : Json(std::string(value)) {}
Json::~Json() = default;
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;

Json::Json(double value) {
  constexpr double largest_exact_integer = 9007199254740992.0;
  if (!std::isfinite(value)) return;
  const bool whole = value == std::floor(value) && std::abs(value) <= largest_exact_integer;
  type_ = whole ? Type::integer : Type::real;
  bits_ = whole ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value)) : std::bit_cast<std::uint64_t>(value);
}

Json Json::array() { return {Type::array, 0}; }
Json Json::object() { return {Type::object, 0}; }

Json Json::object(std::initializer_list<Member> members) {
  Json made = object();
  for (const Member& member : members) made.set(member.key, member.value);
  return made;
}

Json Json::parse(std::string_view text) { return JsonBridge().parse(text); }

Json parse_with_list(std::string_view text, std::string_view key, const std::function<void(const Json&)>& take) {
  JsonBridge bridge;
  bridge.list_key = key;
  bridge.take = take;
  return bridge.parse(text);
}

Json& Json::push(Json value) {
  if (type_ != Type::array) throw std::logic_error("Json::push needs an array");
  items_.push_back(std::move(value));
  return *this;
}

Json& Json::set(std::string_view key, Json value) {
  if (type_ != Type::object) throw std::logic_error("Json::set needs an object");
  const auto found = std::find(keys_.begin(), keys_.end(), key);
  if (found != keys_.end()) {
    items_[static_cast<std::size_t>(found - keys_.begin())] = std::move(value);
  } else {
    keys_.emplace_back(key);
    items_.push_back(std::move(value));
  }
  return *this;
}

std::optional<bool> Json::as_bool() const { return type_ == Type::boolean ? std::optional(bits_ != 0) : std::nullopt; }

std::optional<double> Json::as_number() const {
  switch (type_) {
    case Type::integer: return static_cast<double>(static_cast<std::int64_t>(bits_));
    case Type::unsigned_integer: return static_cast<double>(bits_);
    case Type::real: return std::bit_cast<double>(bits_);
    default: return std::nullopt;
  }
}

std::optional<std::uint64_t> Json::as_unsigned() const {
  const bool fits =
      type_ == Type::unsigned_integer || (type_ == Type::integer && static_cast<std::int64_t>(bits_) >= 0);
  return fits ? std::optional(bits_) : std::nullopt;
}

std::optional<std::string_view> Json::as_string() const {
  return type_ == Type::string ? std::optional<std::string_view>(text_) : std::nullopt;
}

const Json& Json::operator[](std::string_view key) const {
  static const Json* const absent = new Json;
  const auto found = std::find(keys_.begin(), keys_.end(), key);
  return found == keys_.end() ? *absent : items_[static_cast<std::size_t>(found - keys_.begin())];
}

bool Json::contains(std::string_view key) const { return std::find(keys_.begin(), keys_.end(), key) != keys_.end(); }

std::string Json::compact() const { return JsonBridge::print(*this, -1); }
std::string Json::pretty() const { return JsonBridge::print(*this, 2) + '\n'; }

std::string pretty_with_list(const Json& object, std::string_view key, std::size_t count,
                             const std::function<Json(std::size_t)>& item) {
  // A string holds no line end, so each one in the text is layout.
  const std::string frame = object.pretty();
  const std::string opening = format_text("\n  \"{}\": [", key);
  const std::size_t start = frame.find(opening + ']');
  if (start == std::string::npos) throw std::logic_error("pretty_with_list needs an empty list");
  std::string text = frame.substr(0, start + opening.size());
  for (std::size_t index = 0; index < count; ++index) {
    text += index == 0 ? "\n    " : ",\n    ";
    for (const char letter : JsonBridge::print(item(index), 2)) {
      text += letter;
      if (letter == '\n') text += "    ";
    }
  }
  if (count > 0) text += "\n  ";
  text.append(frame, start + opening.size());
  return text;
}

std::string text_of(const Json& value) { return plain_text(value.as_string().value_or("")); }

Json rounded_json(std::optional<double> number, double steps) {
  return number ? Json(std::round(*number * steps) / steps) : Json();
}

std::optional<std::string_view> after_key(std::string_view text, std::string_view quoted_key) {
  for (std::size_t at = text.find(quoted_key); at != std::string_view::npos; at = text.find(quoted_key, at + 1)) {
    const std::string_view rest = trim(text.substr(at + quoted_key.size()));
    if (rest.starts_with(':')) return trim(rest.substr(1));
  }
  return std::nullopt;
}

}  // namespace gpuscope
