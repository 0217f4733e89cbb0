#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

// For a library that we hand to another program, and for that library once it is loaded there.
namespace gpuscope::platform {

/// Lets this user's processes load a library that we hold as bytes, for as long as the object lives.
class OfferedLibrary {
 public:
  /// Throws std::system_error.
  explicit OfferedLibrary(std::string_view image);
  ~OfferedLibrary();
  OfferedLibrary(const OfferedLibrary&) = delete;
  OfferedLibrary& operator=(const OfferedLibrary&) = delete;

  const std::string& path() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// The shared libraries in this process, with '/' between folders.
std::vector<std::string> loaded_library_paths();
/// Calls it when the process ends in an orderly way, while its other threads still run. Register only one.
void call_before_exit(void (*function)());

}  // namespace gpuscope::platform
