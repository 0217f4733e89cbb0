#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// Byte streams from any of this user's processes to one reader. They use no disk, and no inherited descriptor.
namespace gpuscope::platform {

class ChannelReader {
 public:
  /// Writers are numbered as they connect. Empty `bytes` say that one has closed. It is never called twice at once.
  using OnBytes = std::function<void(std::uint32_t writer, std::string_view bytes)>;

  /// Reads in the background. Throws std::system_error.
  explicit ChannelReader(OnBytes on_bytes);
  ~ChannelReader();
  ChannelReader(const ChannelReader&) = delete;
  ChannelReader& operator=(const ChannelReader&) = delete;

  /// Letters, digits and dashes.
  const std::string& address() const;
  /// Reads what has been written so far, and disconnects all writers. Throws what `on_bytes` threw.
  void finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// Raises no signal, and never waits past a deadline. Programs that the process starts do not inherit it.
class ChannelWriter {
 public:
  explicit ChannelWriter(const std::string& address);
  ~ChannelWriter();
  ChannelWriter(const ChannelWriter&) = delete;
  ChannelWriter& operator=(const ChannelWriter&) = delete;

  /// How many of the bytes were written by the deadline. Nothing if there is no reader any more, or never was.
  std::optional<std::size_t> write(std::string_view bytes, std::chrono::steady_clock::time_point deadline);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gpuscope::platform
