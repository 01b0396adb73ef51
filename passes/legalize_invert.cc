// Turns the `invert` modifier of bitwise instructions into the opcodes that hardware has.
//
// fold_modifiers keeps `invert` as a flag because flags compose; this runs after it, and picks an opcode from the two
// flags. A branch keeps its flag, since hardware branches on either sense.
#include <algorithm>
#include <array>

#include "passes/pass.h"

namespace lockstep::passes {
namespace {

// What an opcode becomes when one source is inverted, and when both are.
struct Forms {
  Op op;
  Op one;
  Op both;
  bool inverted_goes_second;
};

constexpr std::array kForms = std::to_array<Forms>({
    {Op::kIand, Op::kIandnot, Op::kInor, true},
    {Op::kIor, Op::kIornot, Op::kInand, true},
    {Op::kIxor, Op::kInxor, Op::kIxor, true},
    {Op::kInor, Op::kIandnot, Op::kIand, false},  // ~(~a | b) is a & ~b.
});

bool legalize(Instr& instr) {
  const auto* const forms = std::ranges::find(kForms, instr.op, &Forms::op);
  if (forms == kForms.end()) return false;
  Operand first = instr.src(0);
  Operand second = instr.src(1);
  if (!first.invert && !second.invert) return false;
  const bool both = first.invert && second.invert;
  if (!both && second.invert != forms->inverted_goes_second) std::swap(first, second);
  first.invert = second.invert = false;
  instr.op = both ? forms->both : forms->one;
  instr.set_srcs({first, second});
  return true;
}

bool run(Shader& shader, const PassContext& /*context*/) {
  return for_each_function(shader, [](Function& function) {
    bool progress = false;
    for (Instr* instr : function.instructions()) progress |= legalize(*instr);
    return progress;
  });
}

}  // namespace

Pass legalize_invert_pass() {
  return {.name = "legalize_invert",
          .summary = "Turn inverted sources into iandnot, iornot, inor, inand and inxor",
          .run = run};
}

}  // namespace lockstep::passes
