#include "support/unicode.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

std::string little_endian(std::u16string_view units) {
  std::string bytes = "\xff\xfe";
  for (const char16_t unit : units) bytes += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
  return bytes;
}

TEST(Unicode, ReadsEveryPlaneOfUtf16) { EXPECT_EQ(decode_text(little_endian(u"é日😀\r\n")), "é日😀\n"); }

TEST(Unicode, HalfAPairDoesNotSwallowTheEndOfItsLine) {
  EXPECT_EQ(decode_text(little_endian(std::u16string{u'#', 0xd83d, u'\n', u'x'})), "#\ufffd\nx");
}

TEST(Unicode, ReplacesWhatIsNotUtf8) {
  EXPECT_EQ(to_code_points("a\xffé\xe6"), U"a\ufffdé\ufffd");
  EXPECT_EQ(to_utf8(U"é日"), "é日");
}

}  // namespace
}  // namespace lockstep
