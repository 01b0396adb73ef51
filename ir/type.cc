#include "ir/type.h"

#include <bit>
#include <limits>

#include "support/strings.h"

namespace lockstep {

std::string to_string(Type type) {
  if (type.is_void()) return "void";
  std::string text = type.is_bool() ? "bool" : cat(type.is_int() ? 'i' : 'f', type.bits);
  if (type.components != 1) append(text, 'x', type.components);
  return text;
}

double to_double(uint64_t pattern, int bits) {
  if (bits == 16) return static_cast<double>(std::bit_cast<_Float16>(static_cast<uint16_t>(pattern)));
  if (bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(pattern));
  return std::bit_cast<double>(pattern);
}

uint64_t from_double(double value, int bits) {
  if (__builtin_isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
  if (bits == 16) return std::bit_cast<uint16_t>(static_cast<_Float16>(value));
  if (bits == 32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return std::bit_cast<uint64_t>(value);
}

}  // namespace lockstep
