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

Term state_symbol(Terms& terms, uint64_t loop, const std::string& slot, Type type, Symbol::Role role) {
  const Term lane = terms.lane();
  const Term symbol = terms.call({cat("loop.", hex(loop), '.', slot), role, "", loop}, type.bits, {&lane, 1});
  terms.set_type(symbol, type);
  return symbol;
}

// Where each slot passes its value to the next, each revision weakens only one more, which takes quadratic time.
// The weakest guesses always hold, so after a while all slots get them: first for their value, then for uniformity.
void give_up_guesses(LoopPlan& plan, int revisions) {
  constexpr int kPatience = 12;
  for (LoopPlan::Slot& slot : plan.slots) {
    if (revisions >= kPatience) slot.guess = Guess::kAnything;
    if (revisions >= 2 * kPatience) slot.uniform = false;
  }
}

}  // namespace

Term Relation::apply(Terms& terms, Term value, Term where) const {
  const auto saturate = [&](Term x) {
    return terms.apply(Prim::kFSat, terms.width(x), x, kNoTerm, kNoTerm, permissions);
  };
  switch (kind) {
    case Kind::kEqual:
      return value;
    case Kind::kSaturated:
      return saturate(value);
    case Kind::kFlushSaturated:
      return terms.op(Prim::kFFlush, saturate(terms.op(Prim::kFFlush, value)));
    case Kind::kMaybeSaturated:
      return terms.ite(where, saturate(value), value);
    case Kind::kNegated:
      return terms.op(Prim::kFNeg, value);
    case Kind::kInverted:
      return terms.op(Prim::kNot, value);
    case Kind::kWidened:
      return terms.apply(Prim::kFConvert, 32, value);
    case Kind::kSignExtended:
      return terms.apply(Prim::kSExt, 32, value);
    case Kind::kZeroExtended:
      return terms.apply(Prim::kZExt, 32, value);
  }
  std::unreachable();
}

Term counter_bounds(Terms& terms, Prim less, Term first, Term counter, Term limit) {
  const Term has_moved = terms.apply(less, 1, first, counter);
  return terms.any(terms.equal(counter, first),
                   terms.both(has_moved, terms.negate(terms.apply(less, 1, limit, counter))));
}

Encoder::Mark Encoder::mark() const {
  return {out_.memory.now(), out_.loops.size(), out_.effects.size(),      out_.undefined_behaviour.size(),
          out_.facts.size(), jumps_.size(),     lanes_.undefined_count(), lanes_.path,
          out_.cut_short};
}

void Encoder::undo(const Mark& mark) {
  out_.memory.rewind(mark.time);
  out_.loops.resize(mark.loops);
  out_.effects.resize(mark.effects);
  out_.undefined_behaviour.resize(mark.undefined_behaviour);
  out_.facts.resize(mark.facts);
  jumps_.resize(mark.jumps);
  lanes_.forget_undefined(mark.undefined);
  lanes_.path = mark.path;
  out_.cut_short = mark.cut_short;
}

void Encoder::run_loop(const Instr& loop) {
  const uint64_t key = mix(context_, loop.id()) | 1;
  if (!subject_.plans[key].resists_unrolling) {
    const Mark start = mark();
    if (unroll(loop, options_.unroll_constant, false)) return;
    undo(start);
    subject_.plans[key].resists_unrolling = true;
  }
  if (options_.unroll_all != 0) {
    unroll(loop, options_.unroll_all, true);
  } else {
    summarise(loop, key);
  }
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

bool Encoder::unroll(const Instr& loop, int limit, bool may_cut_short) {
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
    if (!may_cut_short && (decided == decided_exits_ || terms_.size() > kMaxUnrolledTerms)) break;
  }
  context_ = outer;
  if (lanes_.path != kFalse && !may_cut_short) return false;
  out_.cut_short = terms_.any(out_.cut_short, lanes_.path);
  for (size_t i = 0; i < escaping.size(); ++i) frame_->values[escaping[i]->id()] = last[i];
  return true;
}

