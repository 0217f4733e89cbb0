#pragma once

#include <deque>
#include <string>
#include <vector>

#include "tune/event_timer.hpp"
#include "tune/kernel/argument_spec.hpp"

namespace gpuscope::tuning {

struct BufferLength {
  std::uint64_t length = 0;
  /// Elements past this many are padding.
  std::uint64_t needed = 0;

  bool operator==(const BufferLength& other) const = default;
};

struct KernelLaunch {
  Dim3 block;
  Dim3 grid;
  std::uint64_t dynamic_shared_bytes = 0;
  /// The bytes of each argument. An empty one stands for the next buffer.
  std::vector<std::string> arguments;
  std::vector<BufferLength> lengths = {};  ///< One for each buffer.
};

/// Runs kernels in a device's primary context, which it takes over and never gives back: it belongs in a process of
/// its own. A mistake of the user's throws std::invalid_argument, and anything that spoils the context cuda::Error.
class KernelDevice {
 public:
  KernelDevice(const cuda::Driver& driver, cuda::Device device);

  /// One whose length varies is made again whenever a launch needs more of it.
  void add_buffer(ArgumentSpec spec, std::uint64_t length);
  /// Makes a module the current one, under a number. Says why the driver refuses it, if it does.
  std::optional<std::string> load(std::size_t number, const std::string& image, const std::string& kernel);
  /// Makes a loaded module the current one. False if it was never loaded, or was unloaded to make room.
  bool select(std::size_t number);
  void set_constant(const std::string& symbol, const std::string& bytes);

  /// Gives each buffer its length for the launches that follow. Says why it cannot, if so.
  std::optional<std::string> fit_buffers(const std::vector<BufferLength>& lengths);
  /// Resets every buffer, then times one launch of the current module's kernel.
  Trial run(KernelLaunch launch);
  /// Copies the buffers that are to be compared into `outputs`, whose memory it reuses. With `bins`, it gives that
  /// many sums of each. False if the last launch changed none of them.
  bool read_outputs(Outputs& outputs, std::size_t bins) const;

 private:
  struct Buffer {
    ArgumentSpec spec;
    BufferContents contents = {};
    cuda::DevicePointer address = 0;
    /// A copy of the contents on the device makes resetting quick. It is 0 where there is no room for one, or no need.
    cuda::DevicePointer copy = 0;
    BufferLength current = {};
  };
  struct Module {
    std::size_t number = 0;
    cuda::Handle module = nullptr;
    cuda::Handle kernel = nullptr;
    bool has_run = false;
  };

  void allocate(Buffer& buffer, std::uint64_t length);
  void keep_copies_on_device();
  void drop_copies_on_device();
  void reset_buffers() const;
  void check_arguments(const std::vector<std::string>& arguments) const;

  const cuda::Driver& driver_;
  std::optional<Limits> limits_;
  std::uint64_t memory_bytes_;
  EventTimer timer_;
  std::vector<Buffer> buffers_;
  /// The current one is first.
  std::deque<Module> modules_;
};

}  // namespace gpuscope::tuning
