#include "tune/program/program_runner.hpp"

#include <algorithm>

#include "platform/files.hpp"
#include "support/format.hpp"
#include "support/phrase.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "worker/process.hpp"

namespace gpuscope::tuning {
namespace {

constexpr std::uint64_t largest_template = std::uint64_t{256} << 20U;
/// The end of a program's output is kept, since that is where figures are printed.
constexpr std::size_t kept_output = std::size_t{16} << 20U;

}  // namespace

std::string with_last_words(const std::string& cause, std::string_view printed) {
  printed = trim(printed);
  return printed.empty() ? cause
                         : phrase("{:s}; it printed {}", cause,
                                  in_quotes(shown_text(printed.substr(printed.find_last_of("\r\n") + 1))));
}

void explain_shell_syntax(const std::vector<std::string>& command, const platform::StartError& error) {
  // A whole line in quotes, or NAME=VALUE in place of the program.
  const std::string& first = command.front();
  const std::size_t equals = first.find('=');
  if ((command.size() == 1 && first.find(' ') != std::string::npos) ||
      (equals != std::string::npos && is_identifier(first.substr(0, equals)))) {
    throw std::invalid_argument(format_text(
        "{}\nNo shell reads the command. Pass its words apart, set variables with env, or start it with sh -c.",
        error.what()));
  }
}

ProgramRunner::ProgramRunner(const Job& job, const TuneRequest& request, const std::string& uuid)
    : job_(job),
      options_{.command = request.command,
               .input = platform::ChildStream::discard,
               .output = platform::ChildStream::pipe,
               .error = platform::ChildStream::with_output,
               .own_group = true,
               .dies_with_parent = true},
      figures_(request) {
  if (!uuid.empty()) options_.environment.emplace_back("CUDA_VISIBLE_DEVICES", uuid);
  const OutputCheck check = job.search.check;
  if (check != OutputCheck::automatic && check != OutputCheck::none && request.result_patterns.empty()) {
    throw std::invalid_argument("--check needs a result to compare: give --result-regex");
  }
  const std::string& path = request.template_file;
  if (!path.empty()) template_ = read_bytes(path, largest_template);
  check_placeholders();
  if (!template_) return;
  folder_.emplace("tune");
  // Under its own name, since programs often go by the extension.
  file_ = folder_->file(path == "-" ? "input" : std::string(file_name_of(path)));
}

void ProgramRunner::check_placeholders() const {
  const std::string command = join(options_.command, " ");
  if (template_.has_value() != (command.find("{file}") != std::string::npos)) {
    throw std::invalid_argument("--template and {file} go together: the command takes the filled-in copy as {file}");
  }
  const std::string text = command + template_.value_or("");
  const auto used = [&](const std::string& start) { return text.find("{" + start) != std::string::npos; };
  const auto unused = [](const std::string& name) {
    return std::invalid_argument(
        "{" + name + "} appears in neither the command nor a --template, so varying it would change nothing");
  };
  if (!job_.space.blocks().empty() && !used("block}") && !used("block_x}")) throw unused("block");
  if (job_.space.blocks().empty() && used("block}")) throw std::invalid_argument("{block} needs --block");
  if (!job_.grid(0) && used("grid}")) throw std::invalid_argument("{grid} needs --block and --work");
  for (const Parameter& parameter : job_.space.parameters()) {
    const bool shapes_grid = used("grid") && mentions(job_.per_thread, parameter.name);
    if (!used(parameter.name + "}") && !shapes_grid) throw unused(parameter.name);
  }
}

NameLookup ProgramRunner::names(std::size_t configuration, std::uint64_t seed) const {
  return [this, configuration, seed](std::string_view name) -> std::optional<std::string> {
    if (name == "file" && template_) return file_;
    if (name == "block" && !job_.space.blocks().empty()) return to_string(*job_.space.block(configuration));
    return job_.names(configuration, seed)(name);
  };
}

std::vector<std::string> ProgramRunner::lines_to_paste(std::size_t configuration) const {
  const NameLookup lookup = names(configuration, seed_of_repeat(0));
  const std::string original(file_name_of(file_));
  const std::string copy = "tuned-" + original;
  std::vector<std::string> command = options_.command;
  for (std::string& word : command) {
    word = shell_word(fill_placeholders(
        word, [&](std::string_view name) { return name == "file" && template_ ? copy : lookup(name); }));
  }
  std::vector<std::string> lines{join(command, " ")};
  if (!template_) return lines;
  std::vector<std::string> values;
  fill_placeholders(*template_, [&](std::string_view name) {
    std::optional<std::string> value = name == "file" ? copy : lookup(name);
    const std::string phrase = format_text("{} for {}", value.value_or(""), name);
    if (value && std::count(values.begin(), values.end(), phrase) == 0) values.push_back(phrase);
    return value;
  });
  lines.push_back(format_text("# First copy {} to {}{}", original, copy,
                              values.empty() ? "" : ", and fill in " + join(values, ", ")));
  return lines;
}

bool ProgramRunner::takes_seed() const {
  return (join(options_.command, " ") + template_.value_or("")).find("{seed}") != std::string::npos;
}

Trial ProgramRunner::run(const TrialRequest& request) {
  Launch shape{job_.space.block(request.configuration)};
  try {
    shape.grid = job_.grid(request.configuration);
  } catch (const std::invalid_argument& error) {
    return {TuneStatus::skipped, error.what()};
  }
  // A program that ignores a refused launch would be the fastest of all.
  if (auto obstacle = launch_obstacle(all_limits().back(), {}, shape))
    return {TuneStatus::skipped, std::move(*obstacle)};

  const NameLookup lookup = names(request.configuration, request.seed);
  if (template_) {
    platform::OutputFile(file_, platform::OutputFile::Mode::replace).write(fill_placeholders(*template_, lookup));
  }
  platform::ChildOptions options = options_;
  for (std::string& word : options.command) word = fill_placeholders(word, lookup);
  try {
    return execute(options, request);
  } catch (const platform::StartError& error) {
    explain_shell_syntax(options.command, error);
    // There may be a program for each configuration, as in ./sim-{block}.
    if (options.command.front() == options_.command.front()) throw;
    return {TuneStatus::failed, error.what()};
  }
}

std::vector<std::string> ProgramRunner::settings_of(const TrialRequest& request) const {
  const NameLookup lookup = names(request.configuration, request.seed);
  std::vector<std::string> settings;
  for (const std::string_view name : {"block", "block_x", "block_y", "grid"}) {
    if (std::optional<std::string> value = lookup(name)) settings.push_back(std::move(*value));
  }
  for (const Parameter& parameter : job_.space.parameters()) settings.push_back(*lookup(parameter.name));
  return settings;
}

Trial ProgramRunner::execute(const platform::ChildOptions& options, const TrialRequest& request) {
  const auto began = std::chrono::steady_clock::now();
  const auto elapsed = [&] { return Milliseconds(std::chrono::steady_clock::now() - began); };
  platform::ChildProcess child(options);
  const std::optional<platform::ExitStatus> status =
      child.capture(kept_output, [&] { return request.cancelled() || elapsed() > request.limit; });
  const double wall = elapsed().count();
  const std::string& printed = child.output();

  if (!status && request.cancelled()) return {TuneStatus::not_run};
  if (!status) return {TuneStatus::timed_out, overrun_text(request.limit)};
  if (!status->succeeded()) {
    return {status->signal != 0 ? TuneStatus::faulted : TuneStatus::failed,
            with_last_words(phrase("it {:s}", status->text()), printed)};
  }
  Trial trial = figures_.read(printed, wall, request, settings_of(request));
  if (trial.status != TuneStatus::ok) trial.message = with_last_words(trial.message, printed);
  if (!request.wants_outputs) trial.outputs.reset();
  return trial;
}

}  // namespace gpuscope::tuning
