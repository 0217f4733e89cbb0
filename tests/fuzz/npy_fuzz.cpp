#include "fuzz/targets.hpp"
#include "tune/kernel/table.hpp"

void fuzz_npy(std::string_view input) {
  const auto [bytes, type] = gpuscope::tuning::parse_npy(input);
  fuzz_require(bytes.size() < input.size() && bytes.size() % gpuscope::tuning::size_of(*type) == 0,
               "an array is whole elements from the file");
}
