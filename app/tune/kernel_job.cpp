#include <algorithm>
#include <limits>

#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "toolkit/kernel_source.hpp"
#include "tune/job.hpp"

namespace gpuscope::app {
namespace {

using tuning::ArgumentSpec;

/// What CUDA allows for all of a kernel's parameters.
constexpr std::uint64_t largest_structure = 32764;
constexpr std::uint64_t largest_table = std::uint64_t{256} << 20U;

void read_kernel_code(KernelJob& kernel) {
  kernel.code = tuning::read_bytes(kernel.path, cuda::longest_kernel_source);
  constexpr std::string_view elf_magic = "\177ELF";
  constexpr std::string_view fat_binary_magic = "\x50\xED\x55\xBA";
  constexpr std::uint16_t cuda_machine = 190;
  const bool is_elf = kernel.code.starts_with(elf_magic) && kernel.code.size() >= 64;
  if (is_elf && tuning::element_at<std::uint16_t>(kernel.code, 9) != cuda_machine) {
    throw std::invalid_argument(in_quotes(kernel.path) +
                                " is a program, not a cubin; to tune it from outside, put -- before it");
  }
  kernel.precompiled = is_elf || kernel.code.starts_with(fat_binary_magic);
  if (kernel.precompiled) return;
  kernel.code = cuda::read_kernel_source(LineReader::over(kernel.code, kernel.path));
  kernel.precompiled =
      ascii_lower(kernel.path).ends_with(".ptx") ||
      (kernel.code.find("\n.version ") != std::string::npos && kernel.code.find("\n.target ") != std::string::npos);
}

ArgumentSpec read_kernel_argument(const std::string& text, const TuneJob& job) {
  ArgumentSpec spec = tuning::parse_argument_spec(text);
  if (spec.kind == ArgumentSpec::Kind::structure) {
    spec.value = tuning::read_bytes(spec.value, largest_structure);
    if (spec.value.empty()) throw std::invalid_argument("the file is empty");
  } else if (spec.kind == ArgumentSpec::Kind::buffer) {
    if (!spec.length.empty()) {
      blaming("a length may depend on work alone", [&] { return tuning::buffer_length(spec, work_names(job.work)); });
    }
    if (tuning::names_npy_file(spec.value)) {
      tuning::buffer_contents(spec, work_names(job.work), 0, std::numeric_limits<std::uint64_t>::max());
    }
  }
  return spec;
}

std::pair<std::string, std::string> read_kernel_constant(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) throw std::invalid_argument(in_quotes(text) + " is not NAME=FILE");
  std::string bytes = tuning::read_table(text.substr(equals + 1), largest_table);
  if (bytes.empty()) throw std::invalid_argument(in_quotes(text.substr(equals + 1)) + " is empty");
  return {text.substr(0, equals), std::move(bytes)};
}

bool an_argument_names(const KernelJob& kernel, std::string_view name) {
  return std::any_of(kernel.arguments.begin(), kernel.arguments.end(), [&](const ArgumentSpec& spec) {
    return spec.kind == ArgumentSpec::Kind::scalar && tuning::mentions(spec.value, name);
  });
}

void choose_macro_parameters(KernelJob& kernel, const TuneJob& job) {
  const std::string patterns = kernel.kernel + join(kernel.macros, " ");
  for (const tuning::Parameter& parameter : job.space.parameters()) {
    const std::string& name = parameter.name;
    if (an_argument_names(kernel, name) || patterns.find("{" + name + "}") != std::string::npos) continue;
    const bool may_be_read = kernel.code.find("include") != std::string::npos ||
                             kernel.code.find("##") != std::string::npos || tuning::mentions(kernel.code, name) ||
                             tuning::mentions(patterns, name);
    if (may_be_read && !kernel.precompiled) {
      kernel.macro_parameters.push_back(name);
    } else if (!tuning::mentions(job.per_thread, name) && !tuning::mentions(kernel.dynamic_shared, name)) {
      throw std::invalid_argument(
          format_text("--param {}: no --arg names it, and {}", name,
                      kernel.precompiled ? "compiled code takes no macros" : "the source does not use it"));
    }
  }
}

void check_kernel_job(const KernelJob& kernel, const TuneJob& job) {
  if (kernel.precompiled &&
      !(kernel.macros.empty() && kernel.include_folders.empty() && kernel.compiler_options.empty())) {
    throw std::invalid_argument(in_quotes(kernel.path) +
                                " is compiled already, so it takes no -D, -I or --compiler-option");
  }
  const OutputCheck check = job.search.check;
  if (check != OutputCheck::automatic && check != OutputCheck::none && !kernel.has_outputs()) {
    throw std::invalid_argument("--check needs a buffer to compare: mark one as in --arg 'out:f32[N]=zero'");
  }
  if (check == OutputCheck::statistical && !an_argument_names(kernel, "seed")) {
    throw std::invalid_argument(
        "--check statistical repeats runs with new seeds: pass the kernel its seed with --arg u64=seed");
  }
  constexpr std::uint64_t largest_seed = 0x7FFFFFFF;
  for (const std::size_t configuration : job.space.cover()) kernel.launch(job, configuration, largest_seed);
}

}  // namespace

