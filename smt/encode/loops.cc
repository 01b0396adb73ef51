// Loops: unrolled where they plainly end soon, and otherwise run once on an arbitrary state.
//
// The state starts from the boldest guess (every slot constant and uniform, no memory written). An iteration that
// contradicts a guess weakens it and is run again, so what is left at the end is inductive.
#include <algorithm>
#include <unordered_set>

#include "smt/encode/encoder.h"
#include "smt/terms/rules.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

using Guess = LoopPlan::Guess;

// Unrolling a loop that is nested in unrolled ones stops at this many terms.
constexpr size_t kMaxUnrolledTerms = 200000;

// Where each slot passes its value to the next, each revision weakens only one more, which takes quadratic time.
// The weakest guesses always hold, so after a while all slots get them: first for their value, then for uniformity.
void give_up_guesses(LoopPlan& plan, int revisions) {
  constexpr int kPatience = 12;
  for (LoopPlan::Slot& slot : plan.slots) {
    if (revisions >= kPatience) slot.guess = Guess::kAnything;
    if (revisions >= 2 * kPatience) slot.uniform = slot.defined = false;
  }
}

}  // namespace

Encoder::Mark Encoder::mark() const {
  return {out_.memory.now(), out_.loops.size(),      out_.effects.size(),      out_.undefined_behaviour.size(),
          out_.facts.size(), jumps_.size(),          lanes_.undefined_count(), lanes_.path,
          out_.cut_short,    out_.obligations.size()};
}

void Encoder::undo(const Mark& mark) {
  out_.memory.rewind(mark.time);
  out_.loops.resize(mark.loops);
  out_.effects.resize(mark.effects);
  out_.undefined_behaviour.resize(mark.undefined_behaviour);
  out_.facts.resize(mark.facts);
  out_.obligations.resize(mark.obligations);
  jumps_.resize(mark.jumps);
  lanes_.forget_undefined(mark.undefined);
  lanes_.path = mark.path;
  out_.cut_short = mark.cut_short;
  is_just_after_effect_ = false;
}

void Encoder::run_loop(const Instr& loop) {
  const uint64_t key = mix(context_, loop.id()) | 1;
  LoopPlan& plan = subject_.plans[key];
  is_just_after_effect_ = false;
  if (!plan.resists_unrolling) {
    const Mark start = mark();
    if (unroll(loop, std::max(plan.trips, options_.unroll_constant),
               plan.trips != 0 ? Unrolling::kCounted : Unrolling::kTentative))
      return;
    undo(start);
    plan.resists_unrolling = true;
  }
  if (options_.unroll_all != 0) {
    unroll(loop, options_.unroll_all, Unrolling::kCutShort);
  } else {
    summarise(loop, key);
  }
  is_just_after_effect_ = false;
}

const std::vector<const Instr*>& Encoder::escaping_values(const Instr& loop) {
  const auto [entry, added] = escaping_.try_emplace(&loop);
  if (!added) return entry->second;
  std::vector<Instr*> body;
  collect_instructions(*loop.regions()[0], body);
  const std::unordered_set<const Instr*> inside(body.begin(), body.end());
  for (const Instr* instr : body) {
    const auto outside = [&](Use use) {
      return !inside.contains(use.user->is_phi() ? use.user->edge(use.index) : use.user);
    };
    if (std::ranges::any_of(instr->uses(), outside)) entry->second.push_back(instr);
  }
  return entry->second;
}

bool Encoder::unroll(const Instr& loop, int limit, Unrolling how) {
  const bool may_cut_short = how == Unrolling::kCutShort;
  const std::vector<Instr*> phis = loop.header_phis();
  const std::vector<const Instr*>& escaping = escaping_values(loop);
  std::vector<Value> last(escaping.size(), {kNoTerm});
  std::vector<Term> state = incoming(phis, &loop);
  const uint64_t outer = context_;
  for (int trip = 0; trip < limit && lanes_.path != kFalse; ++trip) {
    const Mark start = mark();
    const size_t decided = decided_exits_;
    context_ = trip == 0 ? outer : mix(mix(outer, loop.id()), trip);
    assign(phis, state);
    run_region(*loop.regions()[0]);
    state = gather(&loop, true, start.jumps);
    for (size_t i = 0; i < escaping.size(); ++i) {
      const Value value = definition(*escaping[i]);
      for (int c = escaping[i]->type.components - 1; c >= 0; --c) {
        last[i][c] = trip == 0 ? value[c] : terms_.ite(start.path, value[c], last[i][c]);
      }
    }
    const size_t made = terms_.size() - first_term_;
    if (how == Unrolling::kTentative && (decided == decided_exits_ || made > kMaxUnrolledTerms)) break;
  }
  context_ = outer;
  if (lanes_.path != kFalse && !may_cut_short) return false;
  out_.cut_short = terms_.any(out_.cut_short, lanes_.path);
  for (size_t i = 0; i < escaping.size(); ++i) frame_->values[escaping[i]->id()] = last[i];
  return true;
}

