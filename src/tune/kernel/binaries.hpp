#pragma once

#include <condition_variable>
#include <exception>
#include <map>
#include <memory>
#include <mutex>

#include "toolkit/nvrtc.hpp"
#include "tune/kernel/kernel_job.hpp"

namespace gpuscope::tuning {

struct KernelBinary {
  std::size_t number = 0;
  /// With the kernel's lowered name first, then those of the constants.
  cuda::Compilation compilation;
};

/// Compiles each distinct binary of a job once, on all cores, ahead of the search.
/// A compilation cannot be cancelled, so the threads share this object and may outlive the search.
class KernelBinaries : public std::enable_shared_from_this<KernelBinaries> {
 public:
  /// `upcoming` lists configurations in the order in which they will be wanted.
  /// Throws std::runtime_error where there is no NVRTC for this card.
  KernelBinaries(Job job, KernelJob kernel, std::vector<std::size_t> upcoming, int card_sm, int driver_major);

  void start(const std::function<void(std::function<void()>)>& start_thread);
  void stop();

  /// Loads NVRTC before the card is known, which is time that would otherwise be spent waiting for the driver.
  static void warm_up();

  /// Waits for one of the upcoming configurations' binary. Null if `cancelled` came true first.
  const KernelBinary* wait_for(std::size_t configuration, const std::function<bool()>& cancelled);
  std::size_t compiled_count();

 private:
  /// The kernel's name, then the macros.
  using Recipe = std::vector<std::string>;
  struct Slot {
    KernelBinary binary;
    bool ready = false;
  };

  Recipe recipe_of(std::size_t configuration) const;
  cuda::Compilation build(const Recipe& recipe) const;
  void compile_upcoming();

  Job job_;
  KernelJob kernel_;
  std::optional<cuda::Nvrtc> nvrtc_;
  CodeTarget target_;
  std::vector<std::size_t> upcoming_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<Recipe, Slot> slots_;
  std::size_t next_ = 0;
  /// About how far the search has come, in `upcoming_` and in binaries.
  std::size_t position_ = 0;
  std::size_t last_wanted_ = 0;
  std::size_t compiled_ = 0;
  bool stopping_ = false;
  std::exception_ptr failure_;  ///< What ended a compiling thread, such as a lack of memory.
};

}  // namespace gpuscope::tuning
