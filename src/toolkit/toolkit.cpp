#include "toolkit/toolkit.hpp"

#include <algorithm>

#include "catalog/versions.hpp"
#include "platform/child_process.hpp"
#include "platform/environment.hpp"
#include "platform/files.hpp"
#include "platform/injected_library.hpp"
#include "support/strings.hpp"

namespace gpuscope::cuda {
namespace {

using Folders = std::vector<std::string>;

void add_existing(Folders& folders, const std::optional<std::string>& folder) {
  const bool is_new = folder && std::find(folders.begin(), folders.end(), *folder) == folders.end();
  if (is_new && platform::path_exists(*folder)) folders.push_back(*folder);
}

/// The entries of `folder` that start with `prefix`, as paths, the highest version first.
Folders entries_starting(const std::string& folder, std::string_view prefix) {
  Folders names = platform::list_folder(folder).value_or({});
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(prefix); });
  const auto version = [&](std::string_view name) { return catalog::parse_cuda_version(name.substr(prefix.size())); };
  std::stable_sort(names.begin(), names.end(), [&](const auto& a, const auto& b) { return version(a) > version(b); });
  for (std::string& name : names) name.insert(0, folder + '/');
  return names;
}

std::string parent_of(const std::string& path) { return path.substr(0, path.find_last_of("/\\")); }

bool holds_nvcc(const std::string& folder) {
  return platform::path_exists(folder + "/nvcc") || platform::path_exists(folder + "/nvcc.exe");
}

std::optional<std::string> home_of_nvcc() {
  for (std::string folder : platform::search_path("PATH")) {
    if (!holds_nvcc(folder)) continue;
    if (folder.ends_with('/') || folder.ends_with('\\')) folder.pop_back();
    const std::string target = platform::read_link(folder + "/nvcc").value_or("");
    return parent_of(target.starts_with('/') && parent_of(target).ends_with("/bin") ? parent_of(target) : folder);
  }
  return std::nullopt;
}

Folders system_toolkits() {
  const std::string root = platform::system_root();
  Folders roots;
  add_existing(roots, platform::environment("CUDA_HOME"));
  add_existing(roots, platform::environment("CUDA_PATH"));
  add_existing(roots, home_of_nvcc());
  if (const auto conda = platform::environment("CONDA_PREFIX")) {
    add_existing(roots, conda);
    add_existing(roots, *conda + "/Library");
  }
  add_existing(roots, root + "/usr/local/cuda");
  for (const std::string& folder : entries_starting(root + "/usr/local", "cuda-")) add_existing(roots, folder);
  add_existing(roots, root + "/opt/cuda");
  add_existing(roots, root + "/usr");
  return roots;
}

// An environment need not be active: the program may lie in one, or Python may have loaded this library from one.
Folders python_package_folders() {
  Folders prefixes;
  add_existing(prefixes, platform::environment("VIRTUAL_ENV"));
  add_existing(prefixes, platform::environment("CONDA_PREFIX"));
  const std::string own_prefix = parent_of(parent_of(platform::own_executable_path()));
  if (platform::path_exists(own_prefix + "/pyvenv.cfg")) add_existing(prefixes, own_prefix);
  if (const auto home = platform::environment("HOME")) add_existing(prefixes, *home + "/.local");
  add_existing(prefixes, platform::system_root() + "/usr/local");

  Folders folders = platform::search_path("PYTHONPATH");
  for (const std::string& library : platform::loaded_library_paths()) add_existing(folders, package_folder_of(library));
  for (const std::string& prefix : prefixes) {
    folders.push_back(prefix + "/Lib/site-packages");
    for (const std::string& python : entries_starting(prefix + "/lib", "python")) {
      folders.push_back(python + "/site-packages");
      folders.push_back(python + "/dist-packages");
    }
  }
  return folders;
}

Folders pip_toolkits() {
  Folders roots;
  for (const std::string& packages : python_package_folders()) {
    for (const std::string& root : wheel_roots(packages)) add_existing(roots, root);
  }
  return roots;
}

/// The run of digits and dots that follows `mark` in the start of a file.
std::string number_after(const std::string& path, std::string_view mark) {
  const std::string text = platform::read_small_file(path, 1U << 14U).value_or("");
  const std::size_t at = text.find(mark);
  if (at == std::string::npos) return {};
  const std::string_view rest = trim(std::string_view(text).substr(at + mark.size()));
  return std::string(rest.substr(0, rest.find_first_not_of("0123456789.")));
}

std::optional<CudaVersion> runtime_version_under(const std::string& root) {
  const std::string defined = number_after(root + "/include/cuda_runtime_api.h", "#define CUDART_VERSION");
  if (const auto number = to_integer<int>(defined)) return catalog::cuda_version_of(*number);
  constexpr std::string_view library = "libcudart.so.";
  for (const std::string& folder : library_folders(root)) {
    const Folders files = entries_starting(folder, library);
    if (files.empty()) continue;
    const auto version = catalog::parse_cuda_version(files.front().substr(folder.size() + 1 + library.size()));
    if (version) return version;
  }
  return std::nullopt;
}

std::optional<Toolkit> first_toolkit(const Folders& roots) {
  for (const std::string& root : roots) {
    if (const auto version = runtime_version_under(root)) return Toolkit{*version, root, holds_nvcc(root + "/bin")};
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> toolkit_roots() {
  Folders roots = system_toolkits();
  for (const std::string& root : pip_toolkits()) add_existing(roots, root);
  return roots;
}

std::optional<std::string> find_toolkit_program(std::string_view name) {
  Folders folders = platform::search_path("PATH");
  for (const std::string& root : toolkit_roots()) folders.push_back(root + "/bin");
  return platform::find_program(folders, name);
}

std::optional<std::string> package_folder_of(const std::string& path) {
  constexpr std::string_view ending = "-packages/";
  const std::size_t at = path.find(ending);
  return at == std::string::npos ? std::nullopt : std::optional(path.substr(0, at + ending.size() - 1));
}

// CUDA 13's wheels share nvidia/cu13; earlier ones each have a folder, such as nvidia/cuda_nvrtc.
std::vector<std::string> wheel_roots(const std::string& packages) {
  Folders roots = entries_starting(packages + "/nvidia", "cu");
  std::erase_if(roots, [](std::string_view folder) {
    const std::string_view name = folder.substr(folder.rfind('/') + 1);
    return !name.starts_with("cuda_") && !to_integer<int>(name.substr(2));
  });
  return roots;
}

// Last in the alphabet first, which is the newest. The ".alt" builds are NVIDIA's spares.
std::vector<std::string> libraries_named(const std::string& folder, std::string_view on_linux,
                                         std::string_view on_windows) {
  std::vector<std::string> paths;
  for (const std::string& name : platform::list_folder(folder).value_or({})) {
    const bool is_wanted = name.starts_with(on_linux) || (name.starts_with(on_windows) && name.ends_with(".dll"));
    if (is_wanted && name.find(".alt") == std::string::npos) paths.insert(paths.begin(), folder + '/' + name);
  }
  return paths;
}

std::vector<std::string> library_folders(const std::string& root) {
  Folders folders{"/lib64",      "/lib", "/lib/x86_64-linux-gnu", "/lib/aarch64-linux-gnu", "/bin/x64",
                  "/bin/x86_64", "/bin"};
  for (std::string& folder : folders) folder.insert(0, root);
  return folders;
}

std::optional<Toolkit> installed_toolkit() {
  const std::optional<Toolkit> toolkit = first_toolkit(system_toolkits());
  return toolkit ? toolkit : first_toolkit(pip_toolkits());
}

}  // namespace gpuscope::cuda
