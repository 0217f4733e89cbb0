#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <vector>

#include "platform/channel.hpp"
#include "platform/posix.hpp"
#include "platform/threads.hpp"
#include "support/strings.hpp"

namespace gpuscope::platform {
namespace {

/// A name that starts with a NUL is in no folder, and vanishes with its socket.
sockaddr_un socket_address(const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return address;
}

int open_local_socket() { return ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }

/// Such a name has no permissions, so each end checks the other.
bool peer_is_our_user(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid();
}

ino_t inode_of(int descriptor) {
  struct stat status{};
  return ::fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

}  // namespace

struct ChannelReader::Impl {
  struct Writer {
    std::uint32_t number;
    Descriptor socket;
  };

  void accept_writers() {
    while (Descriptor socket{::accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
      if (peer_is_our_user(socket.number())) writers.push_back({writers_seen++, std::move(socket)});
    }
    // Out of descriptors, the listener stays readable, and poll() would spin.
    if (errno == EMFILE || errno == ENFILE) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }

  /// False if it has nothing more for now.
  bool read_from(Writer& writer) {
    const ssize_t count = ::read(writer.socket.number(), buffer.data(), buffer.size());
    if (count < 0 && errno == EAGAIN) return false;
    on_bytes(writer.number, {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))});
    if (count <= 0) writer.socket = {};
    return count > 0;
  }

  void read_until_stopped() {
    for (bool stopping = false; !stopping;) {
      std::vector<pollfd> waited{{stop_reader.number(), POLLIN, 0}, {listener.number(), POLLIN, 0}};
      for (const Writer& writer : writers) waited.push_back({writer.socket.number(), POLLIN, 0});
      ::poll(waited.data(), waited.size(), -1);
      stopping = waited[0].revents != 0;
      if (stopping || waited[1].revents != 0) accept_writers();
      // A few reads empty a socket. The bound keeps a writer that never pauses from holding up the others.
      for (Writer& writer : writers) {
        for (int reads = 0; reads < 16 && read_from(writer);) ++reads;
      }
      std::erase_if(writers, [](const Writer& writer) { return !writer.socket; });
    }
  }

  void stop() {
    if (!thread.joinable()) return;
    // Closing would not do: a forked child may hold the same pipe.
    write_without_sigpipe(stop_writer.number(), "!");
    thread.join();
  }

  OnBytes on_bytes;
  std::string address;
  Descriptor listener, stop_reader, stop_writer;
  std::vector<Writer> writers;
  std::uint32_t writers_seen = 0;
  std::vector<char> buffer = std::vector<char>(1U << 17U);
  std::exception_ptr failure;
  std::thread thread;
};

ChannelReader::ChannelReader(OnBytes on_bytes) : impl_(std::make_unique<Impl>()) {
  impl_->on_bytes = std::move(on_bytes);
  impl_->address = "gpuscope-" + random_name();
  impl_->listener = Descriptor(open_local_socket());
  const sockaddr_un address = socket_address(impl_->address);
  std::array<int, 2> ends{};
  if (::bind(impl_->listener.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(impl_->listener.number(), SOMAXCONN) != 0 || !open_pipe(ends)) {
    throw std::system_error(errno, std::generic_category(), "cannot open a local socket");
  }
  impl_->stop_reader = Descriptor(ends[0]);
  impl_->stop_writer = Descriptor(ends[1]);
  impl_->thread = start_quiet_thread([impl = impl_.get()] {
    try {
      impl->read_until_stopped();
    } catch (...) {
      impl->failure = std::current_exception();
    }
    impl->listener = {};
    impl->writers.clear();
  });
}

ChannelReader::~ChannelReader() { impl_->stop(); }

const std::string& ChannelReader::address() const { return impl_->address; }

void ChannelReader::finish() {
  impl_->stop();
  if (impl_->failure) std::rethrow_exception(impl_->failure);
}

struct ChannelWriter::Impl {
  /// A program may close every descriptor and reuse the numbers. We must not write into, or close, one of its own.
  bool still_ours() const { return inode != 0 && inode_of(socket) == inode; }

  int socket = open_local_socket();
  ino_t inode = inode_of(socket);
  bool connected = false;
};

ChannelWriter::ChannelWriter(const std::string& address) : impl_(std::make_unique<Impl>()) {
  const sockaddr_un name = socket_address(address);
  impl_->connected = ::connect(impl_->socket, reinterpret_cast<const sockaddr*>(&name), sizeof name) == 0 &&
                     peer_is_our_user(impl_->socket);
}

ChannelWriter::~ChannelWriter() {
  if (impl_->still_ours()) ::close(impl_->socket);
}

std::optional<std::size_t> ChannelWriter::write(std::string_view bytes,
                                                std::chrono::steady_clock::time_point deadline) {
  for (std::size_t written = 0; impl_->connected && impl_->still_ours();) {
    const ssize_t count = ::send(impl_->socket, bytes.data() + written, bytes.size() - written, MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR) break;
    written += std::max<ssize_t>(count, 0);
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (written == bytes.size() || left.count() <= 0) return written;
    pollfd room{impl_->socket, POLLOUT, 0};
    ::poll(&room, 1, static_cast<int>(left.count()));
  }
  return std::nullopt;
}

}  // namespace gpuscope::platform
