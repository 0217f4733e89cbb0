#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "platform/injected_library.hpp"
#include "platform/posix.hpp"
#include "support/format.hpp"

namespace gpuscope::platform {

// A file in memory needs no room on a disk and no folder that allows running code, and only our user can open it.
struct OfferedLibrary::Impl {
  Descriptor file{::memfd_create("gpuscope-tracer", MFD_CLOEXEC | MFD_ALLOW_SEALING)};
  std::string path = format_text("/proc/{}/fd/{}", ::getpid(), file.number());
};

OfferedLibrary::OfferedLibrary(std::string_view image) : impl_(std::make_unique<Impl>()) {
  const int file = impl_->file.number();
  for (ssize_t count = 0; !image.empty(); image.remove_prefix(count)) {
    count = file < 0 ? -1 : ::write(file, image.data(), image.size());
    if (count < 0) throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
  }
  ::fcntl(file, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
}

OfferedLibrary::~OfferedLibrary() = default;

const std::string& OfferedLibrary::path() const { return impl_->path; }

std::vector<std::string> loaded_library_paths() {
  std::vector<std::string> paths;
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(module->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

void call_before_exit(void (*function)()) { std::atexit(function); }

}  // namespace gpuscope::platform
