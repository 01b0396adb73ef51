// Arithmetic under RoundingModeRTZ. Rounding toward zero twice is the same as once, so it goes through doubles.
#include <cfenv>
#include <cmath>

#include "ir/semantics/primitive.h"
#include "ir/type.h"

#pragma STDC FENV_ACCESS ON

namespace lockstep {

uint64_t compute_toward_zero(Prim prim, int width, int source_width, uint64_t a, uint64_t b, uint64_t c) {
  const auto real = [&](uint64_t bits) { return to_double(bits, source_width); };
  const uint64_t nearest = compute(prim, width, source_width, a, b, c);
  const int usual = std::fegetround();
  std::fesetround(FE_TOWARDZERO);
  double wide = NAN;
  if (prim == Prim::kFAdd) wide = real(a) + real(b);
  if (prim == Prim::kFMul) wide = real(a) * real(b);
  if (prim == Prim::kFDiv) wide = real(a) / real(b);
  if (prim == Prim::kFFma) wide = std::fma(real(a), real(b), real(c));
  if (prim == Prim::kFConvert) wide = real(a);
  if (prim == Prim::kFFromSigned) wide = static_cast<double>(to_signed(a, source_width));
  if (prim == Prim::kFFromUnsigned) wide = static_cast<double>(static_cast<long double>(a));
  std::fesetround(usual);
  // The others have an accuracy of their own, whatever the mode.
  if (std::isnan(wide)) return nearest;
  const uint64_t near = from_double(wide, width);
  return std::abs(to_double(near, width)) > std::abs(wide) ? near - 1 : near;
}

}  // namespace lockstep
