#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

#include "platform/files.hpp"
#include "platform/shared_library.hpp"

namespace gpuscope::platform {
namespace {

// WSL2 and Google's container images keep the driver's libraries where the loader may not look.
std::vector<std::string> driver_library_candidates(const std::string& name) {
  const std::string root = system_root();
  return {name, root + "/usr/lib/wsl/lib/" + name, root + "/usr/local/nvidia/lib64/" + name};
}

int advise_huge_pages(dl_phdr_info* module, std::size_t /*size*/, void* path) {
  if (*static_cast<const std::string*>(path) != module->dlpi_name) return 0;
  const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    const std::uintptr_t start = module->dlpi_addr + segment.p_vaddr;
    const std::uintptr_t zeros = (start + segment.p_filesz + page - 1) / page * page;
    if (segment.p_type == PT_LOAD && start + segment.p_memsz > zeros) {
      ::madvise(reinterpret_cast<void*>(zeros), start + segment.p_memsz - zeros, MADV_HUGEPAGE);
    }
  }
  return 1;
}

}  // namespace

void SharedLibrary::prefer_huge_pages() const {
  std::string path = path_;
  if (handle_ != nullptr && huge_pages_allowed) ::dl_iterate_phdr(advise_huge_pages, &path);
}

std::vector<std::string> nvml_candidates() { return driver_library_candidates("libnvidia-ml.so.1"); }
std::vector<std::string> cuda_driver_candidates() { return driver_library_candidates("libcuda.so.1"); }

}  // namespace gpuscope::platform