void Encoder::summarise(const Instr& loop, uint64_t key) {
  LoopSummary summary{.key = key, .id = key, .parent = loop_, .instr = &loop, .entered = lanes_.path};
  const auto partner = pairing_.partners.find(key);
  if (before_ != nullptr && partner != pairing_.partners.end() && before_->find_loop(partner->second) != nullptr) {
    summary.id = partner->second;
  }
  summary.iteration = state_symbol(terms_, summary.id, "iteration", kI32, Symbol::Role::kIteration);
  const std::vector<Instr*> phis = loop.header_phis();
  const std::vector<Term> first = incoming(phis, &loop);
  for (const Instr* phi : phis) {
    for (int c = 0; c < phi->type.components; ++c) {
      summary.slots.push_back({.type = phi->type.scalar(),
                               .name = phi->name.empty() ? "" : cat(phi->name, '.', c),
                               .first = first[summary.slots.size()]});
    }
  }
  std::vector<Instr*> body;
  collect_instructions(*loop.regions()[0], body);
  for (const Instr* instr : body) {
    const auto free = subject_.hints.free_branches.find(instr);
    summary.hands_over |=
        free != subject_.hints.free_branches.end() && free->second.hands_over && instr->parent() == &loop;
    const Storage storage = instr->variable != nullptr ? instr->variable->storage : Storage::kLocal;
    if (storage != Storage::kLocal && instr->variable->is_writable() && semantics_of(*instr->variable) != 0)
      summary.variables.insert(storage == Storage::kShared ? "shared" : instr->variable->space());
  }
  const Mark start = mark();
  LoopPlan& plan = subject_.plans[key];

  const uint64_t outer_loop = std::exchange(loop_, summary.id);
  out_.uniformity.enter(summary.id);
  out_.uniformity.set_state(summary.iteration, true);
  std::vector<Term> steps;
  for (int revisions = 0; true;) {
    run_iteration(loop, summary, plan, steps);
    if (revise(summary, plan)) {
      steps.clear();
      give_up_guesses(plan, ++revisions);
    } else if (options_.closed_forms && steps.empty() && !summary.slots.empty()) {
      steps = fixed_steps(summary);
    } else {
      break;
    }
    undo(start);
  }
  for (const LoopSlot& slot : summary.slots) {
    for (const Term term : {slot.first, slot.next}) {
      if (out_.uniformity.holds(slot.value)) out_.uniformity.note_state(term);
    }
  }
  if (plan.stays_together) out_.uniformity.note_state(summary.repeats);
  out_.uniformity.leave(out_.uniformity.holds(terms_.restrict(summary.repeats, summary.entered)));
  loop_ = outer_loop;
  finish_loop(summary, start);
}

void Encoder::run_iteration(const Instr& loop, LoopSummary& summary, LoopPlan& plan, std::span<const Term> steps) {
  const Mark start = mark();
  out_.loops.push_back({.id = summary.id});
  const std::vector<Instr*> phis = loop.header_phis();
  size_t count = 0;
  for (const Instr* phi : phis) count += phi->type.components;
  is_just_after_effect_ = false;
  bind_state(summary, plan, count, steps);
  std::vector<Term> state;
  for (const LoopSlot& slot : summary.slots) state.push_back(slot.value);
  assign(phis, state);
  lanes_.enter_iteration(summary.iteration, summary.id, plan.stays_together);
  run_region(*loop.regions()[0]);
  lanes_.leave_iteration();
  std::vector<Term> next = gather(&loop, true, start.jumps);
  summary.repeats = lanes_.path;
  for (const LoopPlan::Cell& cell : plan.cells) next.push_back(cell_value(plan, cell));
  for (size_t i = 0; i < state.size(); ++i)
    summary.slots[i].next = summary.repeats == kFalse ? state[i] : terms_.given(next[i], summary.repeats);

  summary.times = {start.time, out_.memory.now()};
  summary.facts = {start.facts, out_.facts.size()};
}

// From here on the loop's unknowns are those of the last iteration, in which the lane took one of the ways out.
void Encoder::finish_loop(LoopSummary& summary, const Mark& start) {
  summary.invariant = loop_invariant(summary, start);
  if (before_ == nullptr) add_fact(summary.invariant);
  // The ways out exclude each other, so any order will do below. BEFORE's makes the same terms of the same ways.
  const std::span<Jump> ways = std::span(jumps_).subspan(start.jumps);
  const LoopSummary* partner = before_ != nullptr ? before_->find_loop(summary.id) : nullptr;
  if (partner != nullptr && std::ranges::is_permutation(ways, partner->exits, {}, &Jump::when))
    std::ranges::stable_sort(ways, {}, [&](const Jump& way) { return std::ranges::find(partner->exits, way.when); });
  for (const Jump& way : ways) summary.exits.push_back(way.when);
  if (start.jumps < jumps_.size()) summary.first_exit = jumps_[start.jumps].when;
  summary.facts[1] = out_.facts.size();
  out_.loops[start.loops] = summary;
  add_fact(terms_.negate(summary.repeats));
  settle_cells(summary);
  Term leaving = kFalse;
  for (size_t i = start.jumps; i < jumps_.size(); ++i) leaving = terms_.any(leaving, jumps_[i].when);
  Term remaining = summary.entered;
  for (size_t i = start.jumps; i < jumps_.size(); ++i) {
    const Term way = i + 1 == jumps_.size() ? kTrue : terms_.restrict(jumps_[i].when, leaving);
    jumps_[i].when = terms_.both(remaining, way);
    remaining = terms_.both(remaining, terms_.negate(way));
  }
}

}  // namespace lockstep::smt
