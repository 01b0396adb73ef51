#include "ir/semantics/primitive.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "ir/type.h"

namespace lockstep {
namespace {

struct Lanes {
  int width;
  int source_width;
  size_t count;
  uint64_t* out;
  const uint64_t* a;
  const uint64_t* b;
  const uint64_t* c;

  // The compiler turns this loop into vector instructions, for every formula that calls no library.
  template <typename Formula>
  void each(Formula formula) const {
    const uint64_t mask = low_bits(width);
    const size_t lanes = count;  // A store through `out` might change the member.
    for (size_t i = 0; i < lanes; ++i) out[i] = static_cast<uint64_t>(formula(a[i], b[i])) & mask;
  }

  static double single(uint64_t pattern) { return std::bit_cast<float>(static_cast<uint32_t>(pattern)); }
  double read(uint64_t pattern) const { return to_double(pattern, source_width); }
  uint64_t write(double value) const { return from_double(value, width); }

  // 32-bit floats get loops of their own, with no test of the width inside.
  template <typename Test>
  void each_test(Test test) const {
    if (source_width == 32) return each([&](uint64_t x, uint64_t y) { return test(single(x), single(y)); });
    each([&](uint64_t x, uint64_t y) { return test(read(x), read(y)); });
  }

  // A double has over twice the digits of the narrower floats, so rounding twice gives the correctly rounded result.
  template <typename Formula>
  void each_float(Formula formula) const {
    if (width != 32 || source_width != 32)
      return each([&](uint64_t x, uint64_t y) { return write(formula(read(x), read(y))); });
    each([&](uint64_t x, uint64_t y) {
      const auto result = static_cast<float>(formula(single(x), single(y)));
      return std::bit_cast<uint32_t>(std::isnan(result) ? std::numeric_limits<float>::quiet_NaN() : result);
    });
  }
};

uint64_t signed_divide(int64_t x, int64_t y) {
  if (y == 0) return x < 0 ? 1 : ~uint64_t{0};
  return y == -1 ? -static_cast<uint64_t>(x) : x / y;
}

uint64_t signed_remainder(int64_t x, int64_t y) {
  if (y == 0) return x;
  return y == -1 ? 0 : x % y;
}

void compute_integer(Prim prim, const Lanes& lanes) {
  using U = uint64_t;
  const int bits = lanes.source_width;
  const auto wide = static_cast<U>(bits);
  const auto s = [bits](U x) { return to_signed(x, bits); };
  // clang-format off
  switch (prim) {
    case Prim::kEq: return lanes.each([](U x, U y) { return x == y; });
    case Prim::kULt: return lanes.each([](U x, U y) { return x < y; });
    case Prim::kSLt: return lanes.each([=](U x, U y) { return s(x) < s(y); });
    case Prim::kNot: return lanes.each([](U x, U) { return ~x; });
    case Prim::kAnd: return lanes.each([](U x, U y) { return x & y; });
    case Prim::kOr: return lanes.each([](U x, U y) { return x | y; });
    case Prim::kXor: return lanes.each([](U x, U y) { return x ^ y; });
    case Prim::kAdd: return lanes.each([](U x, U y) { return x + y; });
    case Prim::kSub: return lanes.each([](U x, U y) { return x - y; });
    case Prim::kMul: return lanes.each([](U x, U y) { return x * y; });
    case Prim::kUDiv: return lanes.each([](U x, U y) { return y == 0 ? ~U{0} : x / y; });
    case Prim::kURem: return lanes.each([](U x, U y) { return y == 0 ? x : x % y; });
    case Prim::kSDiv: return lanes.each([=](U x, U y) { return signed_divide(s(x), s(y)); });
    case Prim::kSRem: return lanes.each([=](U x, U y) { return signed_remainder(s(x), s(y)); });
    case Prim::kUMulHigh: return lanes.each([=](U x, U y) { return (static_cast<__uint128_t>(x) * y) >> bits; });
    case Prim::kSMulHigh: return lanes.each([=](U x, U y) { return (static_cast<__int128_t>(s(x)) * s(y)) >> bits; });
    case Prim::kShl: return lanes.each([=](U x, U y) { return y < wide ? x << y : 0; });
    case Prim::kLShr: return lanes.each([=](U x, U y) { return y < wide ? x >> y : 0; });
    case Prim::kAShr: return lanes.each([=](U x, U y) { return s(x) >> std::min(y, wide - 1); });
    case Prim::kZExt:
    case Prim::kTrunc: return lanes.each([](U x, U) { return x; });
    case Prim::kSExt: return lanes.each([=](U x, U) { return s(x); });
    case Prim::kHighHalf: return lanes.each([=](U x, U) { return x >> (bits / 2); });
    case Prim::kConcat: return lanes.each([=](U x, U y) { return (x << bits) | y; });
    case Prim::kPopCount: return lanes.each([](U x, U) { return std::popcount(x); });
    case Prim::kLeadingZeros: return lanes.each([=](U x, U) { return std::countl_zero(x) - (64 - bits); });
    case Prim::kReverse: return lanes.each([=](U x, U) { return __builtin_bitreverse64(x) >> (64 - bits); });
    case Prim::kFNeg: return lanes.each([=](U x, U) { return x ^ sign_bit(bits); });
    case Prim::kFAbs: return lanes.each([=](U x, U) { return x & ~sign_bit(bits); });
    default: std::unreachable();
  }
  // clang-format on
}

double minimum(double x, double y) {
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) ? y : x;
  return x < y || (x == y && std::signbit(x)) ? x : y;
}

uint64_t to_integer(double x, int width, bool is_signed) {
  const double whole = std::trunc(x);
  const double limit = std::ldexp(1.0, is_signed ? width - 1 : width);
  if (!(whole >= (is_signed ? -limit : 0) && whole < limit)) return 0;
  return is_signed ? static_cast<uint64_t>(static_cast<int64_t>(whole)) : static_cast<uint64_t>(whole);
}

// A 64-bit integer would be rounded twice on its way through a double.
template <typename Integer>
uint64_t from_integer(Integer value, int width) {
  return from_double(width == 32 ? static_cast<float>(value) : static_cast<double>(value), width);
}

std::pair<double, int> split_float(double x) {
  int exponent = 0;
  const double significand = std::frexp(x, &exponent);
  return {significand, std::isfinite(x) ? exponent : 0};
}

// The primitives that are a call to the C library.
double call_library(Prim prim, double x, double y) {
  // clang-format off
  switch (prim) {
    case Prim::kFSqrt: return std::sqrt(x);
    case Prim::kFFloor: return std::floor(x);
    case Prim::kFCeil: return std::ceil(x);
    case Prim::kFTrunc: return std::trunc(x);
    case Prim::kFRoundEven:
    case Prim::kFRound: return std::nearbyint(x);
    case Prim::kFSignificand: return split_float(x).first;
    case Prim::kFRsq: return 1 / std::sqrt(x);
    case Prim::kFExp2: return std::exp2(x);
    case Prim::kFLog2: return std::log2(x);
    case Prim::kFExp: return std::exp(x);
    case Prim::kFLog: return std::log(x);
    case Prim::kFPow: return std::pow(x, y);
    case Prim::kFSin: return std::sin(x);
    case Prim::kFCos: return std::cos(x);
    case Prim::kFTan: return std::tan(x);
    case Prim::kFAsin: return std::asin(x);
    case Prim::kFAcos: return std::acos(x);
    case Prim::kFAtan: return std::atan(x);
    case Prim::kFAtan2: return std::atan2(x, y);
    default: std::unreachable();
  }
  // clang-format on
}

void compute_fma(const Lanes& lanes) {
  for (size_t i = 0; i < lanes.count; ++i) {
    const double x = lanes.read(lanes.a[i]);
    const double y = lanes.read(lanes.b[i]);
    const double z = lanes.read(lanes.c[i]);
    lanes.out[i] =
        lanes.write(lanes.width == 32 ? std::fma(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z))
                                      : std::fma(x, y, z));
  }
}

