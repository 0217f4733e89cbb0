#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpuscope::app {

/// A parsed command line. Options go by their long name. A bad value throws std::invalid_argument, naming the option.
class Arguments {
 public:
  std::vector<std::string> operands;
  /// What follows `--`, for a command that runs another.
  std::vector<std::string> trailing_command;

  void add(std::string_view option, std::string value);
  /// Sets a flag that was not typed.
  void imply(std::string_view flag) { implied_ = flag; }

  bool has(std::string_view option) const;
  std::optional<std::string> text(std::string_view option) const;
  /// Each value of a repeatable option, in order.
  std::vector<std::string> texts(std::string_view option) const;
  /// The comma-separated items of all its values.
  std::vector<std::string> list(std::string_view option) const;
  std::optional<std::uint64_t> count(std::string_view option) const;
  std::optional<std::uint64_t> count_from_one(std::string_view option) const;
  std::optional<std::uint64_t> size(std::string_view option) const;
  std::optional<std::chrono::milliseconds> duration(std::string_view option) const;
  /// A duration that is long enough to sample at.
  std::optional<std::chrono::milliseconds> interval(std::string_view option) const;

  /// The value as `parse` reads it.
  template <class Parse>
  auto parsed(std::string_view option, Parse parse) const -> std::optional<decltype(parse(std::string{}))> {
    const std::optional<std::string> value = text(option);
    if (!value) return std::nullopt;
    try {
      return parse(*value);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(std::string(option) + ": " + error.what());
    }
  }

  /// Refuses two of these together.
  void allow_one_of(std::initializer_list<std::string_view> options) const;
  /// Refuses any of these that was typed. `why` follows its name.
  void refuse(std::initializer_list<std::string_view> options, std::string_view why) const;

 private:
  bool was_typed(std::string_view option) const { return !texts(option).empty(); }

  std::vector<std::pair<std::string, std::string>> given_;
  std::string implied_;
};

}  // namespace gpuscope::app
