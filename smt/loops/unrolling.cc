// Loops are sorted into kinds by their trip count and by what they touch. Each counts as often as the constant loops
// around it run, which unrolling those does not change. A kind whose counts differ is unrolled on both sides, since it
// is hard to tell which of its loops the compiler took.
#include "smt/loops/unrolling.h"

#include <algorithm>
#include <unordered_map>

namespace lockstep::smt {
namespace {

constexpr int kMaxTrips = 1024;

// The slots whose values follow from constants alone, and that `term` needs. False if it needs anything else.
bool add_counters(const Terms& terms, const LoopSummary& loop, Term term, std::set<const LoopSlot*>& counters) {
  Cone cone(terms);
  cone.add(term);
  std::set<const LoopSlot*> found = counters;
  for (size_t i = 0; i < cone.members().size(); ++i) {
    const Term part = cone.members()[i];
    const Node node = terms[part];
    if (node.form == Form::kCross || node.form == Form::kSize || node.form == Form::kChoice) return false;
    if (node.form != Form::kCall) continue;
    const auto slot = std::ranges::find(loop.slots, part, &LoopSlot::symbol);
    if (slot == loop.slots.end() || !terms[slot->first].is_constant()) return false;
    found.insert(&*slot);
    cone.add(slot->next);
  }
  counters = std::move(found);
  return true;
}

struct Kind {
  int trips;
  std::set<std::string> variables;
  auto operator<=>(const Kind&) const = default;
};

struct Instances {
  std::array<double, 2> runs{};
  std::vector<LoopPlan*> plans;
};

}  // namespace

int constant_trips(Terms& terms, const LoopSummary& loop) {
  std::set<const LoopSlot*> counters;
  std::set<Term> tests;
  std::set<Term> seen;
  for (std::vector<Term> pending = {loop.repeats}; !pending.empty();) {
    const Term term = pending.back();
    pending.pop_back();
    if (!terms[term].has(kHasState) || !seen.insert(term).second) continue;
    if (terms[term].branches()) {
      pending.append_range(terms[term].args);
    } else if (add_counters(terms, loop, term, counters)) {
      tests.insert(term);
    }
  }
  std::unordered_map<Term, Term> state;
  for (const LoopSlot* slot : counters) state[slot->symbol] = slot->first;
  for (int trip = 1; trip <= kMaxTrips && !tests.empty(); ++trip) {
    Rewriter value(terms, [&](Rewriter& self, Term term) {
      const auto found = state.find(term);
      return found != state.end() ? found->second : self.descend(term);
    });
    Rewriter goes_on(terms, [&](Rewriter& self, Term term) {
      if (tests.contains(term)) return value(term);
      return terms[term].branches() && terms[term].has(kHasState) ? self.descend(term) : term;
    });
    if (goes_on(loop.repeats) == kFalse) return trip;
    std::unordered_map<Term, Term> next;
    for (const LoopSlot* slot : counters) {
      next[slot->symbol] = value(slot->next);
      if (!terms[next[slot->symbol]].is_constant()) return 0;
    }
    state = std::move(next);
  }
  return 0;
}

bool unroll_unmatched(Terms& terms, const std::array<const Encoding*, 2>& encodings,
                      const std::array<LoopPlans*, 2>& plans) {
  std::map<Kind, Instances> kinds;
  for (const size_t side : {0, 1}) {
    std::map<uint64_t, double> body_runs = {{0, 1}};
    for (const LoopSummary& loop : encodings[side]->loops) {
      const int trips = constant_trips(terms, loop);
      // A loop that tests first starts its body once more than it gets through it.
      body_runs[loop.id] = body_runs[loop.parent] * std::max(1, trips - 1);
      if (trips == 0) continue;
      Instances& instances = kinds[{trips, loop.variables}];
      instances.runs[side] += body_runs[loop.parent];
      instances.plans.push_back(&(*plans[side])[loop.key]);
    }
  }
  bool changed = false;
  for (const auto& [kind, instances] : kinds) {
    for (LoopPlan* plan : instances.plans) {
      if (instances.runs[0] == instances.runs[1] || plan->trips != 0) continue;
      plan->trips = kind.trips;
      plan->resists_unrolling = false;
      changed = true;
    }
  }
  return changed;
}

}  // namespace lockstep::smt
