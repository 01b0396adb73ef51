#include "app/report/markup.h"

#include <bit>
#include <cstdint>

#include "support/strings.h"

namespace lockstep::report {
namespace {

// The length of the character that `text` starts with, or 0 if it is not UTF-8 or not allowed in XML.
size_t allowed_length(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0x80) return first >= ' ' || first == '\n' || first == '\t' ? 1 : 0;
  const size_t length = std::countl_one(first);
  if (length < 2 || length > 4 || length > text.size()) return 0;
  uint32_t code = first & (0x7f >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr uint32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_reserved = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
  return code >= kSmallest[length] && code <= 0x10ffff && !is_reserved ? length : 0;
}

}  // namespace

std::string escape(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = allowed_length(text);
    if (length == 0) {
      result += "\xef\xbf\xbd";
    } else if (std::string_view("<>&\"'").contains(text[0])) {
      result += cat("&#", static_cast<int>(text[0]), ";");
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return result;
}

}  // namespace lockstep::report
