// Launches the kernel `count` 1000 times, in the way that its argument names, and prints what the GPU counted:
// plain, streams, graph, or one launch a millisecond that ends in _exit or kill.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <string>
#include <thread>

constexpr int launches = 1000;

__device__ int counted;
__global__ void count() { atomicAdd(&counted, 1); }

void on_streams() {
  cudaStream_t streams[4];
  for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  for (int launch = 0; launch < launches; ++launch) count<<<1, 1, 0, streams[launch % 4]>>>();
}

void in_a_graph() {
  constexpr int nodes = 10;
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int node = 0; node < nodes; ++node) count<<<1, 1, 0, stream>>>();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&runnable, graph, 0);
  for (int replay = 0; replay < launches / nodes; ++replay) cudaGraphLaunch(runnable, stream);
}

void in_a_row(std::chrono::milliseconds pace) {
  cudaFree(nullptr);  // starts CUDA
  const auto start = std::chrono::steady_clock::now();
  for (int launch = 0; launch < launches; ++launch) {
    std::this_thread::sleep_until(start + launch * pace);
    count<<<1, 1>>>();
  }
}

int main(int argc, char** argv) {
  const std::string way = argc == 2 ? argv[1] : "";
  if (way == "streams") {
    on_streams();
  } else if (way == "graph") {
    in_a_graph();
  } else if (way == "plain" || way == "_exit" || way == "kill") {
    in_a_row(std::chrono::milliseconds(way == "plain" ? 0 : 1));
  } else {
    std::fprintf(stderr, "usage: launch_patterns plain|streams|graph|_exit|kill\n");
    return 2;
  }
  int result = 0;
  cudaDeviceSynchronize();
  cudaMemcpyFromSymbol(&result, counted, sizeof result);
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
    std::fprintf(stderr, "launch_patterns: %s\n", cudaGetErrorString(error));
    return 1;
  }
  std::printf("%d\n", result);
  std::fflush(stdout);
  if (way == "_exit") _exit(7);
  if (way == "kill") std::raise(SIGKILL);
}
