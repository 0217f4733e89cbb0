#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "tune/kernel/argument_spec.hpp"
#include "tune/kernel/table.hpp"
#include "tune/space.hpp"

namespace gpuscope::tuning {
namespace {

std::optional<std::string> some_names(std::string_view name) {
  if (name == "block") return "256";
  if (name == "step") return "0.5";
  return std::nullopt;
}

std::string scalar(std::string_view text) { return scalar_bytes(parse_argument_spec(text), some_names); }

std::string npy_file(const std::string& header, const std::string& data) {
  return std::string("\x93NUMPY\x01\0", 8) + bytes_of(static_cast<std::uint16_t>(header.size())) + header + data;
}

TEST(Expression, FollowsPrecedenceAndRefusesNonsense) {
  EXPECT_EQ(evaluate("(block + 1) * 4 - 16K/2", some_names), 1028 - 8192);
  EXPECT_EQ(evaluate("-1e3 + 1", some_names), -999);
  for (const char* text : {"", "1/0", "blocks", "step", "(1", "1 2", "4e18*4", "4e18+4e18", "2.5", "1**2"}) {
    EXPECT_THROW(evaluate(text, some_names), std::invalid_argument) << text;
  }
  EXPECT_THROW(evaluate(std::string(100'000, '('), some_names), std::invalid_argument);
}

TEST(Expression, FillsKnownPlaceholdersOnly) {
  EXPECT_EQ(fill_placeholders("{\"b\": {block}} {{step}} {other} {block", some_names),
            "{\"b\": 256} {0.5} {other} {block");
}

TEST(ArgumentSpec, EncodesScalarsUpToTheirLimits) {
  EXPECT_EQ(scalar("i8=-128"), "\x80");
  EXPECT_EQ(scalar("u64=18446744073709551615"), std::string(8, '\xFF'));
  EXPECT_EQ(scalar("u16=0xffff"), "\xFF\xFF");
  EXPECT_EQ(scalar("i32=1e9"), bytes_of(std::int32_t{1'000'000'000}));
  EXPECT_EQ(scalar("i32=block*4"), bytes_of(std::int32_t{1024}));
  EXPECT_EQ(scalar("f32=step"), bytes_of(0.5F));
  for (const char* text : {"i8=128", "u8=block", "u32=-1", "i32=2147483648", "u64=18446744073709551616", "i32=1.5",
                           "i32=step", "f32=1e39", "f32=nan", "i64=-9223372036854775809"}) {
    EXPECT_THROW(scalar(text), std::invalid_argument) << text;
  }
}

TEST(ArgumentSpec, RoundsToSixteenBitFloats) {
  const std::vector<std::pair<const char*, std::uint16_t>> known{
      {"f16=1", 0x3C00},    {"f16=-2", 0xC000},   {"f16=0.1", 0x2E66},      {"f16=65519", 0x7BFF},
      {"f16=6e-8", 0x0001}, {"f16=2049", 0x6800}, {"f16=2051", 0x6802},     {"f16=0", 0},
      {"bf16=1", 0x3F80},   {"bf16=257", 0x4380}, {"bf16=3.14159", 0x4049}, {"bf16=-3.39e38", 0xFF7F}};
  for (const auto& [text, bits] : known) EXPECT_EQ(scalar(text), bytes_of(bits)) << text;
  for (const char* text : {"f16=65520", "f16=1e-9", "f16=1e300", "bf16=3.4e38"}) {
    EXPECT_THROW(scalar(text), std::invalid_argument) << text;
  }
}

TEST(ShortFloat, EveryValueSurvivesTheRoundTrip) {
  for (std::uint32_t bits = 0; bits <= 0xFFFF; ++bits) {
    const std::string bytes = bytes_of(static_cast<std::uint16_t>(bits));
    const float half = element_at<Float16>(bytes, 0);
    const float brain = element_at<BFloat16>(bytes, 0);
    ASSERT_EQ(std::isnan(half), (bits & 0x7FFFU) > 0x7C00);
    ASSERT_TRUE(std::isnan(half) || bytes_of(Float16(half)) == bytes) << bits;
    ASSERT_EQ(std::isnan(brain), std::isnan(std::bit_cast<float>(bits << 16U)));
    ASSERT_TRUE(std::isnan(brain) || (bytes_of(brain) == bytes_of(bits << 16U) && bytes_of(BFloat16(brain)) == bytes));
  }
}

TEST(ShortFloat, RandomOnesFillTheUnitInterval) {
  const std::string bytes = random_elements(ElementType::bf16, 4000, 0);
  std::set<float> values;
  for (std::size_t i = 0; i < 4000; ++i) values.insert(element_at<BFloat16>(bytes, i));
  EXPECT_EQ(*values.begin(), 0);
  EXPECT_EQ(*values.rbegin(), 255.0F / 256);
}

TEST(ArgumentSpec, RefusesBadForms) {
  for (const char* text : {"", "i32", "i32=", "int=3", "out:i32=3", "f32[4=zero", "f32[]=zero", "f32[4]=ones",
                           "u8[4]=300", "bytes[4]=zero"}) {
    EXPECT_THROW(parse_argument_spec(text), std::invalid_argument) << text;
  }
}

TEST(ArgumentSpec, MakesBuffers) {
  const auto contents = [](std::string_view text, std::uint64_t stream = 0) {
    const ArgumentSpec spec = parse_argument_spec(text);
    return buffer_contents(spec, buffer_length(spec, some_names), stream, 4096);
  };
  EXPECT_EQ(contents("out:f64[block*2]=zero").size_bytes, 4096U);
  EXPECT_EQ(contents("u8[3]=7").bytes, "\7\7\7");
  EXPECT_EQ(contents("f32[9]=random").bytes, contents("f32[9]=random").bytes);
  EXPECT_NE(contents("f32[9]=random").bytes, contents("f32[9]=random", 1).bytes);
  EXPECT_THROW(contents("f64[4e18]=random"), std::invalid_argument);
  EXPECT_THROW(contents("f64[0]=zero"), std::invalid_argument);
}

TEST(Npy, ReadsEitherByteOrderAndAnyShape) {
  const Table array = parse_npy(npy_file("{'descr': '>u2', 'fortran_order': False, 'shape': (2, 1), }\n", "abcd"));
  EXPECT_EQ(array.type, ElementType::u16);
  EXPECT_EQ(array.bytes, "badc");
  EXPECT_EQ(parse_npy(npy_file("{'descr': '<f4', 'fortran_order': False, 'shape': ()}", "abcd")).bytes, "abcd");
}

TEST(Npy, RefusesWhatItWouldMisread) {
  for (const char* header : {"{'descr': '<u2', 'fortran_order': False, 'shape': (3,)}",
                             "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 2)}",
                             "{'descr': '<c8', 'fortran_order': False, 'shape': (2,)}",
                             "{'descr': '|O', 'fortran_order': False, 'shape': (4,)}",
                             "{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,)}",
                             "{'descr': '|u1', 'fortran_order': False, 'shape': (9223372036854775810, 2)}", "{}"}) {
    EXPECT_THROW(parse_npy(npy_file(header, "abcd")), std::invalid_argument) << header;
  }
}

TEST(Space, NumbersEveryConfigurationOnce) {
  const Space space({{512}, {64}, {16, 16}, {64}}, {{"a", {"1", "2", "1"}}, {"b", {"x", "y", "z"}}});
  const SearchPlan plan = space.plan();
  std::set<std::string> names;
  for (const std::size_t configuration : plan.order) names.insert(space.describe(configuration));
  EXPECT_EQ(names.size(), 18U);
  EXPECT_EQ(plan.order.size(), 18U);
  EXPECT_EQ(space.describe(plan.order.front()), "block 16x16, a=1, b=x");
  EXPECT_EQ(space.describe(space.plan(space.find("b=z, block=64")).order.front()), "block 64, a=1, b=z");
  EXPECT_THROW(space.find("a=3"), std::invalid_argument);
}

TEST(Space, CoversTheWork) {
  EXPECT_EQ(grid_covering({1001}, {16, 2}, 4), Dim3{8});
  EXPECT_EQ(grid_covering({100, 33}, {16, 16}, 2), (Dim3{4, 3}));
  EXPECT_THROW(grid_covering({8}, {32}, 0), std::invalid_argument);
}

}  // namespace
}  // namespace gpuscope::tuning
