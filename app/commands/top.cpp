#include <algorithm>

#include "cli/monitoring.hpp"
#include "cli/unused_options.hpp"
#include "platform/environment.hpp"
#include "terminal/full_screen.hpp"
#include "top/modes.hpp"
#include "top/sample_reader.hpp"

namespace gpuscope::app {
namespace {

/// In the order of top::Theme, where `auto` starts as `terminal`, and of top::SortKey.
std::vector<std::string> top_themes() { return {"terminal", "dark", "light", "auto"}; }
std::vector<std::string> top_sort_keys() { return {"memory", "busy", "gpu", "pid", "user", "command"}; }

template <class Enum>
Enum top_choice(const std::vector<std::string>& names, const std::string& name) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

/// Only such a terminal has the colours of our themes, and can be trusted not to print a question that it ignores.
bool terminal_has_256_colors() {
  return platform::environment("TERM").value_or("").find("256color") != std::string::npos ||
         platform::environment("COLORTERM") || platform::environment("WT_SESSION");
}

int run_top(const Arguments& arguments) {
  Output output(arguments);
  top::Settings settings;
  settings.options = monitor_options(arguments, top::SampleReader::metrics());
  settings.interval = arguments.interval("--interval");
  settings.count = arguments.count("--count");
  if (settings.count == 0U) throw std::invalid_argument("--count: at least one sample must be asked for");
  settings.unicode = output.style().unicode && !arguments.has("--ascii");
  settings.json = arguments.has("--json");
  settings.view.demo = settings.options.demo;
  settings.view.read_only = arguments.has("--read-only");
  settings.view.filter = arguments.text("--filter").value_or("");
  settings.view.sort = top_choice<top::SortKey>(top_sort_keys(), arguments.text("--sort").value_or("memory"));

  const std::string theme = arguments.text("--theme").value_or("auto");
  if (!output.style().color) {
    settings.view.theme = top::Theme::colorless;
  } else if (theme == "auto") {
    settings.asks_for_background = terminal_has_256_colors();
  } else {
    settings.view.theme = top_choice<top::Theme>(top_themes(), theme);
  }
  const bool interactive = output.is_terminal() && !settings.json && terminal::FullScreen::available();
  return (interactive ? top::run_interactive : top::run_plain)(std::move(settings), output);
}

}  // namespace

Command top_command() {
  Command command{
      .name = "top",
      .summary = "Watch the GPUs and their processes, with graphs",
      .description =
          "Press ? for the keys. On a pipe or a dumb terminal it prints plain tables instead: once, unless "
          "--interval or --count asks for more.",
      .options = {{"--interval", "DURATION", "Time between samples (default 1s, or a replay's own pace)"},
                  {"--count", "N", "Stop after this many samples"},
                  {"--read-only", "", "Never send a signal to a process"},
                  {"--sort", "COLUMN", "Order the processes by memory (default), busy, gpu, pid, user or command", "",
                   top_sort_keys()},
                  {"--filter", "TEXT", "Only processes with this in their pid, user, command, container or job"},
                  {"--theme", "THEME", "dark, light, terminal (its own palette) or auto (default)", "", top_themes()},
                  {"--ascii", "", "Draw without Unicode"}},
      .examples = {"gpuscope top", "gpuscope top --demo", "gpuscope top --replay night.jsonl --interval 50ms"},
      .run = run_top,
  };
  return hiding_options({"--lang"}, std::move(command));
}

}  // namespace gpuscope::app
