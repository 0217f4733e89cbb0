#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/files.hpp"
#include "support/strings.hpp"

namespace gpuscope::platform {

bool is_windows();
bool is_macos();
/// UTF-8. Nothing where the variable is unset; an empty one is an empty string.
std::optional<std::string> environment(const char* name);
std::string host_name();

/// The folders in a variable such as PATH, without the empty ones.
inline std::vector<std::string> search_path(const char* variable) {
  const std::string list = environment(variable).value_or("");
  std::vector<std::string> folders;
  for (const std::string_view folder : split(list, is_windows() ? ';' : ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

/// The program's path in the first of these folders that has it.
inline std::optional<std::string> find_program(const std::vector<std::string>& folders, std::string_view name) {
  for (const std::string& folder : folders) {
    std::string path = folder + '/' + std::string(name) + (is_windows() ? ".exe" : "");
    if (regular_file_size(path)) return path;
  }
  return std::nullopt;
}

}  // namespace gpuscope::platform
