// Each step first puts the function's phis and escaping values into locals. A loop is then only a piece of text that
// runs over and over, and a copy of its body is one more iteration. Lanes reconverge at the end of a block as they do
// at the start or the end of a loop, so the same lanes run together as before.
#include "ir/transform/loop_steps.h"

#include <algorithm>
#include <ranges>

#include "ir/attributes.h"
#include "ir/builder.h"
#include "ir/copier.h"
#include "ir/transform/demote.h"
#include "ir/transform/fusion.h"
#include "ir/transform/loop_shape.h"
#include "ir/transform/promote.h"
#include "ir/transform/tidy.h"

namespace lockstep {
namespace {

constexpr int kMaxConditionDepth = 6;

Instr* redirect(Instr* jump, Instr* target) {
  Instr* taken = Builder::before(jump).break_to(target);
  jump->region()->function().erase(jump);
  return taken;
}

// Puts the instructions from `first` to `last` into a new block.
Instr* wrap(Instr* first, Instr* last) {
  Instr* block = Builder::before(first).make_block();
  Region& inside = *block->regions()[0];
  while (inside.last() != last) inside.insert(nullptr, block->next());
  if (!last->is(OpClass::kJump)) Builder(inside).break_to(block);
  return block;
}

class Stepper {
 public:
  Stepper(Shader& shader, Instr& loop, LoopHints& hints)
      : shader_(shader), function_(loop.region()->function()), loop_(loop), body_(*loop.regions()[0]), hints_(hints) {}

  // A B A B ... A is A and then B A over and over.
  bool rotate() {
    Instr* test = exit_test(loop_);
    if (test == nullptr || test->is(OpClass::kJump) || test->next()->is(OpClass::kJump)) return false;
    for (Instr* at = test; at != nullptr; at = at->prev()) {
      if (std::ranges::any_of(with_contents(*at), [&](const Instr* part) { return is_continue(*part); })) return false;
    }
    demote_phis(shader_, function_);
    Instr* head = wrap(body_.first(), test);
    Instr* rest = wrap(head->next(), body_.last());
    for (Instr* jump : with_contents(*rest)) {
      if (is_continue(*jump)) redirect(jump, rest);
    }
    body_.insert(nullptr, head);
    Builder(body_).continue_to(&loop_);
    demote_escaping_values(shader_, function_);
    copy(loop_, *head->regions()[0], &loop_, wrap(&loop_, &loop_));
    return true;
  }

  bool peel(int count) {
    demote();
    Instr* whole = wrap(&loop_, &loop_);
    for (int i = 0; i < count; ++i) copy(loop_, body_, &loop_, whole);
    return true;
  }

  bool unroll(int count) {
    demote();
    std::vector<Instr*> copies;
    for (int i = 1; i < count; ++i) copies.push_back(copy(loop_, body_, &loop_, &loop_).block);
    for (Instr* block : copies) body_.insert(body_.first(), block);
    return true;
  }

  // Whichever of the two loops does an iteration, it is the same iteration.
  bool split(int count) {
    demote();
    Instr* whole = wrap(&loop_, &loop_);
    Builder b = Builder::before(&loop_);
    Instr* main = b.make_loop();
    b.move_to(*main->regions()[0]);
    Instr* goes_on = b.make_if(b.boolean(true));
    Builder(*goes_on->regions()[0]).break_to(goes_on);
    Builder(*goes_on->regions()[1]).break_to(main);
    hints_.free_branches[goes_on] = {true, together()};
    Instr* end = b.continue_to(main);
    for (int i = 0; i < count; ++i) hints_.untaken.insert(copy(loop_, body_, end, whole).first_exit);
    return true;
  }

