#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <gpuscope/sampler.hpp>

namespace gpuscope {

/// One GPU's latest Load, as a double-buffered seqlock for one writer and any number of readers. The writer fills the
/// copy that readers are not using, so a writer that is descheduled half way never makes a reader wait.
class LatestLoad {
 public:
  void post(const Load& load) noexcept {
    const std::uint64_t sequence = sequence_.load(std::memory_order_relaxed) + 1;
    const auto words = std::bit_cast<Words>(load);
    for (std::size_t i = 0; i < words.size(); ++i) copies_[sequence % 2][i].store(words[i], std::memory_order_release);
    sequence_.store(sequence, std::memory_order_release);
  }

  Load read() const noexcept {
    Words words;
    for (;;) {
      const std::uint64_t sequence = sequence_.load(std::memory_order_acquire);
      for (std::size_t i = 0; i < words.size(); ++i)
        words[i] = copies_[sequence % 2][i].load(std::memory_order_acquire);
      if (sequence_.load(std::memory_order_relaxed) == sequence) return std::bit_cast<Load>(words);
    }
  }

 private:
  static constexpr std::size_t word_count = sizeof(Load) / sizeof(std::uint64_t);
  using Words = std::array<std::uint64_t, word_count>;

  std::atomic<std::uint64_t> sequence_{0};
  std::array<std::array<std::atomic<std::uint64_t>, word_count>, 2> copies_{};
};

}  // namespace gpuscope