void compute_float(Prim prim, const Lanes& l) {
  using U = uint64_t;
  const int bits = l.source_width;
  // clang-format off
  switch (prim) {
    case Prim::kFFlush: {
      const U exponent = from_double(INFINITY, bits);
      return l.each([=](U x, U) { return (x & exponent) == 0 ? x & sign_bit(bits) : x; });
    }
    case Prim::kFEq: return l.each_test([](double x, double y) { return x == y; });
    case Prim::kFLt: return l.each_test([](double x, double y) { return x < y; });
    case Prim::kFLe: return l.each_test([](double x, double y) { return x <= y; });
    case Prim::kFAdd: return l.each_float([](double x, double y) { return x + y; });
    case Prim::kFMul: return l.each_float([](double x, double y) { return x * y; });
    case Prim::kFDiv: return l.each_float([](double x, double y) { return x / y; });
    case Prim::kFFma: return compute_fma(l);
    case Prim::kFMin: return l.each_float([](double x, double y) { return minimum(x, y); });
    case Prim::kFMax: return l.each_float([](double x, double y) { return -minimum(-x, -y); });
    case Prim::kFSat: return l.each_float([](double x, double) { return x > 0 ? std::min(x, 1.0) : 0.0; });
    case Prim::kFConvert: return l.each_float([](double x, double) { return x; });
    case Prim::kFFromSigned: return l.each([&](U x, U) { return from_integer(to_signed(x, bits), l.width); });
    case Prim::kFFromUnsigned: return l.each([&](U x, U) { return from_integer(x, l.width); });
    case Prim::kFToSigned:
    case Prim::kFToUnsigned: return l.each([&](U x, U) { return to_integer(l.read(x), l.width, prim == Prim::kFToSigned); });
    case Prim::kFLdexp: return l.each([&](U x, U y) { return l.write(std::ldexp(l.read(x), static_cast<int32_t>(y))); });
    case Prim::kFExponent: return l.each([&](U x, U) { return split_float(l.read(x)).second; });
    default: return l.each_float([=](double x, double y) { return call_library(prim, x, y); });
  }
  // clang-format on
}

}  // namespace

void compute_lanes(Prim prim, int width, int source_width, size_t count, uint64_t* out, const uint64_t* a,
                   const uint64_t* b, const uint64_t* c) {
  const Lanes lanes{width, source_width, count, out, a, b != nullptr ? b : a, c};
  if (prim == Prim::kIte) {
    for (size_t i = 0; i < count; ++i) out[i] = a[i] != 0 ? lanes.b[i] : c[i];
  } else if (!is_float(prim) || prim == Prim::kFNeg || prim == Prim::kFAbs) {
    compute_integer(prim, lanes);
  } else {
    compute_float(prim, lanes);
  }
}

uint64_t compute(Prim prim, int width, int source_width, uint64_t a, uint64_t b, uint64_t c) {
  uint64_t result = 0;
  compute_lanes(prim, width, source_width, 1, &result, &a, &b, &c);
  return result;
}

}  // namespace lockstep
