#include <stdexcept>

#include "doctor/bundle.hpp"
#include "support/format.hpp"
#include "support/unicode.hpp"

namespace gpuscope::app::doctor {
namespace {

constexpr std::size_t block_size = 512;

std::string tar_header(const std::string& path, const ArchiveEntry& entry, std::int64_t seconds) {
  std::string header(block_size, '\0');
  const auto put = [&](std::size_t offset, std::size_t room, std::string_view text) {
    if (text.size() > room) throw std::invalid_argument("too long for a tar file: " + in_quotes(text));
    header.replace(offset, text.size(), text);
  };
  const std::size_t slash = path.rfind('/');
  put(0, 100, path.substr(slash + 1));
  put(100, 8, entry.is_link ? "0000777" : "0000644");
  put(108, 8, "0000000");
  put(116, 8, "0000000");
  put(124, 12, format_text("{:011o}", entry.is_link ? 0 : entry.content.size()));
  put(136, 12, format_text("{:011o}", seconds));
  put(148, 8, "        ");  // The checksum counts its own place as blanks.
  put(156, 1, entry.is_link ? "2" : "0");
  if (entry.is_link) put(157, 100, entry.content);
  put(257, 6, "ustar");
  put(263, 2, "00");
  put(345, 155, path.substr(0, slash));
  unsigned checksum = 0;
  for (const char byte : header) checksum += static_cast<unsigned char>(byte);
  put(148, 7, format_text("{:06o}", checksum) + '\0');
  return header;
}

}  // namespace

std::string tar_of(const Archive& archive, const std::string& top_folder, std::chrono::system_clock::time_point time) {
  const std::int64_t seconds = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
  std::string tar;
  for (const auto& [path, entry] : archive) {
    tar += tar_header(top_folder + "/" + path, entry, seconds);
    if (!entry.is_link) tar += entry.content;
    tar.append((block_size - tar.size() % block_size) % block_size, '\0');
  }
  return tar.append(2 * block_size, '\0');
}

}  // namespace gpuscope::app::doctor
