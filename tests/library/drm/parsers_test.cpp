#include <gtest/gtest.h>

#include "sources/drm/cards.hpp"
#include "sources/drm/fdinfo.hpp"
#include "sources/drm/sysfs.hpp"

namespace gpuscope::sources::drm {
namespace {

using namespace std::literals;

Client client_with(const std::string& lines) { return parse_fdinfo("pos:\t0\ndrm-driver:\tany\n" + lines).value(); }

TEST(Fdinfo, NeedsADriver) { EXPECT_FALSE(parse_fdinfo("pos:\t0\nflags:\t02\ndrm-engine-gfx:\t5 ns\n")); }

TEST(Fdinfo, CountsOneLineOfARegionInAnyOrder) {
  const Client client = client_with(
      "drm-total-vram:\t9 MiB\ndrm-resident-vram:\t2 MiB\ndrm-memory-vram: \t3072 KiB\n"
      "drm-memory-gtt:\t4 KiB\ndrm-total-gtt:\t8 KiB\ndrm-total-system0:\t10\n"
      "drm-memory-cpu:\t1 MiB\ndrm-resident-stolen-local0:\t1 MiB\n");
  EXPECT_EQ(client.device_bytes, 2U << 20U);
  EXPECT_EQ(client.system_bytes, 4106U);
}

TEST(Fdinfo, CapacitiesAndClocksAreNeitherEnginesNorRegions) {
  const Client client = client_with("drm-cycles-vcs:\t7\ndrm-total-cycles-vcs:\t90\ndrm-engine-capacity-vcs:\t2\n");
  ASSERT_EQ(client.engines.size(), 1U);
  EXPECT_EQ(client.engines[0].name, "vcs");
  EXPECT_EQ(client.engines[0].busy, 7U);
  EXPECT_EQ(client.engines[0].clock, 90U);
  EXPECT_EQ(client.engines[0].capacity, 2U);
  EXPECT_FALSE(client.system_bytes);
}

TEST(Fdinfo, BadLinesGiveNothing) {
  for (const std::string size : {"", "-1", "1 TB", "0x10", "18446744073709551615 MiB", "1.5 MiB"}) {
    EXPECT_FALSE(client_with("drm-resident-vram0:\t1 KiB\ndrm-resident-vram1:\t" + size).device_bytes) << size;
  }
  EXPECT_TRUE(client_with("drm-engine-a:\t5 ms\ndrm-engine-b:\t5 ns\ndrm-engine-capacity-b:\t0\n").engines.empty());
}

TEST(Sysfs, OnlyPossibleNumbersAreValues) {
  EXPECT_EQ(*parse_scaled("44000\n\0\0"sv, millidegrees), 44);
  EXPECT_EQ(*parse_scaled("255", fan_duty), 100);
  EXPECT_EQ(parse_scaled("\n", whole_percent).reason(), Reason::not_supported);
  EXPECT_EQ(parse_scaled("0", microwatt_limit).reason(), Reason::not_supported);
  for (const std::string_view text : {"101"sv, "-1"sv, "1 1"sv, "4\0002"sv, "nan"sv, "99999999999999999999"sv}) {
    EXPECT_EQ(parse_scaled(text, whole_percent).reason(), Reason::driver_error) << text;
  }
}

TEST(Sysfs, ClockTablesMayBeOdd) {
  const ClockLevels unsorted = parse_clock_levels("S: 19Mhz *\n0: 2400Mhz \n1: 500Mhz \n");
  EXPECT_EQ(*unsorted.current, 19);
  EXPECT_EQ(*unsorted.highest, 2400);
  EXPECT_FALSE(parse_clock_levels("0: 400Mhz \n1: 800Mhz \n").current);
  EXPECT_FALSE(parse_clock_levels("0: 400Mhz *\n1: 800Mhz *\n").current);
  EXPECT_EQ(*parse_clock_levels("0: 687Mhz *\n1: 687Mhz *\n").current, 687);
  EXPECT_FALSE(parse_clock_levels("\n").highest);
}

TEST(ProductNames, ComeFromTheRightVendorAndRevision) {
  const std::string_view pci =
      "#\n1111  One\n\t0001  A network card\n\t0003  Another\n2222  Two\n# note\n\t0001  Chip [Model 9]\n"
      "\t\t1111 0002  A board\n\t0002  Plain name\n3333  Three\n\t0003  Not ours\n";
  EXPECT_EQ(name_in_pci_ids(pci, "2222:0001"), "Model 9");
  EXPECT_EQ(name_in_pci_ids(pci, "2222:0002"), "Plain name");
  EXPECT_EQ(name_in_pci_ids(pci, "2222:0003"), "");
  const std::string_view amd = "1.0.0\nABCD,\tC0,\tAMD Large\nABCD,\tC1,\tAMD Small\n";
  EXPECT_EQ(name_in_amdgpu_ids(amd, "1002:abcd", "0xc1"), "AMD Small");
  EXPECT_EQ(name_in_amdgpu_ids(amd, "1002:abcd", "0xc2"), "");
}

}  // namespace
}  // namespace gpuscope::sources::drm
