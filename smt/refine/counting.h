// Recognises a sum over a mask that was written out by hand, which a bit-level solver cannot match with a product.
#pragma once

#include "smt/terms/terms.h"

namespace lockstep::smt {

// A sum of `bit i of m ? x : 0` for distinct i, as x times the number of those bits that are set; otherwise kNoTerm.
Term as_counted_product(Terms& terms, Term sum);

}  // namespace lockstep::smt
