// New edges would break phis and dominance, so those go into temporaries first, and come back when the jumps are done.
#include <algorithm>
#include <map>
#include <tuple>

#include "ir/builder.h"
#include "ir/spirv/export/legalize.h"
#include "ir/transform/demote.h"
#include "ir/transform/promote.h"

namespace lockstep::spirv {
namespace {

Instr* enclosing(const Instr& jump, bool only_loops) {
  Instr* at = jump.parent();
  while (at->parent() != nullptr && (only_loops ? at->op != Op::kLoop : at->op == Op::kIf)) at = at->parent();
  return at;
}

bool is_illegal(const Instr* jump) {
  if (jump->op != Op::kBreak && jump->op != Op::kContinue) return false;
  const Instr* target = jump->target();
  return target != (target->op == Op::kIf ? jump->parent() : enclosing(*jump, target->op == Op::kLoop));
}

void retarget(Instr* jump, Instr* target) {
  Builder::before(jump).break_to(target);
  jump->region()->function().erase(jump);
}

// Only a switch or a loop can be left from within another construct, and a `block` is written as a switch.
void wrap_in_block(Instr* selection) {
  Instr* block = Builder::before(selection).make_block();
  Region& inside = *block->regions()[0];
  inside.insert(nullptr, selection);
  Builder(inside).break_to(block);
  for (Instr* jump : std::vector(selection->jumps().begin(), selection->jumps().end())) {
    if (jump->parent() != selection) retarget(jump, block);
  }
}

void lower_jumps(Shader& shader, Function& function) {
  for (Instr* instr : function.instructions()) {
    if (instr->op == Op::kIf && std::ranges::any_of(instr->jumps(), is_illegal)) wrap_in_block(instr);
  }
  std::map<std::tuple<Instr*, Instr*, Op>, Variable*> flags;
  std::vector<Instr*> pending = function.instructions();
  while (!pending.empty()) {
    Instr* jump = pending.back();
    pending.pop_back();
    if (!is_illegal(jump)) continue;
    Instr* left = enclosing(*jump, false);
    Variable*& flag = flags[{left, jump->target(), jump->op}];
    Builder b = Builder::after(left);
    if (flag == nullptr) {
      flag = add_temporary(shader, kBool);
      Builder::before(left).store(flag, {}, b.boolean(false));
      Instr* test = b.make_if(b.load(flag));
      Builder onward(*test->regions()[0]);
      pending.push_back(jump->op == Op::kBreak ? onward.break_to(jump->target()) : onward.continue_to(jump->target()));
      Builder(*test->regions()[1]).break_to(test);
    }
    Builder::before(jump).store(flag, {}, b.boolean(true));
    retarget(jump, left);
  }
}

}  // namespace

void legalize_jumps(Shader& shader, bool as_variables) {
  for (const auto& function : shader.functions()) {
    const bool lowers = std::ranges::any_of(function->instructions(), is_illegal);
    if (lowers || as_variables) demote_phis(shader, *function);
    if (!lowers) continue;
    demote_escaping_values(shader, *function);
    lower_jumps(shader, *function);
  }
  if (!as_variables) promote_locals(shader, Promote::kTemporaries);
}

}  // namespace lockstep::spirv
