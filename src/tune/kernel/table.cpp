#include "tune/kernel/table.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "platform/line_reader.hpp"
#include "support/file_kinds.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "tune/job.hpp"
#include "tune/kernel/argument_spec.hpp"

namespace gpuscope::tuning {
namespace {

using namespace std::string_view_literals;

bool is_pickle(std::string_view bytes) {
  if (bytes.size() < 4 || !bytes.ends_with('.')) return false;
  return (bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5) ||
         bytes.substr(0, 64).find("p0\n") != std::string_view::npos;
}

/// A table of letters is bytes like any other, so text counts only if its name says so, or it is mostly numbers.
bool is_written_numbers(std::string_view bytes, std::string_view path) {
  std::string text;
  try {
    text = LineReader::over(bytes, "").peek(4096).substr(0, 4096);
  } catch (const std::invalid_argument&) {
    return false;  // It only began like UTF-16.
  }
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r'; };
  if (text.empty() || std::any_of(text.begin(), text.end(), is_control)) return false;
  const std::string name = ascii_lower(path);
  for (const std::string_view extension : {".csv", ".tsv", ".json", ".yaml", ".h", ".cuh"}) {
    if (name.ends_with(extension)) return true;
  }
  std::replace_if(
      text.begin(), text.end(), [](char letter) { return "\t\r\n,;[]{}()\""sv.find(letter) != std::string_view::npos; },
      ' ');
  std::vector<std::string_view> words = split(text, ' ');
  if (words.size() == 1) return false;
  std::erase(words, "");
  const auto numbers = static_cast<std::size_t>(std::count_if(words.begin(), words.end(), [](std::string_view word) {
    return word.find_first_not_of("0123456789+-.eEDfx") == std::string_view::npos &&
           word.find_first_of("0123456789") != std::string_view::npos;
  }));
  return numbers > 0 && numbers * 2 >= words.size();
}

/// Completes "it is" for a file that is plainly no bare array; empty for any other.
std::string_view foreign_form(std::string_view bytes, std::string_view path) {
  if (looks_like_npy(bytes)) return {};
  if (const std::string_view kind = binary_kind(bytes.substr(0, 4096)); !kind.empty()) return kind;
  if (bytes.starts_with("version https://git-lfs")) return "a Git LFS pointer. Fetch the file with 'git lfs pull'.";
  if (is_pickle(bytes)) return "a Python pickle.";
  return is_written_numbers(bytes, path) ? "text." : "";
}

struct DeclaredType {
  std::string_view name;
  ElementType element;
};

/// The probe gives a place in this list. The first stands for any type that is not in it.
constexpr std::array<DeclaredType, 23> declared_types{{
    {"void", ElementType::u8},
    {"char", ElementType::i8},
    {"signed char", ElementType::i8},
    {"unsigned char", ElementType::u8},
    {"bool", ElementType::u8},
    {"short", ElementType::i16},
    {"unsigned short", ElementType::u16},
    {"int", ElementType::i32},
    {"unsigned", ElementType::u32},
    {"long", sizeof(long) == 8 ? ElementType::i64 : ElementType::i32},
    {"unsigned long", sizeof(long) == 8 ? ElementType::u64 : ElementType::u32},
    {"long long", ElementType::i64},
    {"unsigned long long", ElementType::u64},
    {"int2", ElementType::i32},
    {"int3", ElementType::i32},
    {"int4", ElementType::i32},
    {"float", ElementType::f32},
    {"float2", ElementType::f32},
    {"float3", ElementType::f32},
    {"float4", ElementType::f32},
    {"double", ElementType::f64},
    {"double2", ElementType::f64},
    {"double3", ElementType::f64},
}};

}  // namespace

Table read_table(const std::string& path, std::uint64_t most_bytes) {
  std::string bytes = read_bytes(path, most_bytes);
  if (const std::string_view form = foreign_form(bytes, path); !form.empty()) {
    throw std::invalid_argument(
        format_text("{} is {}\nSave one array with numpy.save(); a table or a struct may also be raw bytes.",
                    in_quotes(path), form));
  }
  if (!looks_like_npy(bytes) && !names_npy_file(path)) return {std::move(bytes)};
  return naming_errors(in_quotes(path), [&] { return parse_npy(bytes); });
}

// The kernel's template argument is a number, since it may not be an unnamed or private type.
std::string type_probe_source() {
  std::string source =
      "\n\ntemplate <int> __global__ void gpuscope_probe() {}\n"
      "template <class T> struct gpuscope_type { enum { place = 0 }; };\n"
      "template <class T, decltype(sizeof 0) N> struct gpuscope_type<T[N]> : gpuscope_type<T> {};\n";
  for (std::size_t place = 1; place < declared_types.size(); ++place) {
    for (const std::string_view qualifier : {"", "const "}) {
      source += format_text("template <> struct gpuscope_type<{}{}> {{ enum {{ place = {} }}; }};\n", qualifier,
                            declared_types[place].name, place);
    }
  }
  return source;
}

std::string type_probe_for(const std::string& variable) {
  return "gpuscope_probe<gpuscope_type<decltype(" + variable + ")>::place>";
}

void check_table_type(ElementType given, const std::string& probe_symbol) {
  // "_Z14gpuscope_probeILi16EEvv".
  const std::string_view argument = std::string_view(probe_symbol).substr(probe_symbol.rfind('i') + 1);
  const std::size_t place = to_integer<std::size_t>(argument.substr(0, argument.find('E'))).value_or(0);
  const auto& [name, element] = declared_types.at(place);
  const bool are_like_integers = is_integer(given) && is_integer(element) && size_of(given) == size_of(element);
  if (place == 0 || given == ElementType::u8 || given == element || are_like_integers) return;
  throw std::invalid_argument(
      format_text("its elements are {}, but it is given {}; convert them with astype()", name, name_of(given)));
}

}  // namespace gpuscope::tuning
