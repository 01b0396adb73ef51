// The primitives in which every opcode's meaning is written, and their value on bit patterns.
//
// All are total functions on bit-vectors of 1, 8, 16, 32 or 64 bits. Integer ones agree with SMT-LIB, also for a zero
// divisor and a long shift. Float ones round to nearest even, and any NaN that they return stands for every NaN.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace lockstep {

// clang-format off
enum class Prim : uint8_t {
  kIte, kEq, kULt, kSLt,
  kNot, kAnd, kOr, kXor,
  kAdd, kSub, kMul, kUDiv, kURem, kSDiv, kSRem, kUMulHigh, kSMulHigh,
  kShl, kLShr, kAShr,  // The count is as wide as the value.
  kZExt, kSExt, kTrunc, kHighHalf, kConcat,  // kConcat(high, low) joins two equal halves.
  kPopCount, kLeadingZeros, kReverse,

  kFNeg, kFAbs, kFFlush,  // These keep a NaN's bits. kFFlush turns a denormal into a zero of its sign.
  kFEq, kFLt, kFLe,
  kFAdd, kFMul, kFDiv, kFFma, kFSqrt,
  kFMin, kFMax,  // -0 is below +0, and a NaN loses to a number.
  kFSat,
  kFFloor, kFCeil, kFTrunc, kFRoundEven,
  kFConvert, kFFromSigned, kFFromUnsigned,
  kFToSigned, kFToUnsigned,  // Toward zero; 0 if the result does not fit.
  kFLdexp, kFSignificand, kFExponent,

  // Approximate: a GPU's result is only near the one computed here. kFRound may round a tie either way.
  kFRound, kFRsq, kFExp2, kFLog2, kFExp, kFLog, kFPow, kFSin, kFCos, kFTan, kFAsin, kFAcos, kFAtan, kFAtan2,
};
// clang-format on
inline constexpr int kPrimCount = static_cast<int>(Prim::kFAtan2) + 1;

std::string_view name_of(Prim prim);
int arity(Prim prim);
// Takes or gives a float, so that permissions apply to it.
constexpr bool is_float_arithmetic(Prim prim) { return prim >= Prim::kFEq; }
constexpr bool is_float_comparison(Prim prim) { return prim >= Prim::kFEq && prim <= Prim::kFLe; }
constexpr bool is_approximate(Prim prim) { return prim >= Prim::kFRound; }
constexpr bool takes_float(Prim prim) {
  return prim >= Prim::kFNeg && prim != Prim::kFFromSigned && prim != Prim::kFFromUnsigned;
}
constexpr bool gives_float(Prim prim) {
  return prim >= Prim::kFNeg && !is_float_comparison(prim) && prim != Prim::kFToSigned && prim != Prim::kFToUnsigned &&
         prim != Prim::kFExponent;
}

// out[i] = prim(a[i], b[i], c[i]) for `count` lanes. `width` is the result's and `source_width` is a's.
// Sources that the primitive does not take may be null.
void compute_lanes(Prim prim, int width, int source_width, size_t count, uint64_t* out, const uint64_t* a,
                   const uint64_t* b, const uint64_t* c);
uint64_t compute(Prim prim, int width, int source_width, uint64_t a, uint64_t b = 0, uint64_t c = 0);

}  // namespace lockstep
