#include "support/unicode.h"

#include <utf8.h>

#include <algorithm>
#include <cstdint>

#include "support/strings.h"

namespace lockstep {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    units += static_cast<char16_t>((static_cast<uint8_t>(bytes[at + (big_endian ? 0 : 1)]) << 8) |
                                   static_cast<uint8_t>(bytes[at + (big_endian ? 1 : 0)]));
  }
  try {
    return utf8::utf16to8(units);
  } catch (const utf8::invalid_utf16&) {
    // Half of a surrogate pair. No format of ours gives a meaning to the characters that need a pair.
    std::ranges::replace_if(units, [](char16_t unit) { return unit >= 0xd800 && unit <= 0xdfff; }, u'\ufffd');
    return utf8::utf16to8(units);
  }
}

std::string from_bytes(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe")) return from_utf16(bytes.substr(2), false);
  if (bytes.starts_with("\xfe\xff")) return from_utf16(bytes.substr(2), true);
  // Without a mark, UTF-16 shows in the zero halves of its first two letters.
  if (bytes.size() >= 4 && (bytes[0] == 0) != (bytes[1] == 0) && (bytes[0] == 0) == (bytes[2] == 0) &&
      (bytes[1] == 0) == (bytes[3] == 0)) {
    return from_utf16(bytes, bytes[0] == 0);
  }
  return std::string(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  std::string text = from_bytes(bytes);
  if (!text.contains('\r')) return text;
  size_t kept = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
  return text;
}

std::u32string to_code_points(std::string_view text) { return utf8::utf8to32(utf8::replace_invalid(text)); }

std::string to_utf8(std::u32string_view code_points) { return utf8::utf32to8(code_points); }

std::string printable(std::string_view text, std::string_view kept) {
  // Unicode's controls, its line and paragraph separators, and the embeddings, overrides and isolates of direction.
  const auto acts = [](char32_t letter) {
    return letter < ' ' || (letter >= 0x7f && letter <= 0x9f) || (letter >= 0x2028 && letter <= 0x202e) ||
           (letter >= 0x2066 && letter <= 0x2069);
  };
  std::string shown;
  while (!text.empty()) {
    const auto* const valid_end = utf8::find_invalid(text.begin(), text.end());
    const auto* at = text.begin();
    do {
      const auto* const start = at;
      const bool is_safe = at == valid_end ? (++at, false) : !acts(utf8::unchecked::next(at)) || kept.contains(*start);
      if (is_safe) shown.append(start, at);
      for (const auto* byte = start; !is_safe && byte != at; ++byte)
        append(shown, "\\x", hex(static_cast<unsigned char>(*byte), 2).substr(2));
    } while (at < valid_end);
    text = {at, text.end()};
  }
  return shown;
}

}  // namespace lockstep
