#include "ir/interp/machine/fill.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/assumptions.h"
#include "support/random.h"

namespace lockstep::interp {
namespace {

double fraction(Random& random) { return static_cast<double>(random.next() >> 11) * 0x1p-53; }

uint64_t special_float(int bits, Random& random) {
  constexpr std::array kNumbers = {0.0,     0.0,     1.0,    1.0,    0.1,    0.5,     1.5,     2.0,
                                   2.5,     3.0,     11.0,   511.5,  2049.0, 65504.0, 65520.0, 1e5,
                                   0x1p-14, 0x1p-24, 0x1p24, 0x1p26, 0x1p31, 0x1p32};
  const uint64_t infinity = from_double(INFINITY, bits);
  const uint64_t min_normal = infinity & -infinity;
  const uint64_t one = from_double(1, bits);
  const std::array<uint64_t, 12> patterns = {infinity,           infinity,     infinity,       from_double(NAN, bits),
                                             low_bits(bits - 1), infinity - 1, min_normal - 1, 1,
                                             min_normal,         one + 1,      one - 1,        0};
  const uint64_t magnitude = random.chance(40) ? random.pick(patterns) : from_double(random.pick(kNumbers), bits);
  return random.chance(40) ? magnitude | sign_bit(bits) : magnitude;
}

uint64_t special_integer(int bits, Random& random) {
  constexpr std::array<int64_t, 22> kNumbers = {0,  0,  0,  1,   1,   1,   2,     3,     -1,    -1,     -2,
                                                31, 32, 33, 255, 256, 512, 32767, 32768, 65535, -32768, 65536};
  const std::array<uint64_t, 5> patterns = {sign_bit(bits), sign_bit(bits), sign_bit(bits) - 1, sign_bit(bits) + 1,
                                            uint64_t{1} << random.below(bits)};
  return random.chance(30) ? random.pick(patterns) : random.pick(kNumbers);
}

uint64_t draw(Fill fill, Type type, Random& random) {
  switch (fill) {
    case Fill::kZero:
      return 0;
    case Fill::kSmall:
      return type.is_float() ? from_double((random.below(25) - 8.0) / 4, type.bits) : random.below(8);
    case Fill::kTypical: {
      if (!type.is_float()) return random.below(256);
      const double size = std::ldexp(1 + fraction(random), static_cast<int>(random.below(7)) - 4);
      return from_double(random.chance(25) ? -size : size, type.bits);
    }
    case Fill::kSpecial:
      return type.is_float() ? special_float(type.bits, random) : special_integer(type.bits, random);
    case Fill::kRandom:
      return random.next();
    case Fill::kUnit:
      return type.is_float() ? from_double(0.02 + (0.98 * fraction(random)), type.bits) : 1 + random.below(8);
    case Fill::kSparse:
      return type.is_float() ? from_double(random.chance(72) ? 0 : 1, type.bits) : random.below(5);
    case Fill::kTiny:
      if (!type.is_float()) return 1 + random.below(2);
      return from_double(std::ldexp(1 + fraction(random), -3 - static_cast<int>(random.below(6))), type.bits);
    case Fill::kMixed:
      break;
  }
  constexpr std::array kParts = {Fill::kZero,    Fill::kSmall,   Fill::kSmall,   Fill::kSmall,
                                 Fill::kTypical, Fill::kSpecial, Fill::kSpecial, Fill::kRandom};
  return draw(random.pick(kParts), type, random);
}

}  // namespace

uint64_t fill_value(Fill fill, Type type, uint64_t hash, std::span<const Scalar> palette) {
  if (fill == Fill::kZero) return 0;
  Random random(hash);
  if (type.is_bool()) return random.below(2);
  // A palette of one or two values makes most lanes alike.
  if (!palette.empty() && random.chance(palette.size() <= 2 ? 90 : 60)) {
    const size_t start = random.below(palette.size());
    for (size_t i = 0; i < std::min<size_t>(palette.size(), 8); ++i) {
      const Scalar& entry = palette[(start + i) % palette.size()];
      if (entry.type == type) return entry.bits;
    }
  }
  return draw(fill, type, random) & low_bits(type.bits);
}

double to_number(Scalar scalar, bool is_unsigned) {
  if (scalar.type.is_float()) return to_double(scalar.bits, scalar.type.bits);
  if (is_unsigned || scalar.type.is_bool()) return static_cast<double>(scalar.bits);
  return static_cast<double>(to_signed(scalar.bits, scalar.type.bits));
}

uint64_t from_number(double number, Type type) {
  if (type.is_float()) return from_double(number, type.bits);
  if (type.is_bool()) return number != 0 ? 1 : 0;
  const double whole = std::isnan(number) ? 0 : std::clamp(std::round(number), -0x1p63, 0x1.fffffffffffffp63);
  return (whole < 0 ? static_cast<int64_t>(whole) : static_cast<uint64_t>(whole)) & low_bits(type.bits);
}

uint64_t value_within(double low, double high, Type type, bool is_unsigned, uint64_t hash) {
  Random random(hash);
  const uint64_t top = type.is_float() ? from_double(INFINITY, type.bits) - 1
                                       : low_bits(is_unsigned || type.is_bool() ? type.bits : type.bits - 1);
  const double limit = to_number({type, top}, is_unsigned);
  low = std::max(low, type.is_float() ? -limit : (is_unsigned || type.is_bool() ? 0 : -limit - 1));
  high = std::min(high, limit);
  // Rounding may step over an end, so draw again if it did.
  uint64_t bits = 0;
  for (int attempt = 0; attempt < 16; ++attempt) {
    const double part = fraction(random);
    double number = (low * (1 - part)) + (high * part);
    if (random.chance(20))
      number = std::min(std::max(std::ldexp(number, -static_cast<int>(random.below(12))), low), high);
    if (random.chance(6)) number = random.chance(50) ? low : high;
    bits = from_number(number, type);
    const double rounded = to_number({type, bits}, is_unsigned);
    if (rounded >= low && rounded <= high) break;
  }
  return bits;
}

uint64_t value_within(const Assumptions::Range& range, Type type, bool is_unsigned, uint64_t hash) {
  const uint64_t bits = value_within(range.low, range.high, type, is_unsigned, hash);
  if (type.is_float() || is_within(range, type, is_unsigned, bits)) return bits;
  // A double may have missed a narrow range of large integers.
  const WholeRange whole = whole_range(range, type, is_unsigned);
  const __int128_t count = std::max<__int128_t>(whole.high - whole.low + 1, 1);
  return static_cast<uint64_t>(whole.low + (hash % count)) & low_bits(type.bits);
}

}  // namespace lockstep::interp
