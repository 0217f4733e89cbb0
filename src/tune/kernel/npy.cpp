#include <algorithm>
#include <stdexcept>

#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "tune/kernel/table.hpp"

namespace gpuscope::tuning {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// What follows `'key':` in the header, which is a Python dictionary.
std::string_view npy_field(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw std::invalid_argument(format_text("its header has no '{}'", key));
  return trim(header.substr(colon + 1));
}

std::string_view npy_descriptor(std::string_view header) {
  const std::string_view field = npy_field(header, "descr");
  if (!field.starts_with('\'') && !field.starts_with('"')) {
    throw std::invalid_argument("it holds records; save plain numbers, or a view of them as uint8");
  }
  return field.substr(1, field.find(field.front(), 1) - 1);
}

ElementType npy_type(std::string_view descriptor) {
  if (descriptor == "|b1") return ElementType::u8;
  // NumPy has no bfloat16 of its own, and saves that of ml_dtypes as two bare bytes.
  if (descriptor == "|V2" || descriptor == "<V2") return ElementType::bf16;
  const auto bytes = descriptor.size() == 3 ? to_integer<int>(descriptor.substr(2)) : std::nullopt;
  const auto type = bytes ? element_type_named(descriptor[1] + std::to_string(*bytes * 8)) : std::nullopt;
  if (!type)
    throw std::invalid_argument("its type " + in_quotes(descriptor) + " is no integer, float16, float32 or float64");
  return *type;
}

std::vector<std::uint64_t> npy_shape(std::string_view header) {
  const std::string_view field = npy_field(header, "shape");
  const std::size_t close = field.find(')');
  if (!field.starts_with('(') || close == std::string_view::npos) throw std::invalid_argument("its shape is damaged");
  std::vector<std::uint64_t> shape;
  for (std::string_view extent : split(field.substr(1, close - 1), ',')) {
    extent = trim(extent);
    if (extent.ends_with('L')) extent.remove_suffix(1);  // as Python 2 wrote it
    if (extent.empty()) continue;
    const auto length = to_integer<std::uint64_t>(extent);
    if (!length) throw std::invalid_argument("its shape is damaged");
    shape.push_back(*length);
  }
  return shape;
}

}  // namespace

bool looks_like_npy(std::string_view file) { return file.starts_with(npy_magic); }

Table parse_npy(std::string_view file) {
  if (!looks_like_npy(file) || file.size() < 12) throw std::invalid_argument("it is not a .npy file");
  const int version = element_at<std::uint8_t>(file, npy_magic.size());
  if (version < 1 || version > 3) throw std::invalid_argument(format_text(".npy version {} is unknown", version));
  const std::size_t header_size =
      version == 1 ? element_at<std::uint16_t>(file, 4) : element_at<std::uint32_t>(file, 2);
  file.remove_prefix(version == 1 ? 10 : 12);
  if (header_size > file.size()) throw std::invalid_argument("it ends inside its header");
  const std::string_view header = file.substr(0, header_size);
  const std::string_view data = file.substr(header_size);

  const std::string_view descriptor = npy_descriptor(header);
  const ElementType type = npy_type(descriptor);
  const std::vector<std::uint64_t> shape = npy_shape(header);
  auto promised = static_cast<double>(size_of(type));
  for (const std::uint64_t extent : shape) promised *= static_cast<double>(extent);
  if (promised != static_cast<double>(data.size())) {
    throw std::invalid_argument(format_text("its shape needs {:g} bytes, but it holds {}", promised, data.size()));
  }
  const auto long_axes = std::count_if(shape.begin(), shape.end(), [](std::uint64_t extent) { return extent > 1; });
  if (npy_field(header, "fortran_order").starts_with("True") && long_axes > 1) {
    throw std::invalid_argument("it is in Fortran order; save array.ravel() in the order that the kernel reads");
  }
  Table array{std::string(data), type};
  if (descriptor.starts_with('>')) {
    const auto step = static_cast<std::ptrdiff_t>(size_of(type));
    for (auto element = array.bytes.begin(); element != array.bytes.end(); element += step) {
      std::reverse(element, element + step);
    }
  }
  return array;
}

}  // namespace gpuscope::tuning
