#include "platform/line_reader.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "platform/files.hpp"
#include "support/format.hpp"
#include "support/unicode.hpp"

namespace gpuscope {
namespace {

constexpr std::string_view utf8_bom = "\xEF\xBB\xBF";

// Two memchr passes over short spans are several times faster than find_first_of.
std::size_t find_line_end(std::string_view text, std::size_t from) {
  constexpr std::size_t span = 4096;
  for (; from < text.size(); from += span) {
    const std::string_view part = text.substr(from, span);
    const std::size_t feed = part.find('\n');
    const std::size_t end = std::min(feed, part.substr(0, feed).find('\r'));
    if (end != std::string_view::npos) return from + end;
  }
  return std::string_view::npos;
}

}  // namespace

LineReader::LineReader(ByteSource source, std::string name) : source_(std::move(source)), name_(std::move(name)) {}

LineReader LineReader::open(const std::string& path) {
  auto file = std::make_shared<platform::InputFile>(path);
  return {[file](char* buffer, std::size_t capacity) { return file->read(buffer, capacity); },
          path == "-" ? "standard input" : in_quotes(path)};
}

LineReader LineReader::over(std::string_view bytes, std::string name) {
  return {[bytes](char* buffer, std::size_t capacity) mutable {
            const std::size_t count = bytes.copy(buffer, capacity);
            bytes.remove_prefix(count);
            return count;
          },
          std::move(name)};
}

std::optional<std::string_view> LineReader::next() {
  std::size_t searched = 0;
  for (;;) {
    if (after_carriage_return_ && start_ < text_.size()) {
      if (text_[start_] == '\n') ++start_;
      after_carriage_return_ = false;
    }
    const std::size_t end = find_line_end(text_, start_ + searched);
    const bool whole = end != std::string::npos;
    const std::size_t length = (whole ? end : text_.size()) - start_;
    if (length > longest_line) {
      throw std::invalid_argument(format_text("{}, line {}: longer than the limit of 16 MiB", name_, line_number_ + 1));
    }
    searched = length;
    if (!whole && refill()) continue;
    if (!whole && length == 0) return std::nullopt;

    std::string_view line = std::string_view(text_).substr(start_, length);
    after_carriage_return_ = whole && text_[end] == '\r';
    start_ += length + (whole ? 1 : 0);
    ++line_number_;
    // Files joined with cat carry a BOM in the middle too.
    if (line.starts_with(utf8_bom)) line.remove_prefix(utf8_bom.size());
    return line;
  }
}

bool LineReader::refill() {
  constexpr std::size_t chunk = std::size_t{64} << 10U;
  if (at_end_) return false;
  text_.erase(0, start_);
  start_ = 0;

  const std::size_t kept = raw_.size();
  raw_.resize(kept + chunk);
  const std::size_t count = source_(raw_.data() + kept, chunk);
  raw_.resize(kept + count);
  bytes_read_ += count;
  at_end_ = count == 0;

  if (encoding_ == Encoding::undecided) decide_encoding();
  if (encoding_ == Encoding::utf8) {
    text_ += raw_;
    raw_.clear();
  } else if (is_utf16()) {
    decode_utf16();
  }
  return true;
}

void LineReader::decide_encoding() {
  if (raw_.size() < 4) {
    if (at_end_) encoding_ = Encoding::utf8;
    return;
  }
  // Without a BOM, UTF-16 shows in the zero halves of its first ASCII characters.
  const auto zero = [&](std::size_t i) { return raw_[i] == '\0'; };
  if (raw_.starts_with("\xFF\xFE") || (!zero(0) && zero(1) && !zero(2) && zero(3))) {
    encoding_ = Encoding::utf16_little;
  } else if (raw_.starts_with("\xFE\xFF") || (zero(0) && !zero(1) && zero(2) && !zero(3))) {
    encoding_ = Encoding::utf16_big;
  } else {
    encoding_ = Encoding::utf8;
  }
}

void LineReader::decode_utf16() {
  const std::size_t high_byte = encoding_ == Encoding::utf16_big ? 0 : 1;
  const auto unit_at = [&](std::size_t i) {
    return static_cast<char32_t>(static_cast<unsigned char>(raw_[i + high_byte]) << 8U |
                                 static_cast<unsigned char>(raw_[i + 1 - high_byte]));
  };
  std::size_t i = 0;
  for (; i + 2 <= raw_.size(); i += 2) {
    char32_t character = unit_at(i);
    if ((character & 0xFC00U) == 0xD800) {
      const bool pair_is_here = i + 4 <= raw_.size();
      if (!pair_is_here && !at_end_) break;
      if (pair_is_here && (unit_at(i + 2) & 0xFC00U) == 0xDC00) {
        i += 2;
        character = 0x10000 + ((character & 0x3FFU) << 10U | (unit_at(i) & 0x3FFU));
      }
    }
    append_utf8(text_, (character & ~0x7FFU) == 0xD800 ? replacement_character : character);
  }
  raw_.erase(0, i);
}

}  // namespace gpuscope
