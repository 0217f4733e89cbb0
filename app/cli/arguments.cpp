#include "cli/arguments.hpp"

#include "support/quantities.hpp"
#include "support/strings.hpp"

namespace gpuscope::app {

void Arguments::add(std::string_view option, std::string value) { given_.emplace_back(option, std::move(value)); }

bool Arguments::has(std::string_view option) const { return option == implied_ || was_typed(option); }

std::optional<std::string> Arguments::text(std::string_view option) const {
  const std::vector<std::string> values = texts(option);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::vector<std::string> Arguments::texts(std::string_view option) const {
  std::vector<std::string> values;
  for (const auto& [name, value] : given_) {
    if (name == option) values.push_back(value);
  }
  return values;
}

std::vector<std::string> Arguments::list(std::string_view option) const {
  std::vector<std::string> items;
  for (const std::string& value : texts(option)) {
    for (const std::string_view item : split(value, ',')) {
      if (!trim(item).empty()) items.emplace_back(trim(item));
    }
  }
  if (items.empty() && has(option)) throw std::invalid_argument(std::string(option) + ": the list is empty");
  return items;
}

std::optional<std::uint64_t> Arguments::count(std::string_view option) const { return parsed(option, parse_count); }

std::optional<std::uint64_t> Arguments::count_from_one(std::string_view option) const {
  const std::optional<std::uint64_t> number = count(option);
  if (number == 0U) throw std::invalid_argument(std::string(option) + ": it must be at least 1");
  return number;
}

std::optional<std::uint64_t> Arguments::size(std::string_view option) const { return parsed(option, parse_size); }

std::optional<std::chrono::milliseconds> Arguments::duration(std::string_view option) const {
  return parsed(option, parse_duration);
}

std::optional<std::chrono::milliseconds> Arguments::interval(std::string_view option) const {
  return parsed(option, [](std::string_view value) {
    const std::chrono::milliseconds length = parse_duration(value);
    check_interval(length);
    return length;
  });
}

void Arguments::allow_one_of(std::initializer_list<std::string_view> options) const {
  std::vector<std::string> given;
  for (const std::string_view option : options) {
    if (has(option)) given.emplace_back(option);
  }
  if (given.size() > 1) throw std::invalid_argument(join(given, " and ") + " cannot be used together");
}

void Arguments::refuse(std::initializer_list<std::string_view> options, std::string_view why) const {
  for (const std::string_view option : options) {
    if (was_typed(option)) throw std::invalid_argument(std::string(option).append(" ").append(why));
  }
}

}  // namespace gpuscope::app
