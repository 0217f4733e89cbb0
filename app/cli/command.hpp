#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// A command is described as data. The parser, the help, the man page and the completions all come from it.
namespace gpuscope::app {

class Arguments;

inline constexpr int exit_done = 0;
inline constexpr int exit_answer_is_no = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_no_gpu = 3;
inline constexpr int exit_interrupted = 130;

/// Ends the program with a message and a status. Any other exception ends it with exit_bad_input.
class Failure : public std::runtime_error {
 public:
  Failure(int status, const std::string& message) : std::runtime_error(message), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

struct Option {
  std::string_view name;        ///< "--interval"
  std::string_view value_name;  ///< "DURATION"; empty for a flag. "FILE" and "DIR" complete as paths.
  std::string_view help;
  std::string_view short_name = {};  ///< "-i"
  std::vector<std::string> choices = {};
  bool repeatable = false;
  bool value_is_optional = false;
  bool hidden = false;
};

struct Operand {
  std::string_view name;  ///< "FILE"; empty where the command takes none.
  std::string_view help = {};
  bool required = false;
  bool repeatable = false;
};

/// The headings of `gpuscope --help`.
enum class Topic : std::uint8_t { watch, explain, launch, identify, integrate, hidden };

struct Command {
  std::string_view name;
  Topic topic = Topic::watch;
  /// Its place under that heading, the most used first. Those without one follow, by name.
  std::uint8_t place = UINT8_MAX;
  std::string_view summary;
  std::string_view description = {};
  Operand operand = {};
  /// Help for `-- CMD...`; empty where the command runs no other.
  std::string_view trailing_command = {};
  /// Besides common_options(), which every command gets unless it has its own option of that name.
  std::vector<Option> options = {};
  /// Common options that mean nothing to it. They still parse, but its help leaves them out.
  std::vector<std::string_view> unused_options = {};
  std::vector<std::string_view> examples = {};
  /// If false, --lang is unused too, and words that it shares with translated commands stay English.
  bool translated = true;
  /// Its arguments are in another program's dialect: they all arrive, unparsed, as operands.
  bool parses_itself = false;
  int (*run)(const Arguments& arguments) = nullptr;
};

/// One for each file in app/commands: NAME.cpp defines `Command NAME_command()`.
std::vector<Command> all_commands();
/// Without the hidden ones, by topic and place.
std::vector<Command> listed_commands(std::vector<Command> commands);

/// --json, -o, -i, --lang, --replay, --demo, --timeout and --color.
std::vector<Option> common_options();
/// The command's own options, then the common ones.
std::vector<Option> options_of(const Command& command);

}  // namespace gpuscope::app
