// Profiles one part of its own program, and prints that part's kernels and findings.
#include <cstdio>
#include <gpuscope/profile.hpp>

constexpr unsigned length = 1 << 22;

__global__ void smooth(float* values) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += gridDim.x * blockDim.x) {
    values[i] = sqrtf(values[i] + 1);
  }
}

int main() {
  float* values = nullptr;
  if (cudaMalloc(&values, length * sizeof(float)) || cudaMemset(values, 0, length * sizeof(float))) {
    std::fprintf(stderr, "no GPU to profile on: %s\n", cudaGetErrorString(cudaGetLastError()));
    return 3;
  }

  gpuscope::Profiler profiler;
  for (int step = 0; step < 100; ++step) smooth<<<4, 1024>>>(values);  // too few blocks for any recent card
  const gpuscope::Profile profile = profiler.finish();

  for (const auto& kernel : profile.kernels) {
    std::printf("%s: %s launches, %.1f ms\n", kernel.short_name.c_str(), std::to_string(kernel.launches).c_str(),
                kernel.total_seconds * 1000);
  }
  for (const auto& gpu : profile.summary.gpus) {
    for (const auto& finding : gpu.findings) std::printf("%s. %s\n", finding.message.c_str(), finding.remedy.c_str());
  }
  for (const auto& problem : profile.summary.problems) std::fprintf(stderr, "%s\n", problem.message.c_str());
  return profile.complete ? 0 : 1;
}
