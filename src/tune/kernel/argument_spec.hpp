#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "tune/elements.hpp"
#include "tune/expression.hpp"

namespace gpuscope::tuning {

/// One kernel argument as the user wrote it: "i32=work", "bytes=FILE", "out:f32[N]=zero".
struct ArgumentSpec {
  enum class Kind : std::uint8_t { scalar, structure, buffer };
  enum class Compare : std::uint8_t { nothing, elements, sum };

  Kind kind = Kind::scalar;
  Compare compare = Compare::nothing;
  ElementType type = ElementType::u8;
  std::string length;  ///< An expression. Empty where a file gives it.
  std::string value;
  std::string text;                          ///< The whole of it, for messages.
  std::shared_ptr<const std::string> bytes;  ///< In place of `value`.
  /// Of a buffer that a file or `bytes` fills: the elements that there are. The KernelJob sets it.
  std::uint64_t elements_given = 0;

  /// The length depends on more than the work.
  bool length_varies() const;
};

/// Checks the form alone, and opens no file. With `bytes`, the text is a struct's or a buffer's and has no "=VALUE".
/// Everything here throws std::invalid_argument.
ArgumentSpec parse_argument_spec(std::string_view text, std::shared_ptr<const std::string> bytes = {});

bool names_npy_file(std::string_view value);
std::string scalar_bytes(const ArgumentSpec& spec, const NameLookup& lookup);
std::uint64_t buffer_length(const ArgumentSpec& spec, const NameLookup& lookup);

/// What a buffer holds before each run.
struct BufferContents {
  std::uint64_t size_bytes = 0;
  std::string bytes;  ///< Empty where all are zero.
};
/// A file or data gives all that it holds, which must be `length` elements unless that is 0 or varies. Other contents
/// begin the same at any length. `stream` keeps the random buffers of one kernel apart. A buffer over `most_bytes` is
/// refused before it is made.
BufferContents buffer_contents(const ArgumentSpec& spec, std::uint64_t length, std::uint64_t stream,
                               std::uint64_t most_bytes);

}  // namespace gpuscope::tuning
