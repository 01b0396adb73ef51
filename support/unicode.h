// Text as people save it, and the characters in it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lockstep {

// UTF-8 with "\n" line ends and no byte order mark, from UTF-8 or UTF-16 with any line ends.
std::string decode_text(std::string_view bytes);

// Bytes that are not UTF-8 become U+FFFD.
std::u32string to_code_points(std::string_view text);
std::string to_utf8(std::u32string_view code_points);

// With \xNN for each byte that is no UTF-8, or is of a character that moves the cursor or reorders text, except for
// those in `kept`. A name cannot then forge a line, or drive a terminal.
std::string printable(std::string_view text, std::string_view kept = "");

}  // namespace lockstep
