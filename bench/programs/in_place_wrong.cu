// Kernels that are right as they are launched here, and wrong at other blocks that are faster.
// bench/suites/tune_in_place_checks.py lists the blocks at which each is right.
#include "in_place.cuh"

// They take their block for granted.

__device__ void double_in_tiles_of_32(const float* in, float* out) {
  const unsigned i = blockIdx.x * 32 + threadIdx.x;
  out[i] = 2 * in[i];
}

__global__ void fixed_tile(const float* in, float* out) { double_in_tiles_of_32(in, out); }

// From its second launch on, the right result is there already.
__global__ void idempotent(const float* in, float* out) { double_in_tiles_of_32(in, out); }

__global__ void fixed_tile_2d(const float* in, float* out) {
  const unsigned x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1024) out[y * 1024 + x] = 2 * in[y * 1024 + x];
}

__global__ void fixed_tile_3d(const float* in, float* out) {
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * 2 + threadIdx.z;
  const unsigned i = (z * 128 + y) * 128 + thread_index();
  if (z < 64) out[i] = 2 * in[i];
}

template <class T>
__device__ T warp_total(T value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

__global__ void warp_reduction(const float* in, float* sum) {
  const float total = warp_total(in[thread_index()]);
  if (threadIdx.x == 0) atomicAdd(sum, total);
}

__global__ void partial_sums(const float* in, unsigned* parts) {
  const unsigned total = warp_total(static_cast<unsigned>(in[thread_index()] * 100));
  if (threadIdx.x % 32 == 0) atomicAdd(&parts[blockIdx.x], total);
}

// Every block makes the same table, so only those that come first to a multiprocessor can find a wrong one.
__global__ void missing_barrier(const float* in, float* out) {
  __shared__ volatile float table[32];
  if (threadIdx.x < 32) table[threadIdx.x] = in[threadIdx.x];
  __syncwarp();
  out[thread_index()] = table[31 - threadIdx.x % 32];
}

// A smaller block reads what it has not cleared, which is most often zero anyway.
__global__ void stale_shared(const float* in, float* out) {
  __shared__ volatile float offsets[1024];
  offsets[threadIdx.x] = 0;
  __syncthreads();
  out[thread_index()] = busy(in[thread_index()]) + offsets[1023 - threadIdx.x];
}

// They have no bounds check. cudaMalloc rounds to 512 bytes, so a "ragged" buffer has unused bytes after it. A "whole"
// one has them only because it is large, and a "packed" one has another buffer there, which is full of zeros.

constexpr unsigned ragged = many + 32, whole = many + 128, packed = many / 8 + 128;

__global__ void write_ragged(unsigned* out) { out[thread_index()] = thread_index() + 1; }
__global__ void write_whole(unsigned* out) { out[thread_index()] = thread_index() + 1; }
__global__ void write_packed(unsigned* out) { out[thread_index()] = thread_index() + 1; }
__global__ void clear_ragged(unsigned* out) { out[thread_index()] = 0; }
__global__ void clear_whole(unsigned* out) { out[thread_index()] = 0; }
__global__ void clear_packed(unsigned* out) { out[thread_index()] = 0; }

__device__ void add_up(const unsigned* in, unsigned* sums) {
  const unsigned total = warp_total(in[thread_index()]);
  if (threadIdx.x % 32 == 0) atomicAdd(&sums[thread_index() / 32 % 4096], total);
}

__global__ void read_ragged(const unsigned* in, unsigned* sums) { add_up(in, sums); }
__global__ void read_whole(const unsigned* in, unsigned* sums) { add_up(in, sums); }
__global__ void read_packed(const unsigned* in, unsigned* sums) { add_up(in, sums); }

unsigned* ones_before_zeros(unsigned count) {
  unsigned* const ones = filled(count, 1U);
  filled(count, 0U);
  return ones;
}

void launch_writer(void (*kernel)(unsigned*), unsigned count) { kernel<<<count / 32, 32>>>(ones_before_zeros(count)); }

void launch_reader(void (*kernel)(const unsigned*, unsigned*), unsigned count) {
  const unsigned* const in = ones_before_zeros(count);
  kernel<<<count / 32, 32>>>(in, filled(4096, 0U));
}

// They are only a little off, in any block over 32.

__device__ bool is_one_too_many() { return blockIdx.x == 0 && threadIdx.x == 32; }

template <class T>
__device__ void count_into(T* tally) {
  if (thread_index() % 1024 == 0 || is_one_too_many()) atomicAdd(tally, T{1});
}

/// Hides the type from whoever reads the kernel's signature.
template <class T>
struct Behind {
  int unused;
  T* pointer;
};

struct Bin {
  float energy;
  unsigned count;
};

/// Read as a float this is near 0.005, and one more looks like rounding.
constexpr unsigned billion = 1'000'000'000;

__global__ void tally_small(unsigned* tally) { count_into(tally); }
__global__ void tally_billion(Behind<unsigned> tally) { count_into(tally.pointer); }
__global__ void tally_u64(Behind<unsigned long long> tally) { count_into(tally.pointer); }
__global__ void tally_double(double* tally) { count_into(tally); }

__global__ void tally_beside_floats(Bin* bins) {
  Bin& bin = bins[scrambled(thread_index()) % 1024];
  if (thread_index() % 32 != 0) return;
  atomicAdd(&bin.energy, sample(thread_index()));
  atomicAdd(&bin.count, is_one_too_many() ? 2 : 1);
}

__device__ float slightly_off(float value) { return blockDim.x > 32 ? value * 1.001F : value; }

__global__ void float_off(const float* in, float* out) { out[thread_index()] = slightly_off(in[thread_index()]); }

__global__ void float_sums_off(Behind<float> bins) {
  const unsigned i = thread_index();
  if (i % 8 == 0) atomicAdd(&bins.pointer[scrambled(i) % 4096], slightly_off(sample(i)));
}

// Their main output is right at any block. One word elsewhere is not.

__device__ void note_threads(float* out, unsigned* note) {
  out[thread_index()] = sample(thread_index());
  if (thread_index() == 0) *note = gridDim.x * 32;
}

__device__ unsigned noted_threads;

__global__ void in_variable(float* out) { note_threads(out, &noted_threads); }
__global__ void in_pitched(float* out, char* rows, std::size_t pitch) {
  note_threads(out, reinterpret_cast<unsigned*>(rows + 99 * pitch) + 24);
}
__global__ void in_pooled(float* out, unsigned* note) { note_threads(out, note); }
__global__ void in_mapped(float* out, unsigned* note) { note_threads(out, note); }
__global__ void in_pinned(float* out, unsigned* note) { note_threads(out, note); }
__global__ void in_registered(float* out, unsigned* note) { note_threads(out, note); }
__global__ void in_graph_memory(float* out, unsigned* note) { note_threads(out, note); }
__global__ void behind_pointer(float* out, unsigned* const* note) { note_threads(out, *note); }

void launch_in_pitched() {
  char* rows = nullptr;
  std::size_t pitch = 0;
  REQUIRE(cudaMallocPitch(&rows, &pitch, 100, 100));
  REQUIRE(cudaMemset2D(rows, pitch, 0, 100, 100));
  allocations_of_part.push_back(rows);
  in_pitched<<<many / 32, 32>>>(filled(many, 0.F), rows, pitch);
}

void launch_in_pooled() {
  unsigned* note = nullptr;
  REQUIRE(cudaMallocAsync(&note, sizeof *note, nullptr));
  REQUIRE(cudaMemsetAsync(note, 0, sizeof *note));
  in_pooled<<<many / 32, 32>>>(filled(many, 0.F), note);
  REQUIRE(cudaFreeAsync(note, nullptr));
}

void launch_in_mapped() {
  constexpr std::size_t bytes = 2 << 20;
  const CUmemAllocationProp properties = physical_memory();
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory = 0;
  CUdeviceptr address = 0;
  DRIVER(cuMemCreate, &memory, bytes, &properties, 0);
  DRIVER(cuMemAddressReserve, &address, 4 * bytes, 0, 0, 0);
  DRIVER(cuMemMap, address, bytes, 0, memory, 0);
  DRIVER(cuMemSetAccess, address, bytes, &access, 1);
  auto* const note = reinterpret_cast<unsigned*>(address);
  REQUIRE(cudaMemset(note, 0, bytes));
  in_mapped<<<many / 32, 32>>>(filled(many, 0.F), note);
  REQUIRE(cudaDeviceSynchronize());
  DRIVER(cuMemUnmap, address, bytes);
  DRIVER(cuMemRelease, memory);
}

void launch_in_pinned() {
  unsigned* note = nullptr;
  REQUIRE(cudaHostAlloc(&note, sizeof *note, cudaHostAllocMapped));
  *note = 0;
  in_pinned<<<many / 32, 32>>>(filled(many, 0.F), note);
  REQUIRE(cudaDeviceSynchronize());
  REQUIRE(cudaFreeHost(note));
}

void launch_in_registered() {
  std::vector<unsigned> words(4096);
  unsigned* note = nullptr;
  REQUIRE(cudaHostRegister(words.data(), words.size() * sizeof *note, cudaHostRegisterMapped));
  REQUIRE(cudaHostGetDevicePointer(&note, words.data(), 0));
  in_registered<<<many / 32, 32>>>(filled(many, 0.F), note);
  REQUIRE(cudaDeviceSynchronize());
  REQUIRE(cudaHostUnregister(words.data()));
}

// What a graph allocates and does not free outlives its launch.
void launch_in_graph_memory() {
  unsigned* note = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  REQUIRE(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  REQUIRE(cudaMallocAsync(&note, sizeof *note, cudaStreamPerThread));
  REQUIRE(cudaMemsetAsync(note, 0, sizeof *note, cudaStreamPerThread));
  REQUIRE(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  REQUIRE(cudaGraphInstantiate(&runnable, graph));
  REQUIRE(cudaGraphLaunch(runnable, cudaStreamPerThread));
  in_graph_memory<<<many / 32, 32>>>(filled(many, 0.F), note);
  REQUIRE(cudaFreeAsync(note, nullptr));
}

// They take the process with them.

__global__ void faults(float* out, float* nowhere) { (blockDim.x == 128 ? nowhere : out)[thread_index()] = 1; }

__global__ void never_ends(float* out, const volatile unsigned* zero) {
  while (blockDim.x == 128 && thread_index() == 0 && *zero == 0) continue;
  out[thread_index()] = 1;
}

void launch_map(void (*kernel)(const float*, float*), dim3 grid = many / 32, dim3 block = 32, int launches = 1) {
  const float* const in = samples(many);
  float* const out = filled(many, 0.F);
  for (int launch = 0; launch < launches; ++launch) kernel<<<grid, block>>>(in, out);
}

int main(int argc, char** argv) {
  return run_parts(
      argc, argv,
      {
          {"fixed_tile", [] { launch_map(fixed_tile); }},
          {"idempotent", [] { launch_map(idempotent, many / 32, 32, 20); }},
          {"fixed_tile_2d", [] { launch_map(fixed_tile_2d, {128, 256}, {8, 4}); }},
          {"fixed_tile_3d", [] { launch_map(fixed_tile_3d, {32, 32, 32}, {4, 4, 2}); }},
          {"warp_reduction", [] { warp_reduction<<<many / 32, 32>>>(samples(many), filled(1, 0.F)); }},
          {"partial_sums", [] { partial_sums<<<many / 32, 32>>>(samples(many), filled(many / 32, 0U)); }},
          {"missing_barrier", [] { launch_map(missing_barrier); }},
          {"stale_shared", [] { launch_map(stale_shared, few / 1024, 1024); }},
          {"write_ragged", [] { launch_writer(write_ragged, ragged); }},
          {"write_whole", [] { launch_writer(write_whole, whole); }},
          {"write_packed", [] { launch_writer(write_packed, packed); }},
          {"clear_ragged", [] { launch_writer(clear_ragged, ragged); }},
          {"clear_whole", [] { launch_writer(clear_whole, whole); }},
          {"clear_packed", [] { launch_writer(clear_packed, packed); }},
          {"read_ragged", [] { launch_reader(read_ragged, ragged); }},
          {"read_whole", [] { launch_reader(read_whole, whole); }},
          {"read_packed", [] { launch_reader(read_packed, packed); }},
          {"tally_small", [] { tally_small<<<many / 32, 32>>>(filled(1, 0U)); }},
          {"tally_billion", [] { tally_billion<<<many / 32, 32>>>({0, filled(1, billion)}); }},
          {"tally_u64", [] { tally_u64<<<many / 32, 32>>>({0, filled(1, 1ULL << 62)}); }},
          {"tally_double", [] { tally_double<<<many / 32, 32>>>(filled(1, 1e9)); }},
          {"tally_beside_floats", [] { tally_beside_floats<<<many / 32, 32>>>(filled(1024, Bin{0, billion})); }},
          {"float_off", [] { launch_map(float_off); }},
          {"float_sums_off", [] { float_sums_off<<<many / 32, 32>>>({0, filled(4096, 0.F)}); }},
          {"in_variable", [] { in_variable<<<many / 32, 32>>>(filled(many, 0.F)); }},
          {"in_pitched", launch_in_pitched},
          {"in_pooled", launch_in_pooled},
          {"in_mapped", launch_in_mapped},
          {"in_pinned", launch_in_pinned},
          {"in_registered", launch_in_registered},
          {"in_graph_memory", launch_in_graph_memory},
          {"behind_pointer", [] { behind_pointer<<<many / 32, 32>>>(filled(many, 0.F), filled(1, filled(1, 0U))); }},
          {"faults", [] { faults<<<many / 32, 32>>>(filled(many, 0.F), nullptr); }},
          {"never_ends", [] { never_ends<<<many / 32, 32>>>(filled(many, 0.F), filled(1, 0U)); }},
      });
}
