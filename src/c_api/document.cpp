#include "c_api/document.hpp"

#include "snapshot/snapshot_fields.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::c_api {
namespace {

int status_named(const Json& name) {
  const auto reason = recording::value_named<Reason>(name.as_string().value_or(""));
  return static_cast<int>(reason == Reason::none ? Reason::unknown : reason);
}

/// Follows `path`, and lets `take` read what is there; `take` is false for a value of another type.
template <class Take>
int at_path(const gpuscope_document* document, const char* path, const char* wanted_type, Take take) noexcept {
  return guarded([&]() -> int {
    const Json* value = &not_null(document, "the document")->tree;
    for (const std::string_view step : split(not_null(path, "the path"), '.')) {
      if (value->type() == Json::Type::array) {
        const std::size_t position = to_integer<std::size_t>(step).value_or(SIZE_MAX);
        if (position >= value->items().size())
          throw std::invalid_argument(in_quotes(path) + " has no item " + in_quotes(step));
        value = &value->items()[position];
        continue;
      }
      if (!value->contains(step)) return GPUSCOPE_NOT_REQUESTED;
      if ((*value)[step].is_null()) return status_named((*value)["unavailable"][step]);
      value = &(*value)[step];
    }
    if (!take(*value)) throw std::invalid_argument(in_quotes(path) + " is not " + wanted_type);
    return GPUSCOPE_OK;
  });
}

}  // namespace
}  // namespace gpuscope::c_api

using gpuscope::Json;
using namespace gpuscope::c_api;

int gpuscope_document_number(const gpuscope_document* document, const char* path, double* value) {
  return at_path(document, path, "a number", [&](const Json& found) {
    const std::optional<double> number = found.as_bool() ? std::optional<double>(*found.as_bool()) : found.as_number();
    if (number) *not_null(value, "the result") = *number;
    return number.has_value();
  });
}

int gpuscope_document_text(const gpuscope_document* document, const char* path, const char** text) {
  return at_path(document, path, "text", [&](const Json& found) {
    if (found.as_string()) *not_null(text, "the result") = found.as_string()->data();
    return found.as_string().has_value();
  });
}

int gpuscope_document_length(const gpuscope_document* document, const char* path, size_t* length) {
  return at_path(document, path, "a list", [&](const Json& found) {
    if (found.type() == Json::Type::array) *not_null(length, "the result") = found.items().size();
    return found.type() == Json::Type::array;
  });
}

int gpuscope_document_json(const gpuscope_document* document, const char** json) {
  return guarded([&] {
    const std::lock_guard lock(not_null(document, "the document")->printing);
    if (document->printed.empty()) document->printed = document->tree.compact();
    *not_null(json, "the result") = document->printed.c_str();
  });
}

void gpuscope_document_free(gpuscope_document* document) { delete document; }
