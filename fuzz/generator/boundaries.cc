#include "fuzz/generator/boundaries.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

namespace lockstep::fuzz {
namespace {

struct FloatFormat {
  int bits;
  int fraction_bits;
  int max_exponent;
};
constexpr auto kFloatFormats = std::to_array<FloatFormat>({{16, 10, 15}, {32, 23, 127}, {64, 52, 1023}});
// The integer types, and the nine bits of a lowp integer and of a packed layer.
constexpr std::array kIntegerWidths = {8, 9, 16, 32, 64};

// The least and greatest magnitudes of the format, and the least normal one.
std::vector<double> range_of(const FloatFormat& format) {
  const double epsilon = std::ldexp(1, -format.fraction_bits);
  const double least_normal = std::ldexp(1, 1 - format.max_exponent);
  return {least_normal * epsilon, least_normal, std::ldexp(2 - epsilon, format.max_exponent)};
}

// Where rounding to the format is a tie: to 0, to a denormal, to 1, to Inf, and at the first integer that it lacks.
std::vector<double> ties_of(const FloatFormat& format) {
  const double half_ulp = std::ldexp(1, -format.fraction_bits - 1);
  const double least_normal = std::ldexp(1, 1 - format.max_exponent);
  return {least_normal * half_ulp, least_normal * (1 - half_ulp), 1 + half_ulp,
          std::ldexp(2 - half_ulp, format.max_exponent), (1 / half_ulp) + 1};
}

std::vector<uint64_t> float_limits(int bits, bool own_only) {
  // Every NaN lies beyond Inf, so the least signalling one is its neighbour.
  std::vector<double> limits = {0, 1, std::numeric_limits<double>::infinity()};
  for (const FloatFormat& format : kFloatFormats) {
    if (format.bits > bits || (own_only && format.bits != bits)) continue;
    limits.append_range(range_of(format));
    if (own_only) break;
    limits.append_range(ties_of(format));
    // From here on it has no fractions, and no odd numbers.
    limits.append_range(std::array{std::ldexp(1, format.fraction_bits), std::ldexp(2, format.fraction_bits)});
  }
  if (!own_only) {
    // The tie of rounding to an integer, and GLSL's ranges of lowp and mediump.
    limits.append_range(std::array{0.5, 2.0, 0x1p14, std::numeric_limits<double>::quiet_NaN()});
    for (const int width : kIntegerWidths) {
      for (const double end : {std::ldexp(1, width - 1), std::ldexp(1, width)})
        limits.append_range(std::array{end - 1, end - 0.5, end, end + 1});
    }
  }
  std::vector<uint64_t> patterns;
  for (const double limit : limits) patterns.push_back(from_double(limit, bits));
  return patterns;
}

std::vector<uint64_t> integer_limits(int bits, bool own_only) {
  std::vector<uint64_t> limits = {0, 1, sign_bit(bits)};
  if (own_only) return limits;
  // A width is itself a limit, of shifts and bit fields.
  for (const int width : kIntegerWidths)
    limits.append_range(std::array<uint64_t, 3>{sign_bit(width), low_bits(width) + 1, static_cast<uint64_t>(width)});
  for (const FloatFormat& format : kFloatFormats) {
    limits.push_back(uint64_t{2} << format.fraction_bits);
    for (const double limit : {range_of(format)[2], ties_of(format)[3]}) {
      if (limit < 0x1p63) limits.push_back(static_cast<uint64_t>(limit));
    }
  }
  return limits;
}

std::vector<uint64_t> with_neighbours(Type type, bool own_only) {
  std::vector<uint64_t> all;
  for (const uint64_t limit : (type.is_float() ? float_limits : integer_limits)(type.bits, own_only)) {
    for (const uint64_t near : {limit - 1, limit, limit + 1}) {
      all.push_back(near & low_bits(type.bits));
      all.push_back((type.is_float() ? near ^ sign_bit(type.bits) : 0 - near) & low_bits(type.bits));
    }
  }
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

struct Boundaries {
  std::vector<uint64_t> own;
  std::vector<uint64_t> all;
};

const Boundaries& boundaries_of(Type type) {
  static const auto kTable = [] {
    std::array<std::array<Boundaries, 7>, 2> table;
    for (const Type each : {kBool, kI8, kI16, kI32, kI64, kF16, kF32, kF64})
      table[each.is_float() ? 1 : 0][std::countr_zero(each.bits)] = {with_neighbours(each, true),
                                                                     with_neighbours(each, false)};
    return table;
  }();
  return kTable[type.is_float() ? 1 : 0][std::countr_zero(type.bits)];
}

}  // namespace

std::span<const uint64_t> boundaries(Type type) { return boundaries_of(type).all; }

uint64_t random_boundary(Type type, Random& random) {
  const Boundaries& known = boundaries_of(type);
  return random.pick(random.chance(40) ? known.own : known.all);
}

}  // namespace lockstep::fuzz
