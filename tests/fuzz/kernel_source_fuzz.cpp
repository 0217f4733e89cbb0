#include "fuzz/targets.hpp"
#include "toolkit/kernel_source.hpp"

void fuzz_kernel_source(std::string_view input) {
  const std::string source = gpuscope::cuda::read_kernel_source(gpuscope::LineReader::over(input, "source"));
  fuzz_require(source.find_first_of(std::string_view("\r\0", 2)) == std::string::npos, "a source has no CR or NUL");
}
