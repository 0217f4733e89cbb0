#include "plan/compiled_input.hpp"

#include <algorithm>
#include <stdexcept>

#include "plan/build_errors.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "toolkit/kernel_source.hpp"
#include "toolkit/nvcc.hpp"
#include "toolkit/nvrtc.hpp"

namespace gpuscope {
namespace {

using cuda::Compilation;
using cuda::ToolkitCompiler;

constexpr std::string_view how_to_get_nvcc =
    "which is neither on PATH nor in a CUDA install.\n"
    "Install the CUDA toolkit, or in an active environment run: pip install nvidia-cuda-nvcc";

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

/// NVRTC is the quicker and needs no host compiler, but takes device code alone. Sets the request's target.
Compilation compile_with_either(cuda::CompileRequest& request, int card_sm, const std::function<bool()>& give_up) {
  const std::optional<ToolkitCompiler> nvcc = ToolkitCompiler::find(ToolkitCompiler::Kind::nvcc);
  std::optional<cuda::Nvrtc> nvrtc;
  try {
    nvrtc = nearest_nvrtc(card_sm);
  } catch (const std::runtime_error&) {
    if (!nvcc) throw;
  }
  Compilation first;
  if (nvrtc) {
    request.target = {.sm = nvrtc->target_for(std::max(card_sm, nvrtc->architectures().front())).sm};
    first = nvrtc->compile(request);
    if (first.succeeded()) return first;
  }
  const bool has_host_code = first.outcome == Compilation::Outcome::host_code;
  if (!nvcc) {
    if (!has_host_code) return first;
    throw std::runtime_error(format_text(
        "{} has host code or host headers, so it needs nvcc, {}\nOr bring its log from a machine that has it:\n"
        "  nvcc -arch={} -Xptxas -v -c {} 2>&1 | gpuscope plan -",
        in_quotes(request.path), how_to_get_nvcc, request.target.text(), shell_word(plain_text(request.path))));
  }
  request.target = nvcc->target_for(card_sm);
  Compilation second = nvcc->compile(request, give_up);
  // An nvcc that stopped before the source, as without a host compiler, says less than NVRTC did.
  const bool nvcc_read_it = second.succeeded() || second.log.find("error") != std::string::npos;
  // NVRTC's advice for a header that both lack names its package.
  const bool lacks_header = !first.header.empty() && second.outcome == Compilation::Outcome::missing_header &&
                            second.log.find(first.header) != std::string::npos;
  if (nvrtc && !has_host_code && (!nvcc_read_it || lacks_header)) return first;
  return second;
}

CompilerReport report_of(const Compilation& result, const cuda::CompileRequest& request) {
  LineReader log = LineReader::over(result.log, "the compiler's log");
  CompilerReport report = read_compiler_report(log);
  if (!result.succeeded()) {
    const std::optional<std::string> explanation = explain_build_errors(report.errors);
    const std::string advice = result.advice.empty() && explanation ? *explanation : result.advice;
    throw std::invalid_argument(std::string(trim(format_text(
        "{} does not compile for {}:\n{}{}", in_quotes(request.path), request.target.text(), result.log, advice))));
  }
  add_launch_bounds(report, result.ptx);
  return report;
}

/// From ".target sm_90a, debug".
CodeTarget target_of_ptx(const cuda::CompileRequest& request) {
  for (const std::string_view line : split(request.source, '\n')) {
    constexpr std::string_view directive = ".target";
    if (!trim(line).starts_with(directive)) continue;
    const std::string_view rest = trim(trim(line).substr(directive.size()));
    if (const auto target = parse_code_target(rest.substr(0, rest.find_first_of(", \t/")))) {
      return {target->sm, target->scope, CodeTarget::Form::ptx};
    }
  }
  throw std::invalid_argument(in_quotes(request.path) + " is not PTX: it has no line such as '.target sm_80'");
}

}  // namespace

CompilerReport compile_source(const KernelInput& input, int card_sm, std::optional<std::string>& kernel) {
  const std::string& path = *input.path;
  cuda::CompileRequest request{.source = cuda::read_kernel_source(path),
                               .path = path,
                               .include_folders = input.include_folders,
                               .macros = input.macros,
                               .report_resources = true};
  if (kernel && kernel->ends_with('>')) request.name_expressions = {*kernel};

  const Compilation result = compile_with_either(request, card_sm, input.give_up);
  CompilerReport report = report_of(result, request);
  if (!result.lowered_names.empty()) kernel = result.lowered_names.front();
  if (report.kernels.empty()) {
    throw std::invalid_argument(
        in_quotes(path) + " has no __global__ function. For a template, name an instance: --kernel 'name<float>'");
  }
  return report;
}

CompilerReport compile_ptx(const KernelInput& input, int card_sm) {
  const std::string& path = *input.path;
  cuda::CompileRequest request{.source = cuda::read_kernel_source(path), .path = path};
  const CodeTarget written_for = target_of_ptx(request);
  const std::optional<ToolkitCompiler> ptxas = ToolkitCompiler::find(ToolkitCompiler::Kind::ptxas);
  if (!ptxas) {
    throw std::runtime_error(
        format_text("{} is PTX, which has no registers until it is compiled for a card. That needs ptxas, {}",
                    in_quotes(path), how_to_get_nvcc));
  }
  // PTX that the card cannot load still gives the figures of its own target.
  request.target = ptxas->target_for(written_for.runs_on(card_sm) ? card_sm : written_for.sm);
  request.target.scope = written_for.scope;
  CompilerReport report = report_of(ptxas->compile(request, input.give_up), request);
  if (report.kernels.empty()) throw std::invalid_argument(in_quotes(path) + " has no kernel (no .entry)");
  report.binary_targets = {written_for};
  return report;
}

}  // namespace gpuscope