tuning::KernelLaunch KernelJob::launch(const TuneJob& job, std::size_t configuration, std::uint64_t seed) const {
  const tuning::NameLookup names = job.names(configuration, seed);
  const std::int64_t shared_bytes =
      blaming("--dynamic-shared", [&] { return tuning::evaluate(dynamic_shared, names); });
  if (shared_bytes < 0)
    throw std::invalid_argument(format_text("--dynamic-shared: it comes to {} bytes", shared_bytes));
  tuning::KernelLaunch result{*job.space.block(configuration), *job.grid(configuration),
                              static_cast<std::uint64_t>(shared_bytes)};
  for (const ArgumentSpec& spec : arguments) {
    std::string& bytes = result.arguments.emplace_back();
    if (spec.kind == ArgumentSpec::Kind::structure) bytes = spec.value;
    if (spec.kind == ArgumentSpec::Kind::scalar) {
      bytes = blaming("--arg " + in_quotes(spec.text), [&] { return tuning::scalar_bytes(spec, names); });
    }
  }
  return result;
}

std::vector<std::string> KernelJob::definitions(const TuneJob& job, std::size_t configuration) const {
  std::vector<std::string> all;
  all.reserve(macros.size() + macro_parameters.size());
  for (const std::string& macro : macros) all.push_back(tuning::fill_placeholders(macro, job.names(configuration)));
  for (const std::string& name : macro_parameters) all.push_back(name + "=" + *job.space.value(configuration, name));
  return all;
}

bool KernelJob::has_outputs() const {
  return std::any_of(arguments.begin(), arguments.end(),
                     [](const ArgumentSpec& spec) { return spec.compare != ArgumentSpec::Compare::nothing; });
}

KernelJob read_kernel_job(const Arguments& arguments, const TuneJob& job, std::string_view built_in) {
  KernelJob kernel;
  kernel.path = arguments.operands.front();
  kernel.code = built_in;
  if (built_in.empty()) read_kernel_code(kernel);
  kernel.kernel = arguments.text("--kernel").value_or("");
  if (kernel.kernel.empty()) throw std::invalid_argument("--kernel is missing: name the kernel to tune");
  if (!job.work) throw std::invalid_argument("--work is missing: say how many items the grid must cover");
  kernel.include_folders = arguments.texts("--include");
  kernel.macros = arguments.texts("--define");
  kernel.compiler_options = arguments.texts("--compiler-option");
  kernel.dynamic_shared = arguments.text("--dynamic-shared").value_or("0");
  for (const std::string& text : arguments.texts("--arg")) {
    kernel.arguments.push_back(blaming("--arg " + in_quotes(text), [&] { return read_kernel_argument(text, job); }));
  }
  for (const std::string& text : arguments.texts("--constant")) {
    kernel.constants.push_back(blaming("--constant", [&] { return read_kernel_constant(text); }));
  }
  choose_macro_parameters(kernel, job);
  check_kernel_job(kernel, job);
  return kernel;
}

}  // namespace gpuscope::app
