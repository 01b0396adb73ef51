// Makes users read a value where it is defined, and not through a move, a vec or a phi that only passes it on.
//
// Other passes leave moves behind so that they need not rewire users themselves. A move with a modifier or a clamp
// computes something, and is left to fold_modifiers.
#include <optional>

#include "passes/pass.h"
#include "passes/rewrite.h"

namespace lockstep::passes {
namespace {

// The same components of the one value that a vec took them from.
std::optional<Operand> through_vec(const Operand& read) {
  if (read.def->op != Op::kVec) return std::nullopt;
  Operand result = read;
  result.def = read.def->src(read.swizzle[0]).def;
  for (int c = 0; c < read.components; ++c) {
    const Operand& part = read.def->src(read.swizzle[c]);
    if (part.def != result.def) return std::nullopt;
    result.swizzle[c] = part.swizzle[0];
  }
  return result;
}

// The one source that a phi has beside itself.
std::optional<Operand> sole_source(Instr& phi) {
  std::optional<Operand> sole;
  for (const Operand& source : phi.srcs()) {
    if (source == Operand(&phi)) continue;
    if (sole.has_value() && *sole != source) return std::nullopt;
    sole = source;
  }
  return sole;
}

std::optional<Operand> copied_value(Instr& instr) {
  if (instr.is_phi()) return sole_source(instr);
  if (instr.op != Op::kMov) return through_vec(&instr);
  if (instr.clamp != Clamp::kNone || instr.src(0).has_modifier()) return std::nullopt;
  return instr.src(0);
}

bool propagate(Function& function) {
  Worklist work(function);
  for (Instr* instr : function.instructions()) work.push(instr);
  const auto revisit_users = [&](const Instr* instr) {
    for (const Use& use : instr->uses()) work.push(use.user);
  };
  bool progress = false;
  while (Instr* instr = work.pop()) {
    if (instr->region() == nullptr) continue;
    for (size_t i = 0; i < instr->num_srcs(); ++i) {
      while (const std::optional<Operand> direct = through_vec(instr->src(i))) {
        instr->set_src(i, *direct);
        if (instr->op == Op::kVec) revisit_users(instr);
        progress = true;
      }
    }
    if (const std::optional<Operand> value = copied_value(*instr)) {
      revisit_users(instr);
      replace(instr, *value);
      progress = true;
    }
  }
  return progress;
}

bool run(Shader& shader, const PassContext& /*context*/) { return for_each_function(shader, propagate); }

}  // namespace

Pass copy_prop_pass() {
  return {.name = "copy_prop", .summary = "Read values directly, not through moves, vecs and trivial phis", .run = run};
}

}  // namespace lockstep::passes
