// Photons enter a slab head-on. At each collision one is absorbed, or scattered forward or back with equal chance.
// That is the two-stream model, whose transmission and reflection are known exactly.
// Each thread has one random stream for all its histories, so the tally depends on the launch shape, as in most codes.

enum Fate { transmitted, reflected, absorbed, fates };

struct RandomStream {
  unsigned long long state;

  __device__ static unsigned long long mix(unsigned long long bits) {
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ull;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBull;
    return bits ^ (bits >> 31);
  }

  __device__ RandomStream(unsigned long long seed, unsigned long long thread) : state(mix(mix(seed) + thread)) {}

  // SplitMix64, as a number between 0 and 1 that is neither.
  __device__ float uniform() {
    state += 0x9E3779B97F4A7C15ull;
    return (static_cast<unsigned>(mix(state) >> 41) + 0.5f) / (1 << 23);
  }
};

// `thickness` is in mean free paths; `albedo` is the chance that a collision scatters.
__device__ Fate follow_photon(RandomStream& random, float thickness, float albedo) {
  float depth = 0;
  float direction = 1;
  for (;;) {
    depth -= direction * logf(random.uniform());
    if (depth > thickness) return transmitted;
    if (depth < 0) return reflected;
    const float draw = random.uniform();
    if (draw > albedo) return absorbed;
    direction = draw < albedo / 2 ? 1.f : -1.f;
  }
}

extern "C" __global__ void photons(unsigned long long* tally, unsigned long long total, unsigned histories,
                                   unsigned long long seed, float thickness, float albedo) {
  __shared__ unsigned block_tally[fates];
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  const unsigned rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  for (unsigned fate = rank; fate < fates; fate += threads) block_tally[fate] = 0;
  __syncthreads();

  const unsigned long long thread = static_cast<unsigned long long>(blockIdx.x) * threads + rank;
  RandomStream random(seed, thread);
  unsigned counts[fates] = {};
  for (unsigned history = 0; history < histories && thread * histories + history < total; ++history) {
    const Fate end = follow_photon(random, thickness, albedo);
    for (int fate = 0; fate < fates; ++fate) counts[fate] += end == fate;
  }
  for (int fate = 0; fate < fates; ++fate) atomicAdd(&block_tally[fate], counts[fate]);
  __syncthreads();

  for (unsigned fate = rank; fate < fates; fate += threads) atomicAdd(&tally[fate], 1ull * block_tally[fate]);
}