  // Both arms are the same loop. It is for the reader to see that the branch within is decided in each.
  bool unswitch(int count) {
    const std::vector<Instr*> inside = with_contents(loop_);
    const auto chosen = std::ranges::find_if(inside, [&](const Instr* instr) {
      return instr->op == Op::kIf && !instr->src(0).def->is_const() && is_invariant(*instr->src(0).def, 0) &&
             --count == 0;
    });
    if (chosen == inside.end()) return false;
    const Operand condition = hoist((*chosen)->src(0));
    Instr* branch = Builder::before(&loop_).make_if(condition);
    for (Region* arm : branch->regions()) Builder(*arm).break_to(branch);
    demote();
    loop_.region()->insert(&loop_, branch);  // Below the stores that give the loop its first values.
    Region& first = *branch->regions()[0];
    first.insert(first.last(), &loop_);
    Region& second = *branch->regions()[1];
    function_.erase(second.last());
    Copier(function_, function_).copy(first, second);
    inherit_hints(first, second);
    hints_.free_branches[branch] = {false, together()};
    return true;
  }

  // They run in step until one of them ends, and then each runs to its own end.
  bool fuse(int count) {
    const std::optional<Fusion> fusion = plan_fusion(shader_, loop_, count);
    if (!fusion) return false;
    demote();
    if (!make_adjacent(*fusion)) return false;
    Instr* whole = wrap(&loop_, &loop_);
    Instr* fused = Builder::before(&loop_).make_loop();
    Instr* end = Builder(*fused->regions()[0]).continue_to(fused);
    copy(loop_, body_, end, whole);
    for (Instr* other : std::span(fusion->loops).subspan(1)) {
      Region& body = *other->regions()[0];
      hints_.untaken.insert(copy(*other, body, end, fused).first_exit);
      // One more iteration shows that it has ended too.
      Instr* rest = wrap(other, other);
      copy(*other, body, other, rest);
      Instr* goes_on = Builder::before(other).make_block();
      hints_.untaken.insert(Builder(*goes_on->regions()[0]).break_to(goes_on));
    }
    return true;
  }

  // Only the lanes that took that way come to the code in its new place, though no longer an iteration at a time.
  bool sink_exit(int count) {
    const std::vector<Instr*> inside = with_contents(loop_);
    const auto exit = std::ranges::find_if(inside, [&](const Instr* jump) {
      return jump->op == Op::kBreak && jump->target() == &loop_ && can_sink(*jump->region()) && --count == 0;
    });
    if (exit == inside.end()) return false;
    Region& arm = *(*exit)->region();
    demote_phis(shader_, function_);
    Instr* whole = wrap(&loop_, &loop_);
    for (Instr* jump : with_contents(loop_)) {
      if (jump->op == Op::kBreak && jump->target() == &loop_ && jump != *exit) redirect(jump, whole);
    }
    Instr* const below = loop_.next();
    while (arm.first() != *exit) below->region()->insert(below, arm.first());
    demote_escaping_values(shader_, function_);
    return true;
  }

 private:
  struct Copy {
    Instr* block;
    Instr* first_exit;  // Null if it has none.
  };

  void demote() {
    demote_phis(shader_, function_);
    demote_escaping_values(shader_, function_);
  }

  void inherit_hints(const Region& original, const Region& copy) {
    std::array<std::vector<Instr*>, 2> all;
    collect_instructions(original, all[0]);
    collect_instructions(copy, all[1]);
    for (const auto [from, to] : std::views::zip(all[0], all[1])) {
      if (const auto free = hints_.free_branches.find(from); free != hints_.free_branches.end())
        hints_.free_branches.emplace(to, free->second);
      if (hints_.untaken.contains(from)) hints_.untaken.insert(to);
    }
  }

  // A lane that waits for another's atomic would wait for ever in a loop of its own.
  Together together() const {
    const bool may_wait = std::ranges::any_of(with_contents(loop_), [](const Instr* instr) {
      if (instr->op == Op::kCall) return instr->callee->has_body() && !instr->callee->is_builtin;
      if (instr->is(OpClass::kPipeline)) return !instr->uses().empty();
      return instr->is(OpClass::kMemory) && !instr->uses().empty() &&
             (instr->op != Op::kLoad || instr->variable->is_volatile);
    });
    return std::max(must_stay_together(loop_), may_wait ? Together::kSubgroup : Together::kNone);
  }

