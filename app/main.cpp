#include <algorithm>
#include <gpuscope/version.hpp>
#include <system_error>

#include "cli/help.hpp"
#include "cli/output.hpp"
#include "cli/parser.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "terminal/console.hpp"
#include "view/language.hpp"

namespace gpuscope::app {
namespace {

int print_answer(std::string_view text) {
  Output(Arguments{}).write(text);
  return exit_done;
}

bool started_as_nvidia_smi(const std::string& program) {
  const std::string name = ascii_lower(file_name_of(program));
  return name == "nvidia-smi" || name == "nvidia-smi.exe";
}

/// Takes the command's name out of `words`. Common options may come before it.
std::optional<std::string> take_command_name(std::vector<std::string>& words) {
  const std::vector<Option> options = common_options();
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string word = words[i];
    if (!word.starts_with('-')) {
      words.erase(words.begin() + static_cast<std::ptrdiff_t>(i));
      return word;
    }
    const std::string name = word.substr(0, word.find('='));
    const auto option = std::find_if(options.begin(), options.end(), [&](const Option& common) {
      return common.name == name || common.short_name == name;
    });
    if (option == options.end()) break;
    if (!option->value_name.empty() && name == word) ++i;
  }
  return std::nullopt;
}

const Command& command_named(const std::vector<Command>& commands, const std::string& name) {
  std::vector<std::string> known;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    if (command.topic != Topic::hidden) known.emplace_back(command.name);
  }
  throw std::invalid_argument("unknown command " + in_quotes(name) + "." + did_you_mean(name, known) +
                              "\n'gpuscope --help' lists the commands.");
}

void choose_language(const Command& command, const Arguments& arguments) {
  const std::optional<std::string> asked = arguments.text("--lang");
  const std::optional<Language> language = language_named(asked.value_or(terminal::locale_name()));
  if (asked && !language)
    throw std::invalid_argument("--lang: " + in_quotes(*asked) + " is not one of en, zh-CN, zh-TW");
  if (language && command.translated) set_language(*language);
}

int dispatch(std::vector<std::string> words) {
  if (!words.empty() && started_as_nvidia_smi(words.front())) {
    words.front() = "smi";
  } else if (!words.empty()) {
    words.erase(words.begin());
  }
  const std::vector<Command> commands = all_commands();
  const std::string first = words.empty() ? "" : words.front();
  if (first == "--version" || first == "-V") return print_answer("gpuscope " + std::string(version()) + "\n");
  if (first == "--help" || first == "-h" || first == "help") {
    return print_answer(words.size() > 1 ? command_help(command_named(commands, words[1])) : program_help(commands));
  }

  const std::string name = take_command_name(words).value_or("status");
  const Command& command = command_named(commands, name);
  Arguments arguments;
  try {
    arguments = parse_arguments(command, std::move(words));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(format_text("{}\n'gpuscope {} --help' lists the options.", error.what(), command.name));
  }
  if (arguments.has("--help")) return print_answer(command_help(command));
  choose_language(command, arguments);
  return command.run(arguments);
}

int run_program(int argc, char** argv) {
  try {
    return dispatch(terminal::start_program(argc, argv));
  } catch (const Failure& failure) {
    notify(failure.what());
    return failure.status();
  } catch (const std::system_error& error) {
    // The reader has all that it wants, as with `| head -1`.
    if (error.code() == std::errc::broken_pipe) return exit_done;
    notify(error.what());
  } catch (const std::bad_alloc&) {
    terminal::write_standard_error("gpuscope: out of memory\n");  // notify() would allocate.
  } catch (const std::exception& error) {
    notify(error.what());
  }
  return exit_bad_input;
}

}  // namespace
}  // namespace gpuscope::app

int main(int argc, char** argv) { gpuscope::terminal::leave_program(gpuscope::app::run_program(argc, argv)); }
