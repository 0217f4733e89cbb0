#include <algorithm>

#include "cli/monitoring.hpp"
#include "hosts/watching.hpp"
#include "platform/environment.hpp"
#include "terminal/full_screen.hpp"
#include "top/modes.hpp"
#include "top/sample_reader.hpp"

namespace gpuscope::app {
namespace {

template <class Enum>
using Choices = std::vector<std::pair<std::string, Enum>>;

/// `auto` starts as `terminal`, until the terminal tells its background.
Choices<top::Theme> top_themes() {
  using enum top::Theme;
  return {{"terminal", terminal}, {"dark", dark}, {"light", light}, {"auto", terminal}};
}

Choices<top::SortKey> top_sort_keys() {
  using enum top::SortKey;
  return {{"memory", memory}, {"busy", busy}, {"gpu", gpu}, {"pid", pid}, {"user", user}, {"command", command}};
}

template <class Enum>
std::vector<std::string> choice_names(const Choices<Enum>& choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  return names;
}

/// The parser has refused any other name.
template <class Enum>
Enum chosen(const Choices<Enum>& choices, const std::string& name) {
  return std::find_if(choices.begin(), choices.end(), [&](const auto& choice) { return choice.first == name; })->second;
}

/// Only such a terminal has the colours of our themes, and can be asked for its background without echoing the
/// question.
bool terminal_has_256_colors() {
  return platform::environment("TERM").value_or("").find("256color") != std::string::npos ||
         platform::environment("COLORTERM") || platform::environment("WT_SESSION");
}

int run_top(const Arguments& arguments) {
  Output output(arguments);
  top::Settings settings;
  settings.options = monitor_options(arguments, top::SampleReader::metrics());
  settings.options.undocumented_calls = arguments.has("--sensors");
  settings.interval = arguments.interval("--interval");
  settings.count = arguments.count_from_one("--count");
  // A host cannot be told when a process's share is due, so it reads that at every sample.
  settings.hosts = hosts_options(arguments, top::SampleReader::metrics().add(Metric::process_busy));
  if (settings.hosts) settings.hosts->interval = settings.interval.value_or(settings.hosts->interval);
  settings.unicode = output.style().unicode && !arguments.has("--ascii");
  settings.json = arguments.has("--json");
  settings.view.demo = settings.options.demo;
  settings.view.read_only = arguments.has("--read-only");
  settings.view.filter = arguments.text("--filter").value_or("");
  settings.view.sort = chosen(top_sort_keys(), arguments.text("--sort").value_or("memory"));

  const std::string theme = arguments.text("--theme").value_or("auto");
  settings.view.theme = output.style().color ? chosen(top_themes(), theme) : top::Theme::colorless;
  settings.asks_for_background = output.style().color && theme == "auto" && terminal_has_256_colors();
  const bool interactive = output.is_terminal() && !settings.json && terminal::FullScreen::available();
  return (interactive ? top::run_interactive : top::run_plain)(std::move(settings), output);
}

}  // namespace

Command top_command() {
  return {
      .name = "top",
      .topic = Topic::watch,
      .place = 2,
      .summary = "Watch the GPUs and their processes, with graphs",
      .description =
          "Press ? for the keys. On a pipe or a dumb terminal it prints plain tables instead: once, unless "
          "--interval or --count asks for more.",
      .options = {{"--interval", "DURATION", "Time between samples (default 1s, or a replay's own pace)"},
                  {"--count", "N", "Stop after this many samples"},
                  {"--read-only", "", "Never send a signal to a process"},
                  {"--sensors", "", "Also a GeForce's hot spot, memory temperature and voltage (undocumented calls)"},
                  {"--sort", "COLUMN", "Order the processes by memory (default), busy, gpu, pid, user or command", "",
                   choice_names(top_sort_keys())},
                  {"--filter", "TEXT", "Only processes with this in their pid, user, command, container or job"},
                  {"--theme", "THEME", "dark, light, terminal (its own palette) or auto (default)", "",
                   choice_names(top_themes())},
                  {"--ascii", "", "Draw without Unicode"},
                  hosts_option(),
                  hosts_file_option()},
      .examples = {"gpuscope top", "gpuscope top --demo", "gpuscope top --replay night.jsonl --interval 50ms",
                   "gpuscope top --hosts gpu1,gpu2"},
      .translated = false,
      .run = run_top,
  };
}

}  // namespace gpuscope::app
