#include "toolkit/kernel_source.hpp"

#include <stdexcept>

#include "support/format.hpp"
#include "support/replace_all.hpp"
#include "support/unicode.hpp"

namespace gpuscope::cuda {
namespace {

// In Big5, GBK and Shift JIS a character may end in the byte of a backslash. At the end of a comment that would
// swallow the next line of code.
void append_legacy_line(std::string& text, std::string_view line) {
  const auto is_high = [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; };
  for (const char byte : line) text += is_high(byte) ? '_' : byte;
  if (line.size() >= 2 && line.back() == '\\' && is_high(line[line.size() - 2])) text.back() = '_';
}

}  // namespace

std::string read_kernel_source(LineReader lines) {
  std::string text;
  while (const std::optional<std::string_view> line = lines.next()) {
    if (text.size() + line->size() > longest_kernel_source) {
      throw std::invalid_argument(lines.name() + " is larger than the limit of 16 MiB for a kernel source");
    }
    if (line->find('\0') != std::string_view::npos) {
      throw std::invalid_argument(format_text("{}, line {}: a NUL byte, so this is not source text{}", lines.name(),
                                              lines.line_number(), lines.encoding_advice()));
    }
    if (*line == "\x1A") continue;  // DOS's end-of-file mark
    if (is_utf8(*line)) {
      text += *line;
    } else {
      append_legacy_line(text, *line);
    }
    text += '\n';
  }
  // Code copied from a web page has no-break spaces, which the compiler refuses.
  replace_all(text, "\xC2\xA0", " ");
  return text;
}

std::string read_kernel_source(const std::string& path) { return read_kernel_source(LineReader::open(path)); }

}  // namespace gpuscope::cuda