void Encoder::summarise(const Instr& loop, uint64_t key) {
  LoopSummary summary{.key = key, .id = key, .parent = loop_, .location = loop.location, .entered = lanes_.path};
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
  const Mark start = mark();
  LoopPlan& plan = subject_.plans[key];
  plan.slots.resize(first.size(), {options_.guess_constants ? Guess::kConstant : Guess::kAnything});
  for (size_t i = 0; i < first.size(); ++i) plan.slots[i].uniform &= is_uniform_state(first[i]);

  const uint64_t outer_loop = std::exchange(loop_, summary.id);
  const Term outer_iteration = std::exchange(lanes_.iteration, summary.iteration);
  out_.uniformity.enter(summary.id);
  out_.uniformity.set_state(summary.iteration, true);
  std::vector<Term> steps;
  for (int revisions = 0; true;) {
    run_iteration(loop, summary, plan, steps);
    if (revise(summary, plan)) {
      steps.clear();
      give_up_guesses(plan, ++revisions);
    } else if (options_.closed_forms && steps.empty() && !first.empty()) {
      steps = fixed_steps(summary, start);
    } else {
      break;
    }
    undo(start);
  }
  out_.uniformity.leave(out_.uniformity.holds(terms_.restrict(summary.repeats, summary.entered)));
  loop_ = outer_loop;
  lanes_.iteration = outer_iteration;
  finish_loop(summary, start);
}

// AFTER may replace an undefined value by one that differs between lanes, and it shares BEFORE's unknowns.
bool Encoder::is_uniform_state(Term value) { return !terms_[value].has(kHasChoice) && out_.uniformity.holds(value); }

void Encoder::run_iteration(const Instr& loop, LoopSummary& summary, LoopPlan& plan, std::span<const Term> steps) {
  const Mark start = mark();
  out_.loops.push_back({.id = summary.id});
  std::vector<Term> state;
  const std::vector<const Link*> links = links_into(summary);
  for (size_t i = 0; i < summary.slots.size(); ++i) {
    bind_slot(summary, i, plan.slots[i], links[i], steps.empty() ? kNoTerm : steps[i]);
    state.push_back(summary.slots[i].value);
  }
  assign(loop.header_phis(), state);
  summary.spaces.clear();
  for (const auto& [space, footprint] : plan.writes) {
    out_.memory.reset(space, summary.entered, cat("loop.", hex(summary.id)), summary.id, footprint);
    summary.spaces.insert(space);
  }
  run_region(*loop.regions()[0]);
  const std::vector<Term> next = gather(&loop, true, start.jumps);
  summary.repeats = lanes_.path;
  for (size_t i = 0; i < state.size(); ++i)
    summary.slots[i].next = next.empty() ? state[i] : terms_.given(next[i], summary.repeats);

  summary.times = {start.time, out_.memory.now()};
  summary.facts = {start.facts, out_.facts.size()};
}

// For each slot, the first link that gives it its value, or null.
std::vector<const Link*> Encoder::links_into(const LoopSummary& summary) const {
  std::vector<const Link*> links(summary.slots.size());
  for (const Link& link : pairing_.links) {
    const bool gives = before_ == nullptr
                           ? link.before_loop == summary.key && (link.twin_of || link.relation.gives_before)
                           : link.after_loop == summary.key && link.before_loop == summary.id && !link.twin_of;
    const size_t slot = before_ == nullptr ? link.before_slot : link.after_slot;
    if (gives && links[slot] == nullptr) links[slot] = &link;
  }
  return links;
}

void Encoder::bind_slot(LoopSummary& summary, size_t index, const LoopPlan::Slot& plan, const Link* link, Term step) {
  LoopSlot& slot = summary.slots[index];
  const auto own_symbol = [&](Type type) {
    slot.symbol = state_symbol(terms_, summary.id, cat(before_ == nullptr ? 'b' : 'a', index, '.', type.bits), type,
                               Symbol::Role::kState);
    out_.uniformity.set_state(slot.symbol, plan.uniform);
    return slot.symbol;
  };
  slot.symbol = kNoTerm;
  slot.is_guessed = link == nullptr && step == kNoTerm;
  if (link != nullptr && before_ != nullptr) {
    const LoopSlot& other = before_->find_loop(summary.id)->slots[link->before_slot];
    const Term saturated = state_symbol(terms_, summary.id, cat("saturated", index), kBool, Symbol::Role::kState);
    slot.value = link->relation.gives_before ? other.symbol : link->relation.apply(terms_, other.value, saturated);
  } else if (link != nullptr && link->twin_of) {
    slot.value = summary.slots[*link->twin_of].value;
  } else if (link != nullptr) {
    const bool widens = link->relation.widens();
    slot.value = link->relation.apply(terms_, own_symbol(widens ? slot.type.with_bits(16) : slot.type));
    if (!widens) out_.uniformity.set_state(slot.symbol, false);  // Lanes may agree only once it is saturated.
  } else if (step != kNoTerm) {
    const Term count = terms_.resize(summary.iteration, slot.type.bits);
    slot.value = terms_.op(Prim::kAdd, slot.first, terms_.op(Prim::kMul, step, count));
  } else if (plan.guess == Guess::kConstant) {
    slot.value = slot.first;
  } else {
    const Term symbol = own_symbol(slot.type);
    slot.value = plan.guess == Guess::kSaturated ? terms_.op(Prim::kFSat, symbol) : symbol;
  }
}

