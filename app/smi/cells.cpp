#include "smi/cells.hpp"

#include <array>
#include <cmath>
#include <ctime>

#include "support/format.hpp"
#include "support/strings.hpp"

namespace gpuscope::app::smi {

std::string_view missing_text(Reason reason) {
  switch (reason) {
    case Reason::not_supported: return "[N/A]";
    case Reason::no_permission: return "[Insufficient Permissions]";
    case Reason::lost: return "[GPU is lost]";
    case Reason::timed_out: return "[Timeout]";
    case Reason::asleep:
    case Reason::resting: return "[GPU is asleep]";
    case Reason::foreign_pid:
    case Reason::ended: return "[Not Found]";
    default: return "[Unknown Error]";
  }
}

Cell whole_number(const Reading<double>& value) {
  return value ? Cell(format_text("{:.0f}", std::round(*value))) : value.reason();
}

Cell two_decimals(const Reading<double>& value) { return value ? Cell(format_text("{:.2f}", *value)) : value.reason(); }

Cell mebibytes(const Reading<double>& bytes) {
  return bytes ? whole_number(std::ceil(*bytes / (1024 * 1024))) : bytes.reason();
}

Cell one_of_two(const Reading<double>& flag, const char* set, const char* clear) {
  return flag ? Cell(*flag != 0 ? set : clear) : flag.reason();
}

std::string local_timestamp(std::chrono::system_clock::time_point time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  const std::time_t since_epoch = std::chrono::system_clock::to_time_t(second);
  std::array<char, 64> text{};
  if (const std::tm* local = std::localtime(&since_epoch)) {
    std::strftime(text.data(), text.size(), "%Y/%m/%d %H:%M:%S", local);
  }
  return format_text("{}.{:03}", text.data(), std::chrono::floor<std::chrono::milliseconds>(time - second).count());
}

std::string driver_release(const std::string& version) {
  return version.substr(0, version.find('.', version.find('.') + 1));
}

std::string uuid_or_id(const Gpu& gpu) { return gpu.uuid.value_or(gpu.id); }

Cell packed_pci_id(const Reading<std::string>& id) {
  if (!id) return id;
  const std::vector<std::string_view> parts = split(*id, ':');
  const auto vendor = to_integer<std::uint32_t>(parts.front(), 16);
  const auto device = to_integer<std::uint32_t>(parts.back(), 16);
  if (parts.size() != 2 || !vendor || !device) return Reason::driver_error;
  return format_text("0x{:04X}{:04X}", *device, *vendor);
}

Cell capitalised(Cell words) {
  if (!words) return words;
  std::string& text = *words;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i == 0 || text[i - 1] == '_') text[i] = ascii_upper(text.substr(i, 1)).front();
  }
  return words;
}

}  // namespace gpuscope::app::smi
