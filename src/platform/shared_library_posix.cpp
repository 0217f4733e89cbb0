#include <dlfcn.h>

#include "platform/shared_library.hpp"
#include "support/unicode.hpp"

namespace gpuscope::platform {

SharedLibrary SharedLibrary::open_first(const std::vector<std::string>& candidates, const char* required_symbol) {
  SharedLibrary library;
  for (const std::string& name : candidates) {
    void* const handle = ::dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    void* const symbol = handle != nullptr ? ::dlsym(handle, required_symbol) : nullptr;
    if (symbol == nullptr) {
      const char* const error = ::dlerror();
      library.attempts_.push_back({name, plain_text(error != nullptr ? error : "not loaded")});
      continue;
    }
    Dl_info origin{};
    library.handle_ = handle;
    library.path_ = ::dladdr(symbol, &origin) != 0 ? origin.dli_fname : name;
    library.attempts_.push_back({name, ""});
    break;
  }
  return library;
}

SharedLibrary::AnyFunction* SharedLibrary::address_of(const char* name) const {
  return handle_ != nullptr ? reinterpret_cast<AnyFunction*>(::dlsym(handle_, name)) : nullptr;
}

}  // namespace gpuscope::platform
