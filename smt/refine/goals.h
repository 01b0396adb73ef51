// What has to be proved for one encoding to refine another.
//
// Paired loops are entered by the same lanes and repeat under the same condition; each link holds at entry and after
// an iteration that started with all links holding; so do the memories that both write. By induction the loops run in
// lockstep and end together. Then AFTER has no undefined behaviour of its own, the same effects happen in the same
// order, and outputs and buffers end up the same.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "smt/encode/encoding.h"

namespace lockstep::smt {

// Wherever `guard`, `given` and the first `facts` of BEFORE hold, `after` is something that `before` may be.
struct Goal {
  Term guard = kTrue;  // BEFORE's.
  Term given = kTrue;  // AFTER's.
  Term before = kFalse;
  Term after = kFalse;
  size_t facts = 0;
  std::string subject;           // For a message: "the contents of buffer.0.1".
  std::optional<Link> link;      // The guess that it tests, if any.
  bool is_step = false;          // It tests that guess after an iteration, and not at entry.
  bool is_optional = false;      // Enough, but not needed: see `pair_stores`.
  bool only_firm_facts = false;  // It must hold whatever BEFORE chooses, so no fact may rest on a choice.
  bool is_of_loop = false;       // It is part of the induction over a loop.
  // It is about a float that the run leaves behind, and the user ignores a zero's sign.
  bool allows_other_zero = false;
};

struct Goals {
  std::vector<Goal> list;
  std::string mismatch;  // Why the two cannot be compared at all, if so.
};

// With `pair_stores`, stores are compared one to one where there are as many, instead of by what they leave.
Goals collect_goals(Terms& terms, const Encoding& before, const Encoding& after, const Pairing& pairing,
                    bool pair_stores, bool ignores_zero_sign = false);

// That one shader, encoded as BEFORE is, meets none of its conditions for undefined behaviour.
std::vector<Goal> definedness_goals(Terms& terms, const Encoding& encoding);

}  // namespace lockstep::smt
