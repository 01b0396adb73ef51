// New edges would break phis and dominance, so those go into temporaries first, and come back when the jumps are done.
#include <algorithm>
#include <map>
#include <tuple>

#include "ir/builder.h"
#include "ir/spirv/export/legalize.h"
#include "ir/spirv/promote.h"
#include "ir/spirv/vocabulary.h"

namespace lockstep::spirv {
namespace {

Variable* add_temporary(Shader& shader, Type type, const Instr* like = nullptr) {
  Variable variable{.type = DataType::of(type), .attributes = {{std::string(kTemporaryAttribute)}}};
  if (like != nullptr) {
    variable.name = like->name;
    variable.precision = like->is_phi() ? like->precision : Precision::kNone;
    variable.type.is_unsigned = type.is_int() && (like->has(kUnsigned) || !is_relaxed(variable.precision));
  }
  return shader.add_variable(std::move(variable));
}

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

void demote_phis(Shader& shader, Function& function) {
  std::vector<std::pair<Instr*, Variable*>> phis;
  for (Instr* phi : function.instructions()) {
    if (!phi->is_phi()) continue;
    phis.emplace_back(phi, add_temporary(shader, phi->type, phi));
    phi->replace_uses(Builder::after(phi).load(phis.back().second));
  }
  for (const auto& [phi, temporary] : phis) {
    for (size_t i = 0; i < phi->num_srcs(); ++i) Builder::before(phi->edge(i)).store(temporary, {}, phi->src(i));
  }
  for (const auto& [phi, temporary] : phis) function.erase(phi);
}

bool is_within(const Instr* instr, const Region* region) {
  while (instr != nullptr && instr->region() != region) instr = instr->parent();
  return instr != nullptr;
}

// The values that are used after the region that defines them.
void demote_escaping_values(Shader& shader, Function& function) {
  for (Instr* value : function.instructions()) {
    std::vector<Use> outside(value->uses().begin(), value->uses().end());
    std::erase_if(outside, [&](const Use& use) { return is_within(use.user, value->region()); });
    if (outside.empty()) continue;
    Variable* temporary = add_temporary(shader, value->type, value);
    Builder::after(value).store(temporary, {}, value);
    for (const Use& use : outside) {
      use.user->set_src(use.index, use.operand().through(Builder::before(use.user).load(temporary)));
    }
  }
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
