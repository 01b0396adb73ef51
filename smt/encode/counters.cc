// What is known of a loop's counters in any iteration. Each fact holds at entry, and follows from an iteration having
// gone on to the next.
#include <algorithm>
#include <bit>

#include "smt/encode/encoder.h"

namespace lockstep::smt {

Term counter_bounds(Terms& terms, Prim less, Term first, Term counter, Term limit) {
  const Term has_moved = terms.apply(less, 1, first, counter);
  return terms.any(terms.equal(counter, first),
                   terms.both(has_moved, terms.negate(terms.apply(less, 1, limit, counter))));
}

Term rotated_counter_bounds(Terms& terms, Prim less, Term first, Term counter, Term limit) {
  const Term within =
      terms.both(terms.negate(terms.apply(less, 1, counter, first)), terms.apply(less, 1, counter, limit));
  return terms.ite(terms.apply(less, 1, first, limit), within, kTrue);
}

// Whether `term` is the same in every iteration of the loop, apart from the unknowns in `counters`.
bool Encoder::is_invariant(Term term, const LoopSummary& loop, const Steps& counters) const {
  if (!terms_[term].is_firm()) return false;
  Cone cone(terms_);
  cone.add(term);
  return std::ranges::none_of(cone.members(), [&](Term part) {
    if (terms_[part].form == Form::kCross) return terms_[part].has(kHasState) && !counters.empty();
    return terms_[part].form == Form::kCall && !counters.contains(part) &&
           out_.uniformity.is_within(terms_.symbol(part).loop, loop.id);
  });
}

// For each slot, what every iteration adds to it, or kNoTerm.
std::vector<Term> Encoder::fixed_steps(const LoopSummary& summary) {
  std::vector<Term> steps;
  for (const LoopSlot& slot : summary.slots) {
    Term& step = steps.emplace_back(kNoTerm);
    if (!slot.is_guessed || slot.symbol == kNoTerm || !slot.type.is_int() || slot.type.bits > 32 ||
        out_.maybe_undefined.contains(slot.symbol))
      continue;
    const Term difference = terms_.op(Prim::kSub, slot.next, slot.value);
    if (is_invariant(difference, summary)) step = difference;
  }
  return steps;
}

// A counter that goes up by one only while it is below a limit does not wrap around. The complement of one that goes
// down goes up, and to be at most a limit is to be below the next number, if there is one.
Term Encoder::bound_counter(const LoopSummary& summary, const LoopSlot& slot, const Node& test, bool holds) {
  if (!slot.type.is_int() || !terms_[slot.first].is_firm()) return kTrue;
  const Term one = terms_.constant(slot.type.bits, 1);
  const bool goes_up = slot.next == terms_.op(Prim::kAdd, slot.value, one);
  if (!goes_up && slot.next != terms_.op(Prim::kSub, slot.value, one)) return kTrue;
  const Term tested = test.args[goes_up == holds ? 0 : 1];
  const Term other = test.args[goes_up == holds ? 1 : 0];
  if ((tested != slot.value && tested != slot.next) || !is_invariant(other, summary)) return kTrue;
  const auto upwards = [&](Term term) { return goes_up ? term : terms_.op(Prim::kNot, term); };
  const Term limit = holds ? upwards(other) : terms_.op(Prim::kAdd, upwards(other), one);
  const auto bound = tested == slot.value ? counter_bounds : rotated_counter_bounds;
  return terms_.ite(holds ? kTrue : terms_.apply(test.prim, 1, upwards(other), limit),
                    bound(terms_, test.prim, upwards(slot.first), upwards(slot.value), limit), kTrue);
}

Term Encoder::bound_counters(const LoopSummary& summary, Term went_on) {
  Term bounds = kTrue;
  Cone condition(terms_);
  condition.add(went_on);
  for (const Term atom : condition.members()) {
    const Node test = terms_[atom];
    const Term outcome = test.is(Prim::kULt) || test.is(Prim::kSLt) ? terms_.given(atom, went_on) : atom;
    if (outcome == atom) continue;
    for (const LoopSlot& slot : summary.slots) {
      if (std::ranges::contains(test.args, slot.value) || std::ranges::contains(test.args, slot.next))
        bounds = terms_.both(bounds, bound_counter(summary, slot, test, outcome == kTrue));
    }
  }
  return bounds;
}

// Unless this is the first iteration, the one before it passed its tests, with each counter a step behind.
// And a step that is a multiple of a power of two leaves the bits below that alone.
Term Encoder::recall_last_iteration(const LoopSummary& summary, Term went_on) {
  Steps counters = {{summary.iteration, terms_.constant(32, 1)}};
  Term is_first = terms_.equal(summary.iteration, terms_.constant(32, 0));
  Term known = kTrue;
  for (const LoopSlot& slot : summary.slots) {
    if (slot.symbol != slot.value || !slot.type.is_int() || !terms_[slot.first].is_firm()) continue;
    const Term step = terms_.op(Prim::kSub, slot.next, slot.value);
    if (!is_invariant(step, summary)) continue;
    counters.emplace(slot.symbol, step);
    is_first = terms_.both(is_first, terms_.equal(slot.value, slot.first));
    if (!terms_[step].is_constant() || terms_[step].value % 2 != 0 || terms_[step].value == 0) continue;
    const Term low = terms_.constant(slot.type.bits, low_bits(std::countr_zero(terms_[step].value)));
    known = terms_.both(known,
                        terms_.equal(terms_.op(Prim::kAnd, slot.value, low), terms_.op(Prim::kAnd, slot.first, low)));
  }
  Rewriter step_back(terms_, [&](Rewriter& self, Term term) {
    if (const auto found = counters.find(term); found != counters.end())
      return terms_.op(Prim::kSub, term, found->second);
    return terms_[term].has(kHasState) ? self.descend(term) : term;
  });
  Term passed = kTrue;
  std::set<Term> seen;
  for (std::vector<Term> pending = {went_on}; !pending.empty();) {
    const Term test = pending.back();
    pending.pop_back();
    if (!terms_[test].has(kHasState) || !seen.insert(test).second) continue;
    if (terms_[test].form == Form::kDecision) {
      pending.append_range(terms_[test].args);
    } else if (const Term outcome = terms_.given(test, went_on);
               outcome <= kTrue && is_invariant(test, summary, counters)) {
      passed = terms_.both(passed, terms_.equal(step_back(test), outcome));
    }
  }
  return terms_.both(known, terms_.any(is_first, passed));
}

Term Encoder::loop_invariant(const LoopSummary& summary, const Mark& start) {
  Term went_on = summary.repeats;
  for (const Obligation& obligation : std::span(out_.obligations).subspan(start.obligations)) {
    if (obligation.loop == summary.id) went_on = terms_.both(went_on, terms_.negate(obligation.condition));
  }
  if (went_on == kFalse) return kTrue;
  const Term bounds = bound_counters(summary, went_on);
  const Term recalled = options_.recalls_last_iteration ? recall_last_iteration(summary, went_on) : kTrue;
  return terms_.ite(summary.entered, terms_.both(bounds, recalled), kTrue);
}

}  // namespace lockstep::smt
