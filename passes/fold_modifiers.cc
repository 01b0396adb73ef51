// Folds moves, negations and clamps into the modifiers of neighbouring instructions, where they cost nothing.
// The design is that of Mesa's midgard_opt_prop.
//
// Forward, `abs`, `neg`, swizzles and `invert` go into the instructions that read the value. Backward, a clamp that
// all users apply goes into the instruction that defines it. Each half can make work for the other, so they take turns.
// Sources are SSA values, so unlike in a register IR nothing can be written between a move and its user.
#include <algorithm>
#include <optional>
#include <vector>

#include "passes/pass.h"
#include "passes/rewrite.h"

namespace lockstep::passes {
namespace {

// What a float move, fneg or fabs yields before its clamp, as an operand.
std::optional<Operand> moved_float(const Instr& instr) {
  if (instr.op != Op::kMov && instr.op != Op::kFneg && instr.op != Op::kFabs) return std::nullopt;
  if (!instr.type.is_float()) return std::nullopt;
  Operand source = instr.src(0);
  source.abs = source.abs || instr.op == Op::kFabs;
  source.neg = instr.op != Op::kFabs && source.neg != (instr.op == Op::kFneg);
  return source;
}

// The same for an inot, in either spelling.
std::optional<Operand> inverted_bits(const Instr& instr) {
  std::optional<Operand> source;
  if (instr.op == Op::kInot || (instr.op == Op::kInor && is_zero(instr.src(1)))) source = instr.src(0);
  if (instr.op == Op::kInor && is_zero(instr.src(0))) source = instr.src(1);
  if (source.has_value()) source->invert = !source->invert;
  return source;
}

// The operand with modifiers that has the same value as `instr`.
std::optional<Operand> as_modifiers(const Instr& instr) {
  if (!instr.type.is_float()) return inverted_bits(instr);
  const std::optional<Operand> source = moved_float(instr);
  if (!source.has_value() || instr.clamp != Clamp::kNone || source->def->is_const()) return std::nullopt;
  return source;
}

bool takes_modifiers(const Instr& user, const Operand& source) {
  if (source.type().is_float()) return user.is(OpClass::kAlu) && user.op != Op::kBitcast;
  return user.op == Op::kIand || user.op == Op::kIor || user.op == Op::kIxor || user.op == Op::kIf;
}

bool fold_forward(Function& function, const std::vector<Instr*>& all) {
  // Where a chain of foldable instructions leads, so that no chain is walked twice.
  InstrMap<Operand> origin(function);
  std::vector<Instr*> foldable;
  bool progress = false;
  for (Instr* user : all) {
    for (size_t i = 0; i < user->num_srcs(); ++i) {
      const Operand source = user->src(i);
      if (origin[source.def].def == nullptr || !takes_modifiers(*user, source)) continue;
      user->set_src(i, source.through(origin[source.def]));
      progress = true;
    }
    if (const std::optional<Operand> inner = as_modifiers(*user)) {
      const Operand further = origin[inner->def];
      origin[user] = further.def != nullptr ? inner->through(further) : *inner;
      foldable.push_back(user);
    }
  }
  // A move that is left without users would count against the backward fold.
  for (size_t i = foldable.size(); progress && i-- > 0;) {
    if (foldable[i]->uses().empty()) function.erase(foldable[i]);
  }
  return progress;
}

// The clamp that `user` is, if it does nothing else. An fsat that flushes denormals does more.
Clamp clamp_of(const Instr& user) {
  const bool saturates = user.op == Op::kFsat && !user.has(kFlush);
  if ((user.op != Op::kMov && !saturates) || user.src(0).has_modifier()) return Clamp::kNone;
  return saturates ? Clamp::kSat : user.clamp;
}

bool fold_clamp_into(Instr& definition) {
  const bool can_clamp = definition.is(OpClass::kAlu) || definition.op == Op::kTexture;
  if (!can_clamp || definition.clamp != Clamp::kNone || definition.uses().empty()) return false;
  const Clamp clamp = clamp_of(*definition.uses()[0].user);
  const auto agrees = [&](const Use& use) { return clamp_of(*use.user) == clamp; };
  if (clamp == Clamp::kNone || !std::ranges::all_of(definition.uses(), agrees)) return false;
  definition.clamp = clamp;
  for (const Use& use : std::vector<Use>(definition.uses().begin(), definition.uses().end())) {
    turn_into_move(*use.user, use.operand());
    use.user->clamp = Clamp::kNone;
  }
  return true;
}

bool run_once(Function& function) {
  const std::vector<Instr*> all = function.instructions();
  bool progress = fold_forward(function, all);
  for (Instr* instr : all) progress |= fold_clamp_into(*instr);
  return progress;
}

bool run(Shader& shader, const PassContext& /*context*/) {
  return for_each_function(shader, [](Function& function) {
    bool progress = false;
    while (run_once(function)) progress = true;
    return progress;
  });
}

}  // namespace

Pass fold_modifiers_pass() {
  return {.name = "fold_modifiers",
          .summary = "Fold abs, neg, swizzles, inot and clamps into source and result modifiers",
          .run = run};
}

}  // namespace lockstep::passes
