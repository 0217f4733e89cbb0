#include "view/width.hpp"

#include <gtest/gtest.h>

namespace gpuscope::app {
namespace {

TEST(Unicode, WideCharactersTakeTwoColumns) {
  EXPECT_EQ(display_width("\x1b[1m显存\x1b[0m e\xCC\x81"), 6U);
  EXPECT_EQ(shorten("显存显存", 6), "显存…");
  EXPECT_EQ(shorten("abc", 3), "abc");
}

TEST(Unicode, MarksOfEveryScriptTakeNoColumn) {
  for (const char32_t mark : {U'\u0E31', U'\u094D', U'\u064E'}) EXPECT_EQ(character_width(mark), 0);
  EXPECT_EQ(character_width(U'\U0001F7E2'), 2);
}

}  // namespace
}  // namespace gpuscope::app
