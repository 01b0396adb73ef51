// Replaces an instruction whose sources are all constants by its value.
//
// It has no arithmetic of its own: the value comes from the one definition of the opcodes, which also declines where
// there is not exactly one, as for fsin or a division by zero.
#include <algorithm>
#include <optional>

#include "ir/semantics/evaluate.h"
#include "passes/pass.h"
#include "passes/rewrite.h"

namespace lockstep::passes {
namespace {

bool fold(Function& function) {
  bool progress = false;
  for (Instr* instr : function.instructions()) {
    if (!instr->is(OpClass::kAlu) && instr->op != Op::kVec) continue;
    if (instr->info().has(kApproximate) || !std::ranges::all_of(instr->srcs(), &Instr::is_const, &Operand::def))
      continue;
    if (const std::optional<Bits> value = fold_constants(*instr)) {
      replace(instr, function.constant(instr->type, *value));
      progress = true;
    }
  }
  return progress;
}

bool run(Shader& shader, const PassContext& /*context*/) { return for_each_function(shader, fold); }

}  // namespace

Pass fold_constants_pass() {
  return {.name = "fold_constants",
          .summary = "Evaluate instructions whose sources are all constants",
          .run = run,
          .rounds_to_nearest = true};
}

}  // namespace lockstep::passes
