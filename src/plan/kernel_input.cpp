#include <algorithm>
#include <stdexcept>

#include "catalog/versions.hpp"
#include "plan/plan.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "toolkit/cuobjdump.hpp"
#include "toolkit/kernel_source.hpp"
#include "toolkit/nvrtc.hpp"

namespace gpuscope {
namespace {

bool is_source_name(const std::string& path) {
  const std::string name = ascii_lower(path);
  const std::initializer_list<std::string_view> endings{".cu", ".cuh", ".cpp", ".cc", ".cxx", ".c", ".h", ".hpp"};
  return std::any_of(endings.begin(), endings.end(), [&](std::string_view ending) { return name.ends_with(ending); });
}

// CUDA 13 does not compile for cards before sm_75. Those get sm_75's figures, and the plan warns of that.
cuda::Nvrtc nearest_nvrtc(int card_sm) {
  try {
    return cuda::Nvrtc::find(card_sm);
  } catch (const std::runtime_error&) {
    constexpr int oldest_of_cuda_13 = 75;
    if (card_sm >= oldest_of_cuda_13) throw;
    return cuda::Nvrtc::find(oldest_of_cuda_13);
  }
}

[[noreturn]] void refuse_source(const std::string& path, const cuda::Compilation& result, const CodeTarget& target) {
  std::string message =
      format_text("{} does not compile for {}:\n{}{}", in_quotes(path), target.text(), result.log, result.advice);
  if (result.outcome == cuda::Compilation::Outcome::host_code) {
    message += format_text("\nLet nvcc compile it: nvcc -arch={} -Xptxas -v -c {} 2>&1 | gpuscope plan -",
                           target.text(), plain_text(path));
  }
  throw std::invalid_argument(std::string(trim(message)));
}

/// For a template, `kernel` becomes the symbol of the instance.
CompilerReport compile_source(const KernelInput& input, int card_sm, std::optional<std::string>& kernel) {
  const std::string& path = *input.path;
  cuda::CompileRequest request{.source = cuda::read_kernel_source(path),
                               .path = path,
                               .include_folders = input.include_folders,
                               .macros = input.macros,
                               .report_resources = true};
  const cuda::Nvrtc nvrtc = nearest_nvrtc(card_sm);
  request.target = {.sm = nvrtc.target_for(std::max(card_sm, nvrtc.architectures().front())).sm};
  if (kernel && kernel->ends_with('>')) request.name_expressions = {*kernel};

  const cuda::Compilation result = nvrtc.compile(request);
  if (!result.succeeded()) refuse_source(path, result, request.target);
  if (!result.lowered_names.empty()) kernel = result.lowered_names.front();
  LineReader log = LineReader::over(result.log, "NVRTC's log");
  CompilerReport report = read_compiler_report(log);
  if (report.kernels.empty()) {
    throw std::invalid_argument(
        in_quotes(path) + " has no __global__ function. For a template, name an instance: --kernel 'name<float>'");
  }
  add_launch_bounds(report, result.ptx);
  return report;
}

CompilerReport read_log(const std::string& path) {
  LineReader lines = LineReader::open(path);
  CompilerReport report = read_compiler_report(lines);
  if (report.kernels.empty() && report.binary_targets.empty()) {
    throw std::invalid_argument(format_text(
        "{} has no whole report of a kernel in its {} lines. The compiler writes one to standard error, if the build "
        "succeeds:\n  nvcc -Xptxas -v -c kernel.cu 2>&1 | gpuscope plan -{}",
        lines.name(), lines.line_number(), lines.encoding_advice()));
  }
  return report;
}

void keep_named(std::vector<ChosenKernel>& kernels, const std::string& wanted) {
  constexpr std::size_t most_listed = 10;
  std::vector<std::string> names;
  names.reserve(kernels.size());
  for (const ChosenKernel& kernel : kernels) names.push_back(abridged(kernel.name.name, 100));
  std::erase_if(kernels, [&](const ChosenKernel& kernel) { return !is_named(kernel.name, wanted); });
  if (!kernels.empty() || names.empty()) return;

  const std::string hint = did_you_mean(wanted, names);
  if (names.size() > most_listed) {
    names[most_listed] = format_text("and {} more", names.size() - most_listed);
    names.resize(most_listed + 1);
  }
  throw std::invalid_argument(
      format_text("no kernel is called {}.{} There are:\n  {}", in_quotes(wanted), hint, join(names, "\n  ")));
}

}  // namespace

FoundKernels find_kernels(const KernelInput& input, const Limits& card) {
  if (!input.path) return {};
  const std::string& path = *input.path;
  std::optional<std::string> wanted = input.kernel;
  const int card_sm = catalog::sm_number(card.compute_capability);
  FoundKernels found;
  if (path != "-" && cuda::is_binary_file(path)) {
    found.report = cuda::inspect_binary(path);
    if (found.report.kernels.empty() && found.report.binary_targets.empty()) {
      throw std::invalid_argument(in_quotes(path) + " holds neither machine code for a GPU nor PTX");
    }
  } else if (is_source_name(path)) {
    found.report = compile_source(input, card_sm, wanted);
  } else if (ascii_lower(path).ends_with(".ptx")) {
    throw std::invalid_argument(
        format_text("{} is PTX, which has no registers until it is compiled for a card:\n"
                    "  nvcc -arch=sm_{} -Xptxas -v -cubin {} 2>&1 | gpuscope plan -",
                    in_quotes(path), card_sm, plain_text(path)));
  } else {
    found.report = read_log(path);
  }
  found.chosen = choose_kernels(found.report, card);
  if (wanted) keep_named(found.chosen, *wanted);
  return found;
}

}  // namespace gpuscope
