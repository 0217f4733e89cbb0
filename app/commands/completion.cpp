#include "manual/completion.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "support/unicode.hpp"

namespace gpuscope::app {
namespace {

int run_completion(const Arguments& arguments) {
  const std::string& shell = arguments.operands.front();
  if (shell != "bash" && shell != "zsh") throw std::invalid_argument(in_quotes(shell) + " is not one of bash, zsh");
  Output(arguments).write((shell == "bash" ? bash_completion : zsh_completion)(all_commands()));
  return exit_done;
}

}  // namespace

Command completion_command() {
  return {
      .name = "completion",
      .topic = Topic::integrate,
      .summary = "Print the completion script for a shell",
      .operand = {.name = "bash|zsh", .help = "The shell", .required = true},
      .unused_options = {"--json", "--id", "--replay", "--demo", "--timeout", "--color"},
      .examples = {"source <(gpuscope completion bash)", "gpuscope completion zsh -o ~/.zfunc/_gpuscope"},
      .translated = false,
      .run = run_completion,
  };
}

}  // namespace gpuscope::app
