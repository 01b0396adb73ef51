#include "ir/semantics/formula.h"

namespace lockstep::formula {

Word apply(Prim prim, Word a, Word b, Word c) { return a.domain->apply(prim, a.width, a, b, c); }
Word convert(Prim prim, Word a, int width, Word b) { return a.domain->apply(prim, width, a, b, {}); }

Word like(Word a, uint64_t bits) { return a.domain->constant(a.width, bits & low_bits(a.width)); }
Word real(Word a, double value) { return real_of_width(a, a.width, value); }
Word real_of_width(Word a, int width, double value) { return a.domain->constant(width, from_double(value, width)); }

Word ite(Word condition, Word a, Word b) { return a.domain->apply(Prim::kIte, a.width, condition, a, b); }
Word defined_if(Word condition, Word natural) { return natural.domain->defined_if(condition, natural); }

Word zext(Word a, int width) {
  return a.width == width ? a : convert(width < a.width ? Prim::kTrunc : Prim::kZExt, a, width);
}

Word sext(Word a, int width) { return width <= a.width ? zext(a, width) : convert(Prim::kSExt, a, width); }

}  // namespace lockstep::formula
