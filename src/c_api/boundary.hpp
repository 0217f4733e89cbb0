#pragma once

#include <gpuscope/gpuscope.h>

#include <stdexcept>
#include <string>
#include <type_traits>

// What keeps exceptions and null pointers from crossing the C API.
namespace gpuscope::c_api {

/// Inside a catch: keeps the exception's text for gpuscope_last_error, and returns its status.
/// Only std::invalid_argument is the caller's mistake.
int status_of_current_exception() noexcept;

/// Runs a function's body, which returns a status or nothing.
template <class Body>
int guarded(Body body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return GPUSCOPE_OK;
    } else {
      return body();
    }
  } catch (...) {
    return status_of_current_exception();
  }
}

template <class T>
T* not_null(T* pointer, const char* name) {
  if (pointer == nullptr) throw std::invalid_argument(std::string(name) + " is NULL");
  return pointer;
}

/// Makes a handle out of what `make` returns.
template <class Handle, class Make>
int create(Handle** result, Make make) {
  return guarded([&] {
    not_null(result, "the result");
    *result = new Handle{make()};
  });
}

}  // namespace gpuscope::c_api