// Weakens the guesses that the iteration contradicts. A slot that is linked has its value from a relation that is
// proved later, but its uniformity is still guessed here.
bool Encoder::revise(const LoopSummary& summary, LoopPlan& plan) {
  bool revised = false;
  for (size_t i = 0; i < summary.slots.size(); ++i) {
    const LoopSlot& slot = summary.slots[i];
    LoopPlan::Slot& guessed = plan.slots[i];
    const bool saturated = slot.type.is_float() && is_saturated(terms_, slot.first) && is_saturated(terms_, slot.next);
    const bool constant = slot.next == terms_.given(slot.first, summary.repeats);
    if (slot.is_guessed &&
        ((guessed.guess == Guess::kConstant && !constant) || (guessed.guess == Guess::kSaturated && !saturated))) {
      guessed.guess = saturated ? Guess::kSaturated : Guess::kAnything;
      revised = true;
    }
    const Term next = slot.type.is_bool() ? terms_.restrict(slot.next, summary.repeats) : slot.next;
    if (slot.symbol != kNoTerm && guessed.uniform && !is_uniform_state(next)) {
      guessed.uniform = false;
      revised = true;
    }
  }
  return out_.memory.add_footprints(summary.times[0], plan.writes) || revised;
}

// Whether `term` is the same in every iteration of the loop that was entered at `start`.
bool Encoder::is_invariant(Term term, const Mark& start) const {
  if (terms_[term].has(kHasChoice) || terms_[term].has(kHasPermission)) return false;
  Cone cone(terms_);
  cone.add(term);
  return std::ranges::none_of(cone.members(), [&](Term part) {
    if (terms_[part].form != Form::kCall) return false;
    const uint64_t loop = terms_.symbol(part).loop;
    return loop != 0 && std::ranges::contains(std::span(out_.loops).subspan(start.loops), loop, &LoopSummary::id);
  });
}

// For each slot, what every iteration adds to it, or kNoTerm.
std::vector<Term> Encoder::fixed_steps(const LoopSummary& summary, const Mark& start) {
  std::vector<Term> steps;
  for (const LoopSlot& slot : summary.slots) {
    Term& step = steps.emplace_back(kNoTerm);
    if (!slot.is_guessed || slot.symbol == kNoTerm || !slot.type.is_int() || slot.type.bits > 32) continue;
    const Term difference = terms_.op(Prim::kSub, slot.next, slot.value);
    if (is_invariant(difference, start)) step = difference;
  }
  return steps;
}

void Encoder::bound_counters(const LoopSummary& summary, const Mark& start) {
  Cone condition(terms_);
  condition.add(summary.repeats);
  for (const Term atom : condition.members()) {
    const Node test = terms_[atom];
    if ((!test.is(Prim::kULt) && !test.is(Prim::kSLt)) || !terms_.implies(summary.repeats, atom)) continue;
    const auto slot = std::ranges::find(summary.slots, test.left(), &LoopSlot::value);
    if (slot == summary.slots.end() || terms_[slot->first].has(kHasChoice) || terms_[slot->first].has(kHasPermission))
      continue;
    if (slot->next != terms_.op(Prim::kAdd, slot->value, terms_.constant(slot->type.bits, 1)) ||
        !is_invariant(test.right(), start))
      continue;
    add_fact(
        terms_.ite(summary.entered, counter_bounds(terms_, test.prim, slot->first, slot->value, test.right()), kTrue));
  }
}

// From here on the loop's unknowns are those of the last iteration, in which the lane took one of the ways out.
void Encoder::finish_loop(LoopSummary& summary, const Mark& start) {
  if (before_ == nullptr) bound_counters(summary, start);
  summary.facts[1] = out_.facts.size();
  out_.loops[start.loops] = summary;
  add_fact(terms_.negate(summary.repeats));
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
