#include "toolkit/cupti.hpp"

#include <algorithm>
#include <stdexcept>

#include "platform/environment.hpp"
#include "platform/injected_library.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "toolkit/toolkit.hpp"

namespace gpuscope::cupti {
namespace {

std::string_view file_name_of(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

bool is_cupti(std::string_view path) {
  return file_name_of(path).starts_with("libcupti") || file_name_of(path).starts_with("cupti64_");
}

/// From "libcupti.so.12" or "cupti64_2025.3.1.dll"; 0 where the name does not say.
int cuda_major_of(std::string_view path) {
  const std::string_view name = file_name_of(path);
  const std::vector<std::string_view> parts = split(name.substr(std::min(name.find_first_of("_."), name.size())), '.');
  const bool is_dll = name.ends_with(".dll");
  if (parts.size() < 3) return 0;
  const int number = to_integer<int>(is_dll ? parts[0].substr(1) : parts[2]).value_or(0);
  if (number < 2000) return number;
  // A year and a release in it: CUDA 12 came with 2022.4, and 13 with 2025.3.
  const std::pair release{number, to_integer<int>(parts[is_dll ? 1 : parts.size() > 3 ? 3 : 0]).value_or(0)};
  return release >= std::pair{2025, 3} ? 13 : release >= std::pair{2022, 4} ? 12 : 11;
}

/// Where the process got its Python packages or its CUDA runtime from, whether or not that environment is active.
std::vector<std::string> roots_of_program(const std::vector<std::string>& loaded) {
  std::vector<std::string> roots;
  for (const std::string& path : loaded) {
    const std::string folder = path.substr(0, path.rfind('/'));
    constexpr std::string_view packages = "-packages/";
    if (const std::size_t at = path.find(packages); at != std::string::npos) {
      roots.push_back(path.substr(0, at + packages.size() - 1));
    } else if (file_name_of(path).find("cudart") != std::string::npos) {
      roots.push_back(folder + "/..");
    }
  }
  std::sort(roots.begin(), roots.end());
  roots.erase(std::unique(roots.begin(), roots.end()), roots.end());
  for (const std::string& root : std::vector(roots)) {
    for (std::string& wheel : cuda::wheel_roots(root)) roots.push_back(std::move(wheel));
  }
  return roots;
}

}  // namespace

std::string Library::error_text(Result result) const {
  const char* text = nullptr;
  const bool known = cuptiGetResultString(result, &text) == success && text != nullptr;
  return known ? plain_text(text) : format_text("CUPTI error {}", result);
}

CudaVersion Library::cuda_version() const {
  std::uint32_t answer = 0;
  cuptiGetVersion(&answer);
  const auto number = static_cast<int>(answer);
  // Before 13 it counted its own revisions: 20 came with CUDA 12.2, and 18 stood for 11.8 to 12.1.
  if (number >= 130000) return {number / 10000, number / 100 % 100};
  if (number >= 18) return {12, std::clamp(number - 18, 1, 9)};
  return {number > 0 ? 11 : 0, number > 0 ? 7 : 0};
}

std::vector<std::string> candidates() {
  if (const auto chosen = platform::environment("GPUSCOPE_CUPTI"); chosen && !chosen->empty()) return {*chosen};
  const std::vector<std::string> loaded = platform::loaded_library_paths();
  // A second copy in one process would trace nothing.
  if (const auto own = std::find_if(loaded.begin(), loaded.end(), is_cupti); own != loaded.end()) return {*own};

  std::vector<std::string> roots = roots_of_program(loaded);
  for (std::string& root : cuda::toolkit_roots()) roots.push_back(std::move(root));
  std::vector<std::string> folders;
  for (const std::string& root : roots) {
    for (const std::string& base : {root, root + "/extras/CUPTI"}) {
      for (std::string& folder : cuda::library_folders(base)) folders.push_back(std::move(folder));
    }
  }
  for (const std::string& root : roots) folders.push_back(root + "/extras/CUPTI/lib/x64");
  for (std::string& folder : platform::search_path("LD_LIBRARY_PATH")) folders.push_back(std::move(folder));
  std::vector<std::string> found;
  for (const std::string& folder : folders) {
    for (std::string& file : cuda::libraries_named(folder, "libcupti.so.", "cupti64_")) {
      found.push_back(std::move(file));
    }
  }
  return found;
}

Library load(int driver_major) {
  std::vector<std::string> files = candidates();
  const std::vector<std::string> loaded = platform::loaded_library_paths();
  const bool was_loaded = std::any_of(loaded.begin(), loaded.end(), is_cupti);
  std::string rejected;
  std::erase_if(files, [&](const std::string& file) {
    const bool too_new = driver_major > 0 && cuda_major_of(file) > driver_major;
    if (too_new && rejected.empty()) rejected = format_text(" {} is too new for this driver.", plain_text(file));
    return too_new;
  });
  const platform::SharedLibrary shared = platform::SharedLibrary::open_first(files, "cuptiActivityEnable");
  if (!shared) {
    if (!files.empty()) rejected += format_text(" {}.", shared.attempts().front().error);
    throw std::runtime_error("No CUPTI, NVIDIA's tracing library, could be loaded." + rejected + ' ' +
                             how_to_install(driver_major));
  }
  Library library;
#define CUPTI_FUNCTION(name, ...) library.name.bind(shared, #name);
#include "toolkit/cupti_functions.def"
#undef CUPTI_FUNCTION
  library.path = shared.path();
  library.was_loaded = was_loaded;
  return library;
}

std::string how_to_install(int cuda_major) {
  const bool newest = cuda_major == 0 || cuda_major >= 13;
  return format_text(
      "It comes with the CUDA toolkit, with 'pip install nvidia-cuda-cupti{}', or with 'conda install -c conda-forge "
      "cuda-cupti{}'. GPUSCOPE_CUPTI can name its file.",
      newest ? "" : format_text("-cu{}", cuda_major), newest ? "" : format_text(" cuda-version={}", cuda_major));
}

}  // namespace gpuscope::cupti
