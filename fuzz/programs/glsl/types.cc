#include "fuzz/programs/glsl/types.h"

#include <algorithm>

#include "support/strings.h"

namespace lockstep::fuzz::glsl {
namespace {

std::string bracketed_if_negative(const std::string& text) {
  return text.starts_with('-') ? cat('(', text, ')') : text;
}

}  // namespace

bool Data::holds(Value scalar) const {
  return is_value() ? value.scalar() == scalar
                    : std::ranges::any_of(parts, [&](const Data& part) { return part.holds(scalar); });
}

std::string spell(Value value) {
  const Type type = value.type;
  const std::string_view word = type.is_bool()      ? "bool"
                                : type.is_float()   ? "float"
                                : value.is_unsigned ? "uint"
                                                    : "int";
  const int bits = type.bits;
  const bool is_plain = type.is_bool() || bits == 32;
  if (type.components == 1) return is_plain ? std::string(word) : cat(word, bits, "_t");
  const std::string_view letter = word.substr(0, type.scalar() == kF32 ? 0 : 1);
  return cat(letter, is_plain ? "" : cat(bits), "vec", static_cast<int>(type.components));
}

std::string spell(const Data& data) {
  if (data.is_value()) return spell(data.value);
  if (data.shape == Data::Shape::kStruct) return data.name;
  if (data.shape == Data::Shape::kMatrix)
    return cat("mat", data.length, 'x', static_cast<int>(data.parts[0].value.type.components));
  std::string element = spell(data.parts[0]);
  return element.insert(std::min(element.find('['), element.size()), cat('[', data.length, ']'));
}

int64_t number_in(Value type, uint64_t bits) {
  return type.is_unsigned ? static_cast<int64_t>(bits & low_bits(type.type.bits)) : to_signed(bits, type.type.bits);
}

std::string integer_literal(Value type, uint64_t bits) {
  constexpr int64_t kLongestDecimal = 99999;
  const int width = type.type.bits;
  const int64_t number = number_in(type, bits);
  if (width < 32) return cat(spell(type), '(', number, ')');
  const std::string suffix = cat(type.is_unsigned ? "u" : "", width == 64 ? "l" : "");
  const bool is_short = number <= kLongestDecimal && number >= (type.is_unsigned ? 0 : -kLongestDecimal);
  return bracketed_if_negative(cat(is_short ? cat(number) : hex(bits & low_bits(width)), suffix));
}

std::string float_literal(Value type, double number) {
  std::string digits = cat(number);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return bracketed_if_negative(cat(digits, type.type.bits == 16 ? "hf" : type.type.bits == 64 ? "lf" : ""));
}

}  // namespace lockstep::fuzz::glsl
