#include "toolkit/nvcc.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "platform/child_process.hpp"
#include "platform/files.hpp"
#include "platform/temporary_folder.hpp"
#include "support/format.hpp"
#include "support/replace_all.hpp"
#include "support/sizes.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "toolkit/toolkit.hpp"

namespace gpuscope::cuda {
namespace {

/// A variable that points to the wanted instance of a template. That instantiates it, and its PTX gives the symbol.
constexpr std::string_view instance_variable = "gpuscope_instance";

struct ToolRun {
  platform::ExitStatus status;
  std::string printed;
};

ToolRun run_tool(platform::ChildOptions options, const std::function<bool()>& give_up) {
  constexpr std::size_t kept_bytes = std::size_t{256} << 20U;
  options.input = platform::ChildStream::discard;
  options.output = platform::ChildStream::pipe;
  options.error = platform::ChildStream::with_output;
  options.dies_with_parent = true;
  platform::ChildProcess child(options);
  const std::optional<platform::ExitStatus> status = child.capture(kept_bytes, give_up);
  // Ctrl-C may have reached it first.
  if (!status || give_up()) throw std::runtime_error("stopped while compiling");
  return {*status, std::move(child.output())};
}

// nvcc splits an option's value at commas, and hands it to a shell.
bool survives_nvcc(std::string_view macro) {
  return std::all_of(macro.begin(), macro.end(), [](char letter) {
    return is_word_letter(letter) || std::string_view("=.+-").find(letter) != std::string_view::npos;
  });
}

std::string include_option(std::string folder) {
  if (folder.find_first_of("`\"") != std::string::npos) {
    throw std::invalid_argument("nvcc cannot search a folder with a backquote or a double quote in its name: " +
                                in_quotes(folder));
  }
  if (folder.ends_with('\\')) folder.back() = '/';
  return "-I\"" + folder + '"';
}

std::string line_directive(std::string_view name) {
  std::string text = "#line 1 \"";
  for (const char letter : plain_text(name)) text += letter == '\\' ? '/' : letter == '"' ? '\'' : letter;
  return text + "\"\n";
}

std::string source_for_nvcc(const CompileRequest& request) {
  std::string text;
  for (const std::string& macro : request.macros) {
    if (survives_nvcc(macro)) continue;
    const std::size_t equals = macro.find('=');
    text += format_text("#define {} {}\n", macro.substr(0, equals),
                        equals == std::string::npos ? "1" : macro.substr(equals + 1));
  }
  text += line_directive(request.path) + request.source;
  if (request.name_expressions.empty()) return text;
  return text + '\n' + line_directive("the kernel's name") +
         format_text("__device__ void* {} = (void*){};\n", instance_variable, request.name_expressions.front());
}

void add_nvcc_options(std::vector<std::string>& command, const CompileRequest& request, const std::string& folder) {
  // The last two only accept more programs.
  command.insert(command.end(), {"-cubin", "-Xptxas", "-v", "--keep", "--keep-dir", folder, "-std=c++17",
                                 "--expt-extended-lambda", "--expt-relaxed-constexpr"});
  for (const std::string& macro : request.macros) {
    if (survives_nvcc(macro)) command.push_back("-D" + macro);
  }
  command.push_back(include_option(request.source_folder()));
  for (const std::string& included : request.include_folders) command.push_back(include_option(included));
}

std::string instance_symbol(std::string_view ptx) {
  const std::string marker = format_text(" {} = ", instance_variable);
  const std::size_t at = ptx.find(marker);
  if (at == std::string_view::npos) return {};
  ptx.remove_prefix(at + marker.size());
  return std::string(ptx.substr(0, ptx.find(';')));
}

}  // namespace

std::optional<ToolkitCompiler> ToolkitCompiler::find(Kind kind) {
  std::optional<std::string> program = find_toolkit_program(kind == Kind::nvcc ? "nvcc" : "ptxas");
  if (!program) return std::nullopt;
  return ToolkitCompiler(kind, std::move(*program));
}

CodeTarget ToolkitCompiler::target_for(int card_sm) const {
  // The help of both programs, in every release, quotes each target.
  const std::string help = run_tool({.command = {program_, "--help"}}, [] { return false; }).printed;
  std::set<int> known;
  for (const std::string_view word : split(help, '\'')) {
    if (const std::optional<CodeTarget> target = parse_code_target(word)) known.insert(target->sm);
  }
  if (known.empty()) return {.sm = card_sm};
  const auto newer = known.upper_bound(card_sm);
  return {.sm = newer == known.begin() ? *newer : *std::prev(newer)};
}

Compilation ToolkitCompiler::compile(const CompileRequest& request, const std::function<bool()>& give_up) const {
  if (give_up()) throw std::runtime_error("stopped before compiling");
  const bool is_nvcc = kind_ == Kind::nvcc;
  const platform::TemporaryFolder folder("compile");
  const std::string ptx = folder.file("gpuscope-input.ptx");
  const std::string input = is_nvcc ? folder.file("gpuscope-input.cu") : ptx;
  platform::OutputFile(input, platform::OutputFile::Mode::replace)
      .write(is_nvcc ? source_for_nvcc(request) : request.source);

  std::vector<std::string> command{program_, "-arch=" + request.target.text(), input, "-o", folder.file("out.cubin")};
  if (is_nvcc) {
    add_nvcc_options(command, request, folder.path());
  } else {
    command.emplace_back("-v");
  }
  // nvcc and the host compiler have temporary files of their own.
  ToolRun run = run_tool({.command = std::move(command), .environment = {{"TMPDIR", folder.path()}}}, give_up);
  replace_all(run.printed, input, plain_text(request.path));

  Compilation result{.log = plain_lines(run.printed)};
  result.ptx = platform::read_small_file(ptx, as_size(platform::regular_file_size(ptx).value_or(0))).value_or("");
  if (std::string symbol = instance_symbol(result.ptx); !symbol.empty()) result.lowered_names = {std::move(symbol)};
  if (run.status.succeeded()) {
    result.outcome = Compilation::Outcome::compiled;
  } else if (result.log.empty()) {
    result.log = format_text("{} {}\n", plain_text(program_), run.status.text());
  } else if (result.log.find("fatal error") != std::string::npos &&
             result.log.find("No such file") != std::string::npos) {
    result.outcome = Compilation::Outcome::missing_header;
    result.advice = "Name the folder that holds the header with -I.";
  }
  return result;
}

}  // namespace gpuscope::cuda
