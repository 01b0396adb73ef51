// Multiplying by a power of two is a shift: imul(x, 8) becomes ishl(x, 3).

#include <bit>

#include "ir/builder.h"
#include "passes/pass.h"

namespace lockstep::passes {

static bool rewrite(Function& function) {
  bool progress = false;
  for (Instr* instr : function.instructions()) {
    if (instr->op != Op::kImul || instr->type.components != 1 || !instr->src(1).def->is_const()) continue;
    const uint64_t factor = instr->src(1).constant_bits()[0];
    if (!std::has_single_bit(factor)) continue;

    Builder b = Builder::before(instr);
    instr->replace_uses(b.op(Op::kIshl, {instr->src(0), b.i32(std::countr_zero(factor))}));
    function.erase(instr);
    progress = true;
  }
  return progress;
}

Pass mul_to_shift_pass() {
  return {.name = "mul_to_shift",
          .summary = "Turns a multiplication by a power of two into a shift",
          .run = [](Shader& shader, const PassContext&) { return for_each_function(shader, rewrite); }};
}

}  // namespace lockstep::passes
