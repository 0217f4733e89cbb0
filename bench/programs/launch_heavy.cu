// Launches empty kernels as fast as the host can, the job that a monitor's driver calls could disturb most.
// For each number on standard input it makes that many launches, and prints the milliseconds that they took.
// It waits for the GPU after every 64 launches; with --no-waits, only after the last.
#include <chrono>
#include <cstdio>

__global__ void nothing() {}

int main(int argc, char** /*argv*/) {
  const bool waits = argc == 1;
  for (long launches = 0; std::scanf("%ld", &launches) == 1;) {
    const auto start = std::chrono::steady_clock::now();
    for (long launch = 1; launch <= launches; ++launch) {
      nothing<<<1, 32>>>();
      // A full queue would hide a stall of the host.
      if (waits && launch % 64 == 0) cudaDeviceSynchronize();
    }
    if (const cudaError_t error = cudaDeviceSynchronize(); error != cudaSuccess) {
      std::fprintf(stderr, "launch_heavy: %s\n", cudaGetErrorString(error));
      return 1;
    }
    std::printf("%.4f\n", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    std::fflush(stdout);
  }
}
