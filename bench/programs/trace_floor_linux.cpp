// The least that any tracer must do: CUDA loads it through CUDA_INJECTION64_PATH, and it asks CUPTI for the records
// that gpuscope asks for, and counts the kernels. TRACE_FLOOR_CUPTI names CUPTI's file. At exit it prints the count.
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "toolkit/cupti_api.hpp"

namespace {

using namespace gpuscope;

cupti::Api api;
std::atomic<long> kernels{0};

void lend(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *bytes = 4U << 20U;
  *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes));
  *most_records = 0;
}

void take_back(cuda::Handle /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*bytes*/,
               std::size_t used_bytes) {
  long counted = 0;
  cupti::Activity* record = nullptr;
  while (used_bytes > 0 && api.cuptiActivityGetNextRecord(buffer, used_bytes, &record) == cupti::success) {
    if (record->kind == cupti::ActivityKind::concurrent_kernel) ++counted;
  }
  kernels += counted;
  std::free(buffer);
}

void finish() {
  api.cuptiActivityFlushAll(cupti::flush_forced);
  std::fprintf(stderr, "trace_floor: %ld kernels\n", kernels.load());
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): CUDA chooses the name.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  const char* const path = std::getenv("TRACE_FLOOR_CUPTI");
  void* const library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  if (library == nullptr) return 0;
#define CUPTI_FUNCTION(name, ...) \
  api.name.address = reinterpret_cast<decltype(api.name.address)>(dlsym(library, #name));
#include "toolkit/cupti_functions.def"
#undef CUPTI_FUNCTION
  api.cuptiActivityRegisterCallbacks(lend, take_back);
  using enum cupti::ActivityKind;
  for (const auto kind : {concurrent_kernel, memcpy, memcpy2, memset, synchronization, memory2}) {
    api.cuptiActivityEnable(kind);
  }
  return std::atexit(finish) == 0 ? 1 : 0;
}
