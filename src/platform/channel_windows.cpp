#include <algorithm>
#include <exception>
#include <system_error>
#include <vector>

#include "platform/channel.hpp"
#include "platform/threads.hpp"
#include "platform/win32.hpp"
#include "support/strings.hpp"

// Both ends poll a named pipe that never waits. So the system never holds a buffer of ours, in a process that may end
// at any moment.
namespace gpuscope::platform {
namespace {

constexpr DWORD channel_piece_bytes = 1U << 16U;
/// What a writer can send between two of the reader's looks.
constexpr DWORD channel_pieces = 16;

std::wstring channel_pipe_name(const std::string& address) { return LR"(\\.\pipe\)" + to_utf16(address); }

}  // namespace

struct ChannelReader::Impl {
  /// Each writer takes a pipe of its own.
  struct Pipe {
    OwnedHandle handle;
    std::optional<std::uint32_t> writer;
  };

  bool add_pipe(DWORD flags) {
    OwnedHandle handle(::CreateNamedPipeW(channel_pipe_name(address).c_str(), PIPE_ACCESS_INBOUND | flags,
                                          PIPE_TYPE_BYTE | PIPE_NOWAIT | PIPE_REJECT_REMOTE_CLIENTS,
                                          PIPE_UNLIMITED_INSTANCES, 0, channel_pieces * channel_piece_bytes, 0,
                                          access.attributes()));
    if (!handle) return false;
    pipes.push_back({std::move(handle), std::nullopt});
    return true;
  }

  void keep_pipes_free() {
    constexpr std::ptrdiff_t wanted = 4;
    auto unused = std::count_if(pipes.begin(), pipes.end(), [](const Pipe& pipe) { return !pipe.writer; });
    while (unused < wanted && add_pipe(0)) ++unused;
  }

  /// False if it has nothing more for now.
  bool read_from(Pipe& pipe) {
    DWORD count = 0;
    const bool has_read = ::ReadFile(pipe.handle.get(), buffer.data(), channel_piece_bytes, &count, nullptr) != 0;
    const DWORD error = has_read ? ERROR_SUCCESS : ::GetLastError();
    if (error == ERROR_PIPE_LISTENING) return false;
    if (!pipe.writer) pipe.writer = writers_seen++;
    const bool closed = !has_read && error != ERROR_NO_DATA;
    if (count > 0 || closed) on_bytes(*pipe.writer, {buffer.data(), count});
    if (closed) pipe.handle = OwnedHandle();
    return has_read;
  }

  void read_until_stopped() {
    constexpr DWORD idle_milliseconds = 10;
    for (bool stopping = false, busy = false; !stopping;) {
      stopping = ::WaitForSingleObject(stop_event.get(), busy ? 0 : idle_milliseconds) != WAIT_TIMEOUT;
      busy = false;
      // These reads empty a pipe. The bound keeps a writer that never pauses from holding up the others.
      for (Pipe& pipe : pipes) {
        for (DWORD reads = 0; reads <= channel_pieces && read_from(pipe); ++reads) busy = true;
      }
      // In this order, so that the name is never left for another program to take.
      keep_pipes_free();
      std::erase_if(pipes, [](const Pipe& pipe) { return !pipe.handle; });
    }
  }

  void stop() {
    if (!thread.joinable()) return;
    ::SetEvent(stop_event.get());
    thread.join();
  }

  OnBytes on_bytes;
  std::string address = "gpuscope-" + random_name();
  OwnerOnlyAccess access;
  OwnedHandle stop_event{::CreateEventW(nullptr, TRUE, FALSE, nullptr)};
  std::vector<Pipe> pipes;
  std::uint32_t writers_seen = 0;
  std::vector<char> buffer = std::vector<char>(channel_piece_bytes);
  std::exception_ptr failure;
  std::thread thread;
};

ChannelReader::ChannelReader(OnBytes on_bytes) : impl_(std::make_unique<Impl>()) {
  impl_->on_bytes = std::move(on_bytes);
  if (!impl_->stop_event || !impl_->add_pipe(FILE_FLAG_FIRST_PIPE_INSTANCE)) {
    throw std::system_error(windows_error_code(::GetLastError()), "cannot open a named pipe");
  }
  impl_->keep_pipes_free();
  impl_->thread = start_quiet_thread([impl = impl_.get()] {
    try {
      impl->read_until_stopped();
    } catch (...) {
      impl->failure = std::current_exception();
    }
    impl->pipes.clear();
  });
}

ChannelReader::~ChannelReader() { impl_->stop(); }

const std::string& ChannelReader::address() const { return impl_->address; }

void ChannelReader::finish() {
  impl_->stop();
  if (impl_->failure) std::rethrow_exception(impl_->failure);
}

struct ChannelWriter::Impl {
  /// While other writers have taken all of the reader's pipes, there is neither a pipe nor a failure.
  void try_to_connect() {
    // Whoever holds the other end must not be able to act in our name.
    const DWORD flags = SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
    pipe = OwnedHandle(
        ::CreateFileW(name.c_str(), GENERIC_WRITE | FILE_READ_ATTRIBUTES, 0, nullptr, OPEN_EXISTING, flags, nullptr));
    if (!pipe) {
      failed = ::GetLastError() != ERROR_PIPE_BUSY;
      return;
    }
    // Once the reader has ended, any user can take its name.
    DWORD never_wait = PIPE_NOWAIT;
    failed = !is_owned_by_our_user(pipe.get()) || !::SetNamedPipeHandleState(pipe.get(), &never_wait, nullptr, nullptr);
  }

  /// Writes what there is room for. With no bytes it still finds out whether the reader is there.
  std::size_t write_now(std::string_view bytes) {
    if (!pipe && !failed) try_to_connect();
    std::size_t written = 0;
    while (pipe && !failed) {
      const auto piece = static_cast<DWORD>(std::min<std::size_t>(bytes.size() - written, channel_piece_bytes));
      DWORD count = 0;
      failed = !::WriteFile(pipe.get(), bytes.data() + written, piece, &count, nullptr);
      written += count;
      // The last bound holds to the deadline against a reader that keeps up.
      if (count < piece || written == bytes.size() || written >= channel_pieces * channel_piece_bytes) break;
    }
    return written;
  }

  std::wstring name;
  OwnedHandle pipe;
  bool failed = false;
};

ChannelWriter::ChannelWriter(const std::string& address) : impl_(std::make_unique<Impl>()) {
  impl_->name = channel_pipe_name(address);
  impl_->try_to_connect();
}

ChannelWriter::~ChannelWriter() = default;

std::optional<std::size_t> ChannelWriter::write(std::string_view bytes,
                                                std::chrono::steady_clock::time_point deadline) {
  for (std::size_t written = 0;;) {
    const std::size_t count = impl_->write_now(bytes.substr(written));
    written += count;
    if (impl_->failed) return std::nullopt;
    if (written == bytes.size() || std::chrono::steady_clock::now() >= deadline) return written;
    if (count == 0) ::Sleep(1);
  }
}

}  // namespace gpuscope::platform
