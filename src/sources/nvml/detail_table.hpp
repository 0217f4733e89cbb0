#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sources/nvml/details.hpp"
#include "sources/nvml/query.hpp"

// What the files that read details share.
namespace gpuscope::nvml {

using DetailText = Reading<std::string>;

struct Detail {
  DetailField field;
  std::function<DetailText(Query&)> read;
};

/// ECC errors, retired pages and remapped rows.
void add_memory_details(std::vector<Detail>& details);
/// The NVSwitch fabric, and the GPU's place in a rack.
void add_fabric_details(std::vector<Detail>& details);
/// Firmware, modes, clocks and power.
void add_board_details(std::vector<Detail>& details);

DetailRows list_retired_pages(Query& query);
/// For one of NVML's two causes.
Reading<std::size_t> count_retired_pages(Query& query, unsigned cause);
DetailRows list_supported_clocks(Query& query);
DetailRows list_accounted_apps(Query& query);

template <class Number>
DetailText whole_text(const Reading<Number>& number) {
  return number ? DetailText(std::to_string(static_cast<long long>(*number))) : number.reason();
}

/// Rounded up, as nvidia-smi does.
inline DetailText mebibytes_text(const Reading<Counter>& bytes) {
  return bytes ? DetailText(std::to_string((*bytes + 0xFFFFFU) >> 20U)) : bytes.reason();
}

/// The word at the position that the driver gave.
inline DetailText word_for(const Reading<unsigned>& code, const std::vector<std::string>& words) {
  if (!code) return code.reason();
  return *code < words.size() ? DetailText(words[*code]) : Reason::driver_error;
}

}  // namespace gpuscope::nvml