  // Lanes that are still in the loop may be waiting for what the first ones to leave do on their way out.
  bool may_spin(const Region& way_out) const {
    return std::ranges::any_of(with_contents(loop_), [&](const Instr* access) {
      if (access->op == Op::kCall) return access->callee->has_body();
      if (!access->is(OpClass::kMemory) || access->op == Op::kStore || access->region() == &way_out) return false;
      return access->op != Op::kLoad ||
             (access->variable->storage != Storage::kLocal && is_ever_written(shader_, *access->variable));
    });
  }

  bool is_continue(const Instr& jump) const { return jump.op == Op::kContinue && jump.target() == &loop_; }

  // Copies part of `loop` into a block. What ended the part or the iteration ends the block, and a break goes to
  // `exit`.
  Copy copy(const Instr& loop, const Region& part, Instr* before, Instr* exit) {
    Copy made{Builder::before(before).make_block(), nullptr};
    Copier copier(function_, function_);
    if (part.construct() != &loop) copier.map(part.construct(), made.block);
    copier.copy(part, *made.block->regions()[0]);
    inherit_hints(part, *made.block->regions()[0]);
    for (Instr* jump : with_contents(*made.block)) {
      if (!jump->is(OpClass::kJump) || jump->op == Op::kUnreachable) continue;
      const bool is_exit = leaves(*jump, *made.block) && !(jump->op == Op::kContinue && jump->target() == &loop);
      if (jump->target() == &loop) jump = redirect(jump, is_exit ? exit : made.block);
      if (is_exit && made.first_exit == nullptr) made.first_exit = jump;
    }
    return made;
  }

  bool is_invariant(const Instr& value, int depth) const {
    if (!is_inside(&value, loop_)) return true;
    return depth < kMaxConditionDepth && is_pure(shader_, value) &&
           std::ranges::all_of(
               value.srcs(), [&](const Operand& source) { return is_invariant(*source.def, depth + 1); });
  }

  Operand hoist(const Operand& value) {
    if (!is_inside(value.def, loop_)) return value;
    Operands sources;
    for (const Operand& source : value.def->srcs()) sources.push_back(hoist(source));
    return value.through(Builder::before(&loop_).emit(*value.def, sources));
  }

  bool can_sink(const Region& arm) const {
    if (&arm == &body_ || may_spin(arm)) return false;
    bool has_effect = false;
    for (Instr* at = arm.last()->prev(); at != nullptr; at = at->prev()) {
      if (is_convergent(*at) || at->is_header_phi()) return false;
      for (const Instr* part : with_contents(*at)) {
        if (part->is(OpClass::kJump) && part->target() != nullptr && !is_inside(part->target(), *at)) return false;
        has_effect |= part->op == Op::kLoop ||
                      (part->info().has(kEffect) && !part->is(OpClass::kConstruct) && !part->is(OpClass::kJump));
      }
    }
    return has_effect;
  }

  Shader& shader_;
  Function& function_;
  Instr& loop_;
  Region& body_;
  LoopHints& hints_;
};

bool dispatch(Stepper stepper, LoopStep step, int count) {
  switch (step) {
    case LoopStep::kRotate:
      return stepper.rotate();
    case LoopStep::kPeel:
      return stepper.peel(count);
    case LoopStep::kUnroll:
      return stepper.unroll(count);
    case LoopStep::kSplit:
      return stepper.split(count);
    case LoopStep::kUnswitch:
      return stepper.unswitch(count);
    case LoopStep::kFuse:
      return stepper.fuse(count);
    case LoopStep::kSinkExit:
      return stepper.sink_exit(count);
  }
  std::unreachable();
}

}  // namespace

bool take_step(Shader& shader, Instr& loop, LoopStep step, int count, LoopHints& hints) {
  // A local that only looks like one of the step's own must not be promoted with them.
  for (const auto& variable : shader.variables())
    std::erase_if(variable->attributes, [](const Attribute& each) { return each.name == kTemporaryAttribute; });
  Function& function = loop.region()->function();
  const bool applies = dispatch(Stepper(shader, loop, hints), step, count);
  promote_locals(shader, Promote::kTemporaries);
  remove_unused(function, true);
  return applies;
}

}  // namespace lockstep
