#include "tune/kernel/argument_spec.hpp"

#include <stdexcept>

#include "support/format.hpp"
#include "support/sizes.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "tune/job.hpp"
#include "tune/kernel/table.hpp"

namespace gpuscope::tuning {
namespace {

void parse_buffer_length(std::string_view& head, ArgumentSpec& spec) {
  const std::size_t open = head.find('[');
  if (open == std::string_view::npos) return;
  if (!head.ends_with(']')) throw std::invalid_argument("a ']' is missing");
  spec.kind = ArgumentSpec::Kind::buffer;
  spec.length = trim(head.substr(open + 1, head.size() - open - 2));
  head = trim(head.substr(0, open));
}

void check_buffer_value(const ArgumentSpec& spec) {
  if (spec.bytes || names_npy_file(spec.value)) return;
  if (spec.value != "zero" && spec.value != "random" && !encode_number(spec.type, spec.value)) {
    throw std::invalid_argument("a buffer holds zero, random, a number or FILE.npy, not " + in_quotes(spec.value));
  }
  if (spec.length.empty()) throw std::invalid_argument("the buffer needs a length, as in f32[1024] or f32[work]");
}

}  // namespace

bool ArgumentSpec::length_varies() const {
  const NameLookup is_work = work_names(Dim3{});
  for (std::size_t start = 0, end = 0; start < length.size(); start = end + 1) {
    for (end = start; end < length.size() && (is_word_letter(length[end]) || length[end] == '.');) ++end;
    const std::string_view word = std::string_view(length).substr(start, end - start);
    if (is_identifier(word) && !is_work(word)) return true;
  }
  return false;
}

bool names_npy_file(std::string_view value) { return ascii_lower(value).ends_with(".npy"); }

ArgumentSpec parse_argument_spec(std::string_view text, std::shared_ptr<const std::string> bytes) {
  ArgumentSpec spec{.text = std::string(text), .bytes = std::move(bytes)};
  const std::size_t equals = text.find('=');
  if (equals != std::string_view::npos) spec.value = trim(text.substr(equals + 1));
  if (!spec.bytes && spec.value.empty()) {
    throw std::invalid_argument("write TYPE=VALUE, as in i32=7, i32=work, bytes=FILE or out:f32[1024]=zero");
  }
  std::string_view head = trim(text.substr(0, equals));
  if (head.starts_with("out:") || head.starts_with("sum:")) {
    spec.compare = head.starts_with("out:") ? ArgumentSpec::Compare::elements : ArgumentSpec::Compare::sum;
    head = trim(head.substr(4));
  }
  parse_buffer_length(head, spec);
  const bool is_buffer = spec.kind == ArgumentSpec::Kind::buffer;
  if (spec.bytes && (!spec.value.empty() || !(is_buffer || head == "bytes"))) {
    throw std::invalid_argument("data is a struct or a buffer, and has no =VALUE: write bytes, f32[] or out:f32[]");
  }
  if (spec.compare != ArgumentSpec::Compare::nothing && !is_buffer) {
    throw std::invalid_argument("only a buffer can be an output, as in out:u64[1]=zero");
  }
  if (head == "bytes" && !is_buffer) {
    spec.kind = ArgumentSpec::Kind::structure;
    return spec;
  }
  const std::optional<ElementType> type = element_type_named(head);
  if (!type)
    throw std::invalid_argument(in_quotes(head) +
                                " is not one of i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64");
  spec.type = *type;
  if (is_buffer) check_buffer_value(spec);
  return spec;
}

std::string scalar_bytes(const ArgumentSpec& spec, const NameLookup& lookup) {
  if (auto bytes = encode_number(spec.type, lookup(spec.value).value_or(spec.value))) return *bytes;
  return *encode_number(spec.type, std::to_string(evaluate(spec.value, lookup)));
}

std::uint64_t buffer_length(const ArgumentSpec& spec, const NameLookup& lookup) {
  const std::int64_t length = evaluate(spec.length, lookup);
  if (length < 1) throw std::invalid_argument(format_text("a buffer cannot have {} elements", length));
  return static_cast<std::uint64_t>(length);
}

BufferContents buffer_contents(const ArgumentSpec& spec, std::uint64_t length, std::uint64_t stream,
                               std::uint64_t most_bytes) {
  const std::size_t element_size = size_of(spec.type);
  if (length > most_bytes / element_size) {
    throw std::invalid_argument(format_text("{} elements do not fit in the GPU's {} bytes", length, most_bytes));
  }
  if (spec.bytes) return {spec.bytes->size(), *spec.bytes};
  if (spec.value == "zero") return {length * element_size, {}};
  if (length * element_size > as_size(length * element_size)) {
    throw std::invalid_argument(format_text("{} elements do not fit in a 32-bit process", length));
  }
  if (spec.value == "random") return {length * element_size, random_elements(spec.type, as_size(length), stream)};
  if (!names_npy_file(spec.value))
    return {length * element_size, repeat(*encode_number(spec.type, spec.value), as_size(length))};

  Table table = read_table(spec.value, most_bytes);
  const ElementType type = *table.type;
  const std::size_t found = table.bytes.size() / size_of(type);
  if (type != spec.type || found == 0 || (length != 0 && found != length && !spec.length_varies())) {
    const bool may_be_bits = spec.type == ElementType::bf16 && is_integer(type) && size_of(type) == 2;
    throw std::invalid_argument(format_text("{} holds {}[{}]{}", in_quotes(spec.value), name_of(type), found,
                                            may_be_bits ? "; if those are bf16's bits, save array.view('V2')" : ""));
  }
  return {found * element_size, std::move(table.bytes)};
}

}  // namespace gpuscope::tuning
