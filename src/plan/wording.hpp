#pragma once

#include <gpuscope/launch.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "support/format.hpp"

// What a plan says in words. JSON has it in English; the program translates it for its tables.
namespace gpuscope {

/// An English pattern and the values for its placeholders, kept apart so that the pattern can be translated.
class Message {
 public:
  using Translate = std::string_view (*)(std::string_view english);

  Message(std::string_view pattern, std::vector<Message> values) : pattern_(pattern), values_(std::move(values)) {}
  /// A number or a name, which is the same in every language.
  template <class Value>
  explicit Message(const Value& value) : verbatim_(format_text("{}", value)) {}

  /// In English, without `translate`.
  std::string text(Translate translate = nullptr) const;

 private:
  std::string_view pattern_;
  std::vector<Message> values_;
  std::string verbatim_;
};

/// `english` must be a literal, with a row in data/translations/plan.tsv. A value may be a Message itself.
template <class... Values>
Message translatable(std::string_view english, const Values&... values) {
  return {english, {Message(values)...}};
}

/// The violation of a binary with no code for the card. `asked` and `allowed` are numbers such as the 90 of sm_90.
inline constexpr std::string_view kernel_image_limit = "kernel_image";

/// "Threads a block: 6400 asked, 1024 allowed".
Message violation_message(const Violation& violation);
/// Each way to cure it.
std::vector<Message> fix_messages(const Violation& violation, const Launch& launch, const Limits& card);

}  // namespace gpuscope
