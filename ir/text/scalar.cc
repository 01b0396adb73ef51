#include "ir/text/scalar.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "ir/text/syntax.h"
#include "ir/text/text.h"
#include "ir/validate/typing.h"
#include "support/strings.h"

namespace lockstep {
namespace {

template <typename Number, typename... Base>
std::optional<Number> read_number(std::string_view word, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number, base...);
  return error == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

template <typename... Format>
std::string write_number(Format... format) {
  std::array<char, 40> buffer;
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), format...).ptr};
}

std::optional<uint64_t> parse_float(int bits, std::string_view word) {
  const std::optional<double> value = read_number<double>(word);
  if (!value) return std::nullopt;
  const uint64_t pattern = from_double(*value, bits);
  if (std::isinf(to_double(pattern, bits)) && !std::isinf(*value)) return std::nullopt;
  // Going through a double would round twice.
  const std::optional<float> single = bits == 32 && std::isfinite(*value) ? read_number<float>(word) : std::nullopt;
  return single ? std::bit_cast<uint32_t>(*single) : pattern;
}

std::string print_float(int bits, uint64_t pattern) {
  const double value = to_double(pattern, bits);
  if (std::isnan(value)) return pattern == from_double(value, bits) ? "nan" : hex(pattern, bits / 4);
  std::string text = bits == 64 ? write_number(value) : write_number(static_cast<float>(value));
  for (int digits = 1; bits == 16 && digits <= 5 && value != std::trunc(value); ++digits) {
    text = write_number(value, std::chars_format::general, digits);
    if (parse_float(bits, text) == pattern) break;
  }
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

}  // namespace

std::optional<Type> parse_type(std::string_view word) {
  if (word == "void") return kVoid;
  Type type = kBool;
  if (word.size() > 2 && word[word.size() - 2] == 'x') {
    type.components = static_cast<uint8_t>(word.back() - '0');
    word.remove_suffix(2);
  }
  if (word != "bool") {
    if (!word.starts_with('i') && !word.starts_with('f')) return std::nullopt;
    type.kind = word[0] == 'i' ? Kind::kInt : Kind::kFloat;
    type.bits = read_number<uint8_t>(word.substr(1)).value_or(0);
  }
  return is_value_type(type) ? std::optional(type) : std::nullopt;
}

std::optional<uint64_t> parse_scalar(Type type, std::string_view word) {
  if (type.is_bool() && (word == "true" || word == "false")) return word == "true" ? 1 : 0;
  const bool negative = word.starts_with('-');
  const std::string_view digits = word.substr(negative ? 1 : 0);
  const bool is_hex = text::is_hex(digits);
  if (type.is_float() && !is_hex) return parse_float(type.bits, word);
  const std::optional<uint64_t> value = read_number<uint64_t>(digits.substr(is_hex ? 2 : 0), is_hex ? 16 : 10);
  if (!value || type.is_void() || (negative && !type.is_int())) return std::nullopt;
  if (*value > (negative ? sign_bit(type.bits) : low_bits(type.bits))) return std::nullopt;
  return (negative ? 0 - *value : *value) & low_bits(type.bits);
}

std::string print_scalar(Type type, uint64_t bits) {
  if (type.is_bool()) return bits != 0 ? "true" : "false";
  if (type.is_float()) return print_float(type.bits, bits);
  const int64_t value = type.is_int() ? to_signed(bits, type.bits) : 0;
  return value > -(1 << 20) && value < (1 << 20) ? cat(value) : hex(bits);
}

}  // namespace lockstep
