// The vocabulary in which meanings are written: primitives as functions and operators on words.
#pragma once

#include <cstdint>
#include <limits>

#include "ir/semantics/domain.h"

namespace lockstep::formula {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A primitive whose result is as wide as its first source, and one whose result is `width` bits wide.
Word apply(Prim prim, Word a, Word b = {}, Word c = {});
Word convert(Prim prim, Word a, int width, Word b = {});

// Constants in the domain of `a`, and as wide as it unless told otherwise.
Word like(Word a, uint64_t bits);
Word real(Word a, double value);
Word real_of_width(Word a, int width, double value);

Word ite(Word condition, Word a, Word b);
Word defined_if(Word condition, Word natural);

inline Word operator~(Word a) { return apply(Prim::kNot, a); }
inline Word operator&(Word a, Word b) { return apply(Prim::kAnd, a, b); }
inline Word operator|(Word a, Word b) { return apply(Prim::kOr, a, b); }
inline Word operator^(Word a, Word b) { return apply(Prim::kXor, a, b); }
inline Word operator+(Word a, Word b) { return apply(Prim::kAdd, a, b); }
inline Word operator-(Word a, Word b) { return apply(Prim::kSub, a, b); }
inline Word operator*(Word a, Word b) { return apply(Prim::kMul, a, b); }
inline Word operator-(Word a) { return like(a, 0) - a; }
inline Word operator&(Word a, uint64_t b) { return a & like(a, b); }

inline Word eq(Word a, Word b) { return convert(Prim::kEq, a, 1, b); }
inline Word ult(Word a, Word b) { return convert(Prim::kULt, a, 1, b); }
inline Word slt(Word a, Word b) { return convert(Prim::kSLt, a, 1, b); }
inline Word eq(Word a, uint64_t b) { return eq(a, like(a, b)); }
inline Word ult(Word a, uint64_t b) { return ult(a, like(a, b)); }
inline Word slt(Word a, uint64_t b) { return slt(a, like(a, b)); }

// These also narrow.
Word zext(Word a, int width);
Word sext(Word a, int width);
inline Word high_half(Word a) { return convert(Prim::kHighHalf, a, a.width / 2); }
inline Word concat(Word high, Word low) { return convert(Prim::kConcat, high, high.width * 2, low); }

inline Word fneg(Word a) { return apply(Prim::kFNeg, a); }
inline Word fabs(Word a) { return apply(Prim::kFAbs, a); }
inline Word flush(Word a) { return apply(Prim::kFFlush, a); }
inline Word fsat(Word a) { return apply(Prim::kFSat, a); }
inline Word fadd(Word a, Word b) { return apply(Prim::kFAdd, a, b); }
inline Word fmul(Word a, Word b) { return apply(Prim::kFMul, a, b); }
inline Word fdiv(Word a, Word b) { return apply(Prim::kFDiv, a, b); }
inline Word ffma(Word a, Word b, Word c) { return apply(Prim::kFFma, a, b, c); }
inline Word fmin(Word a, Word b) { return apply(Prim::kFMin, a, b); }
inline Word fmax(Word a, Word b) { return apply(Prim::kFMax, a, b); }
inline Word feq(Word a, Word b) { return convert(Prim::kFEq, a, 1, b); }
inline Word flt(Word a, Word b) { return convert(Prim::kFLt, a, 1, b); }
inline Word fle(Word a, Word b) { return convert(Prim::kFLe, a, 1, b); }
inline Word fconvert(Word a, int width) { return a.width == width ? a : convert(Prim::kFConvert, a, width); }

// Evaluates what follows, to the end of the scope, as plain IEEE arithmetic.
class Strictly {
 public:
  explicit Strictly(Domain& domain) : domain_(domain), saved_(domain.permissions) { domain.permissions = 0; }
  ~Strictly() { domain_.permissions = saved_; }
  Strictly(const Strictly&) = delete;
  Strictly& operator=(const Strictly&) = delete;

 private:
  Domain& domain_;
  Permissions saved_;
};

}  // namespace lockstep::formula
