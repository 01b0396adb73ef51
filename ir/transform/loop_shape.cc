#include "ir/transform/loop_shape.h"

#include <algorithm>

#include "ir/access.h"
#include "ir/coherence.h"
#include "ir/sizes.h"

namespace lockstep {

std::vector<Instr*> with_contents(Instr& instr) {
  std::vector<Instr*> all = {&instr};
  for (const Region* region : instr.regions()) collect_instructions(*region, all);
  return all;
}

bool is_inside(const Instr* instr, const Instr& construct) {
  while (instr != nullptr && instr != &construct) instr = instr->parent();
  return instr != nullptr;
}

bool leaves(const Instr& jump, const Instr& construct) {
  if (!jump.is(OpClass::kJump) || jump.op == Op::kUnreachable) return false;
  return jump.target() == &construct ? jump.op == Op::kBreak : !is_inside(jump.target(), construct);
}

Instr* exit_test(const Instr& loop) {
  for (Instr& instr : *loop.regions()[0]) {
    if (std::ranges::any_of(with_contents(instr), [&](const Instr* part) { return leaves(*part, loop); }))
      return &instr;
  }
  return nullptr;
}

// An index into descriptors or push constants must be uniform among the lanes that run together.
Together must_stay_together(Instr& instr) {
  Together most = Together::kNone;
  for (const Instr* part : with_contents(instr)) {
    if (part->op == Op::kBarrier || part->op == Op::kForeignAccess ||
        (part->is(OpClass::kPipeline) && part->info().has(kConvergent)))
      return Together::kWorkgroup;
    if (part->op == Op::kCall && part->callee->has_body()) {
      for (Instr& inner : part->callee->body()) most = std::max(most, must_stay_together(inner));
    }
    const Variable* variable = part->is(OpClass::kMemory) ? part->variable : nullptr;
    if (variable != nullptr && variable->storage == Storage::kPush && !resolve_access(*part)->steps.empty())
      return Together::kWorkgroup;
    if (part->info().has(kConvergent) ||
        (variable != nullptr && variable->is_descriptor_array() && !part->src(0).def->is_const()))
      most = std::max(most, Together::kSubgroup);
  }
  return most;
}

bool is_ever_written(const Shader& shader, const Variable& variable) {
  if (variable.is_volatile || variable.aliased || variable.may_overlap()) return true;
  return variable.is_writable() && std::ranges::any_of(shader.functions(), [&](const auto& function) {
           return std::ranges::any_of(function->instructions(), [&](const Instr* instr) {
             if (instr->is(OpClass::kPipeline)) return variable.storage != Storage::kLocal;
             return instr->is(OpClass::kMemory) &&
                    (instr->info().has(kEffect) || !coherence_of(shader, *instr).is_private) &&
                    instr->variable->space() == variable.space();
           });
         });
}

bool is_pure(const Shader& shader, const Instr& instr) {
  if (is_relaxed(instr.precision)) return false;
  if (instr.op != Op::kLoad) return (instr.is(OpClass::kAlu) || instr.op == Op::kVec) && !instr.info().has(kDivisionOp);
  const Variable& variable = *instr.variable;
  return variable.storage != Storage::kImage && variable.builtin != "HelperInvocation" &&
         resolve_access(instr)->steps.empty() && !has_sized_array(variable) && !is_ever_written(shader, variable);
}

}  // namespace lockstep
