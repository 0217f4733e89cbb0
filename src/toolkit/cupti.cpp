#include "toolkit/cupti.hpp"

#include <algorithm>
#include <climits>

#include "catalog/queries.hpp"
#include "platform/environment.hpp"
#include "platform/injected_library.hpp"
#include "support/format.hpp"
#include "support/phrase.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "toolkit/toolkit.hpp"

namespace gpuscope::cupti {
namespace {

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
    if (const auto packages = cuda::package_folder_of(path)) {
      roots.push_back(*packages);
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
  return {11, number == 17 ? 7 : 0};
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

Releases releases_for(const std::vector<std::string>& card_names) {
  std::optional<Releases> usable;
  for (const std::string& name : card_names) {
    const std::vector<Model> models = models_with_name(name);
    const std::optional<Limits> card = models.empty() ? std::nullopt : limits(models.front().compute_capability);
    if (!card) return {};
    const Releases own{std::max(Releases{}.oldest, card->first_cuda.value_or(CudaVersion{})),
                       card->last_cuda ? card->last_cuda->major : 0};
    if (!usable) usable = own;
    usable->oldest = std::min(usable->oldest, own.oldest);
    usable->newest_major =
        std::min(usable->newest_major, own.newest_major) == 0 ? 0 : std::max(usable->newest_major, own.newest_major);
  }
  return usable.value_or(Releases{});
}

Library load(const Releases& usable, std::optional<CudaVersion> driver) {
  using enum Unusable::Cause;
  if (platform::is_32_bit) {
    throw Unusable(missing,
                   phrase("CUPTI, NVIDIA's tracing library, exists only for 64-bit programs. Build this one as such."));
  }
  const int newest =
      std::min(usable.newest_major > 0 ? usable.newest_major : INT_MAX, driver ? driver->major : INT_MAX);
  const auto refusal = [&](Unusable::Cause cause, const std::string& text) {
    return Unusable(cause, text + ' ' + how_to_install(newest == INT_MAX ? 0 : newest));
  };
  const auto too_old_refusal = [&](const std::string& file) {
    return refusal(too_old, phrase("{} is too old: tracing this card needs the CUPTI of CUDA {} or later.",
                                   plain_text(file), to_string(usable.oldest)));
  };
  const std::vector<std::string> loaded = platform::loaded_library_paths();
  Library library;
  library.was_loaded = std::any_of(loaded.begin(), loaded.end(), is_cupti);
  std::optional<Unusable> first_refusal;
  // The name is judged first, since a library that has been loaded stays, and the program may want another.
  for (const std::string& file : candidates()) {
    const int major = cuda_major_of(file);
    std::optional<Unusable> refused;
    if (major > newest) {
      refused =
          refusal(too_new, phrase("{} is too new: this {:s} needs the CUPTI of CUDA {} or earlier.", plain_text(file),
                                  newest == usable.newest_major ? phrase("card") : phrase("driver"), newest));
    } else if (major != 0 && major < usable.oldest.major) {
      refused = too_old_refusal(file);
    } else if (const auto shared = platform::SharedLibrary::open_first({file}, "cuptiActivityEnable"); !shared) {
      refused = refusal(missing, phrase("CUPTI, NVIDIA's tracing library, could not be loaded: {}.",
                                        shared.attempts().front().error));
    } else {
#define CUPTI_FUNCTION(name, ...) library.name.bind(shared, #name);
#include "toolkit/cupti_functions.def"
#undef CUPTI_FUNCTION
      library.path = file;
      if (library.cuda_version() >= usable.oldest) return library;
      refused = too_old_refusal(file);
    }
    if (!first_refusal) first_refusal = refused;
  }
  throw first_refusal.value_or(refusal(missing, phrase("No CUPTI, NVIDIA's tracing library, was found.")));
}

std::string how_to_install(int cuda_major) {
  const bool newest = cuda_major == 0 || cuda_major >= 13;
  return phrase(
      "It comes with the CUDA toolkit, with 'pip install nvidia-cuda-cupti{}', or with 'conda install -c conda-forge "
      "cuda-cupti{}'. GPUSCOPE_CUPTI can name its file.",
      newest ? "" : format_text("-cu{}", cuda_major), newest ? "" : format_text(" cuda-version={}", cuda_major));
}

}  // namespace gpuscope::cupti
