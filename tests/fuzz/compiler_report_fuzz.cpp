#include <gpuscope/launch.hpp>

#include "fuzz/targets.hpp"
#include "launch/compiler_report.hpp"
#include "support/unicode.hpp"

void fuzz_compiler_report(std::string_view input) {
  using namespace gpuscope;
  LineReader lines = LineReader::over(input, "report");
  CompilerReport report = read_compiler_report(lines);
  add_launch_bounds(report, input);
  const Limits card = limits({9, 0}).value();
  for (const ChosenKernel& kernel : choose_kernels(report, card)) {
    fuzz_require(plain_text(kernel.name.signature) == kernel.name.signature, "names are plain text");
    fuzz_require(is_named(kernel.name, kernel.name.signature), "a kernel is found by its signature");
    const Launch launch{.block = Dim3{256}};
    fuzz_require(occupancy(card, kernel.resources, launch).percent <= 100, "occupancy is a share");
    fuzz_require(check_launch(card, kernel.resources, launch).fits() ||
                     occupancy(card, kernel.resources, launch).blocks_per_sm == 0,
                 "a launch that does not fit has no resident block");
  }
}
