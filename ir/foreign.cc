#include "ir/foreign.h"

#include <charconv>

#include "support/limits.h"
#include "support/strings.h"

namespace lockstep {
namespace {

bool take(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return false;
  text.remove_prefix(1);
  return true;
}

std::optional<Spelling> take_spelling(std::string_view& text, int depth) {
  Spelling spelling{std::string(text.substr(0, text.find_first_of("(,)")))};
  text.remove_prefix(spelling.head.size());
  if (spelling.head.empty() || depth > kMaxNesting) return std::nullopt;
  if (!take(text, '(')) return spelling;
  do {
    std::optional<Spelling> part = take_spelling(text, depth + 1);
    if (!part) return std::nullopt;
    spelling.parts.push_back(std::move(*part));
  } while (take(text, ','));
  return take(text, ')') ? std::optional(std::move(spelling)) : std::nullopt;
}

}  // namespace

uint32_t Spelling::number(size_t skipped) const {
  uint32_t value = 0;
  if (skipped < head.size()) std::from_chars(head.data() + skipped, head.data() + head.size(), value);
  return value;
}

std::optional<Spelling> parse_spelling(std::string_view text) {
  std::optional<Spelling> spelling = take_spelling(text, 0);
  return text.empty() ? spelling : std::nullopt;
}

std::string to_string(const Spelling& spelling) {
  std::vector<std::string> parts;
  for (const Spelling& part : spelling.parts) parts.push_back(to_string(part));
  return parts.empty() ? spelling.head : cat(spelling.head, '(', join(parts, ","), ')');
}

std::optional<SignedType> plain_type(const Spelling& type) {
  for (const Type scalar : {kI32, kF32, kF16, kBool, kI8, kI16, kI64, kF64}) {
    for (int count = 1; count <= kMaxComponents; ++count) {
      for (const bool is_signed : {false, true}) {
        const SignedType each{scalar.with_components(count), is_signed};
        if (spell(each) == type) return each;
      }
    }
  }
  return std::nullopt;
}

Spelling spell(SignedType type) {
  std::string word = to_string(type.type);
  if (type.type.is_int() && !type.is_signed) word[0] = 'u';
  return {word};
}

}  // namespace lockstep
