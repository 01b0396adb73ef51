#include "app/report/markup.h"

#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep::report {

std::string escape(std::string_view text) {
  std::u32string result;
  for (const char32_t letter : to_code_points(text)) {
    const bool is_allowed = letter >= ' ' ? letter != 0xfffe && letter != 0xffff : letter == '\n' || letter == '\t';
    if (std::u32string_view(U"<>&\"'").contains(letter)) {
      result += to_code_points(cat("&#", static_cast<int>(letter), ";"));
    } else {
      result += is_allowed ? letter : U'\ufffd';
    }
  }
  return to_utf8(result);
}

}  // namespace lockstep::report
