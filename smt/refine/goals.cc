#include "smt/refine/goals.h"

#include <algorithm>
#include <tuple>

#include "ir/variable.h"
#include "smt/refine/choices.h"
#include "smt/refine/fences.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

using Entries = std::vector<const Memory::Entry*>;

std::string at_line(Location location) { return location.line == 0 ? "" : cat(" at line ", location.line); }

Term invariants_around(Terms& terms, const Encoding& encoding, uint64_t loop) {
  Term all = kTrue;
  for (; loop != 0; loop = encoding.find_loop(loop)->parent) all = terms.both(all, encoding.find_loop(loop)->invariant);
  return all;
}

using Effects = std::span<const Effect>;

std::vector<Effects> by_number(Effects effects) {
  std::vector<Effects> runs;
  for (const Effect& effect : effects) {
    if (runs.size() == effect.number) runs.emplace_back(&effect, 0);
    runs.back() = {runs.back().data(), runs.back().size() + 1};
  }
  return runs;
}

class Collector {
 public:
  Collector(Terms& terms, const Encoding& before, const Encoding& after, bool pair_stores, bool ignores_zero_sign)
      : terms_(terms),
        before_(before),
        after_(after),
        pair_stores_(pair_stores),
        ignores_zero_sign_(ignores_zero_sign) {}

  Goals run(const Pairing& pairing) {
    for (const LoopSummary& loop : after_.loops) compare_loop(loop, pairing);
    // A link has its goals at AFTER's loop. If other links have made that dead, nothing stands behind it.
    for (const Link& link : pairing.links) {
      if ((link.twin_of || link.relation.gives_before) &&
          !std::ranges::contains(after_.loops, link.after_loop, &LoopSummary::key))
        goals_.list.push_back({.before = kTrue,
                               .after = kFalse,
                               .subject = "a relation between the phis of BEFORE's loop",
                               .link = link});
    }
    for (Goal& goal : goals_.list) goal.is_of_loop = true;
    if (!goals_.mismatch.empty()) {
      compare_ends();
      return std::move(goals_);
    }
    std::set<std::pair<Term, uint64_t>> known;
    for (const UndefinedBehaviour& undefined : before_.undefined_behaviour)
      known.emplace(undefined.condition, undefined.loop);
    for (const UndefinedBehaviour& undefined : after_.undefined_behaviour) {
      if (!known.emplace(undefined.condition, undefined.loop).second) continue;
      add({.given = undefined.condition,
           .after = kTrue,
           .facts = facts_within(loop_that_may_repeat(undefined)),
           .subject = cat("that AFTER has no new undefined behaviour", at_line(undefined.location))});
    }
    // BEFORE's later facts were made without the lanes that take the jump, so they cannot speak for those.
    for (const Encoding* side : {&before_, &after_}) {
      for (const Obligation& obligation : side->obligations) {
        add({.given = terms_.both(obligation.condition, invariants_around(terms_, *side, obligation.loop)),
             .after = kTrue,
             .facts = side == &before_ ? obligation.facts : facts_within(obligation.loop),
             .subject = "that the loops keep in step",
             .only_firm_facts = side == &before_});
      }
    }
    compare_effects();
    compare_ends();
    return std::move(goals_);
  }

 private:
  // One moment in both shaders.
  struct Moment {
    Term guard;
    Term given;
    Memory::Time before;
    Memory::Time after;
    size_t facts;
    bool is_end = false;  // Nothing reads memory any more.
  };

  void add(Goal goal) {
    if (goal.before != goal.after && goal.guard != kFalse && goal.given != kFalse)
      goals_.list.push_back(std::move(goal));
  }

  size_t facts_within(uint64_t loop) const {
    return loop == 0 ? before_.facts.size() : before_.find_loop(loop)->facts[1];
  }

  // What happens on the way out of a loop happens in its last iteration, which is the one that later facts are about.
  uint64_t loop_that_may_repeat(const UndefinedBehaviour& undefined) const {
    uint64_t loop = undefined.loop;
    while (loop != 0 && terms_.excludes(undefined.condition, after_.find_loop(loop)->repeats))
      loop = after_.find_loop(loop)->parent;
    return loop;
  }

  void compare_loop(const LoopSummary& after, const Pairing& pairing) {
    const LoopSummary* before = before_.find_loop(after.id);
    const std::string name = cat("AFTER's loop", at_line(after.instr->location));
    if (before == nullptr || before->parent != after.parent || before < last_loop_) {
      goals_.mismatch = cat(name, " has no counterpart in BEFORE");
      return;
    }
    last_loop_ = before;
    const std::array<Moment, 2> moments = {
        {{before->entered, after.entered, before->times[0], after.times[0], before->facts[0]},
         {before->repeats, after.repeats, before->times[1], after.times[1], before->facts[1]}}};
    for (const Link& link : pairing.links) {
      if (link.after_loop != after.key) continue;
      if (link.before_loop != before->key || !fits(link, *before, after)) {
        goals_.mismatch = cat(name, " has no counterpart in BEFORE");
        return;
      }
      if (link.relation.kind == Relation::Kind::kSameArray) {
        for (const int step : {0, 1}) {
          const size_t first = goals_.list.size();
          compare_memory(before->arrays[link.before_slot], after.arrays[link.after_slot], moments[step], true);
          for (Goal& goal : std::span(goals_.list).subspan(first)) {
            goal.link = link;
            goal.is_step = step == 1;
          }
        }
        continue;
      }
      const LoopSlot& b = before->slots[link.before_slot];
      const LoopSlot& a = after.slots[link.after_slot];
      for (const int step : {0, 1}) {
        Goal goal{moments[step].guard,
                  moments[step].given,
                  step == 0 ? b.first : b.next,
                  step == 0 ? a.first : a.next,
                  moments[step].facts,
                  cat("a relation between the phis of ", name),
                  link,
                  step == 1};
        if (link.relation.kind == Relation::Kind::kAffine) {
          // It holds at entry by its form.
          goal.before = affine_value(terms_, link, *before, after, &LoopSlot::next);
          if (goal.before == kNoTerm || affine_value(terms_, link, *before, after, &LoopSlot::value) == kNoTerm)
            std::tie(goal.before, goal.after) = std::pair(kFalse, kTrue);
          if (step == 1) add(std::move(goal));
          continue;
        }
        Term& derived = link.relation.gives_before ? goal.after : goal.before;
        const bool in_part = link.relation.kind == Relation::Kind::kMaybeSaturated;
        derived = link.relation.apply(terms_, derived, in_part ? is_saturated_result(terms_, goal.after) : kTrue);
        add(std::move(goal));
      }
    }
    for (const Moment& moment : moments) {
      add({.before = moment.guard,
           .after = moment.given,
           .facts = moment.facts,
           .subject = cat("that ", name, " runs as often as BEFORE's")});
    }
    for (const Space& space : after.spaces) {
      if (before->spaces.contains(space)) {
        for (const Moment& moment : moments) compare_memory(space, space, moment, true);
      } else if (space.is_shared()) {
        goals_.mismatch = cat(name, " writes ", space.name, " and BEFORE's does not");
      }
    }
  }

  void compare_effects() {
    const std::vector<Effects> before = by_number(before_.effects);
    const std::vector<Effects> after = by_number(after_.effects);
    if (before.size() != after.size()) {
      goals_.mismatch = cat("BEFORE has ", before.size(),
                            " atomics, barriers, image writes and volatile accesses, and AFTER has ", after.size());
      return;
    }
    for (size_t i = 0; i < before.size() && goals_.mismatch.empty(); ++i) {
      const auto lanes_of = [&](Effects effects) {
        Term lanes = kFalse;
        for (const Effect& effect : effects) lanes = terms_.any(lanes, effect.guard);
        return lanes;
      };
      // Later facts may mention this effect's result, which the two share only once it is the same effect.
      add({.before = lanes_of(before[i]),
           .after = lanes_of(after[i]),
           .facts = before[i][0].facts,
           .subject = cat("that the same lanes run ", after[i][0].name, at_line(after[i][0].location))});
      for (const Effect& b : before[i]) {
        for (const Effect& a : after[i]) compare_effect(b, a);
      }
    }
  }

  void compare_effect(const Effect& b, const Effect& a) {
    const std::string name = cat(a.name, at_line(a.location));
    const auto same_width = [&](Term x, Term y) { return terms_.width(x) == terms_.width(y); };
    const bool is_combined = b.fences.size() > a.fences.size() ? orders_as_much(b.fences, a.fences)
                                                               : only_adds_availability(b.fences, a.fences);
    if ((b.name != a.name && !is_combined) || b.loop != a.loop || !std::ranges::equal(b.args, a.args, same_width)) {
      goals_.mismatch =
          cat("AFTER has ", name, " where BEFORE has ", b.name, b.loop != a.loop ? ", in another loop" : "");
      return;
    }
    if (terms_.excludes(b.guard, a.guard)) return;
    for (size_t k = 0; k < b.args.size(); ++k)
      add({b.guard, a.guard, b.args[k], a.args[k], b.facts, cat("the operands of ", name)});
    std::set<Space> published(b.published.begin(), b.published.end());
    published.insert(a.published.begin(), a.published.end());
    for (const Space& space : published)
      compare_memory(space, space, {b.guard, a.guard, b.time, a.time, b.facts}, true);
  }

  void compare_ends() {
    const Moment end{kTrue, kTrue, before_.memory.now(), after_.memory.now(), before_.facts.size(), true};

    const auto survives = [&](const Encoding& side) {
      return terms_.negate(terms_.any(side.discarded, side.memory.read(helper_space(), {}, kTrue, side.memory.now())));
    };
    // What a demoted lane still does for its neighbours is in the masks of their terms, so at the end it counts as
    // gone.
    add({.before = survives(before_),
         .after = survives(after_),
         .facts = end.facts,
         .subject = "that the same lanes are discarded"});
    std::set<Space> spaces;
    for (const Encoding* side : {&before_, &after_}) {
      for (const Space& space : side->memory.touched_since(0)) spaces.insert(space);
    }
    for (const Space& space : spaces) {
      Moment moment = end;
      if (space.name == helper_space().name) continue;
      if (space.audience == Space::Audience::kNextStage) {
        moment.guard = survives(before_);
        moment.given = survives(after_);
      }
      if (space.audience != Space::Audience::kLane)
        compare_memory(space, space, moment, space.audience != Space::Audience::kWorkgroup);
    }
  }

  // Memories agree if they do at every address that either wrote, and on what lies beneath. A write that only AFTER
  // makes could race with another lane, even if it changes nothing.
  void compare_memory(const Space& space, const Space& after_space, const Moment& at, bool compare_contents) {
    // Only the effects have changed it, and those are the same.
    if (space.is_shared() && !before_.memory.has_writes(space) && !after_.memory.has_writes(after_space)) return;
    const Instr* store = nullptr;
    const auto goal = [&](Term guard, Term given, Term before, Term after, bool is_optional = false,
                          bool allows_other_zero = false) {
      if (before == after) return;
      const std::string name =
          store != nullptr
              ? cat(store->variable->name, store->location.line != 0 ? " as stored" : "", at_line(store->location))
              : space.name;
      add({.guard = terms_.both(at.guard, guard),
           .given = terms_.both(at.given, given),
           .before = before,
           .after = after,
           .facts = at.facts,
           .subject = "the contents of " + name,
           .is_optional = is_optional,
           .allows_other_zero = allows_other_zero});
    };
    // A cell that an integer or a part of a double may have written gets an exact goal from that entry.
    const auto is_lenient = [&](const Memory::Entry& entry) {
      if (!ignores_zero_sign_ || !at.is_end || entry.store == nullptr || entry.store->op != Op::kStore) return false;
      const Type type = entry.store->srcs().back().def->type;
      return type.is_float() && type.bits == terms_.width(entry.value);
    };
    Entries before_log = before_.memory.visible(space, at.guard, at.before);
    Entries after_log = after_.memory.visible(after_space, at.given, at.after);
    const Place anywhere{0, {{terms_.call({"any_address"}, 64), 1, 0}}};
    if (compare_contents) {
      goal(kTrue, kTrue, before_.memory.background(space, anywhere, at.guard, at.before),
           after_.memory.background(after_space, anywhere, at.given, at.after));
    }
    const auto same_kind = [](const Memory::Entry* b, const Memory::Entry* a) {
      return b->contents.name == a->contents.name;
    };
    const auto same_place = [](const Memory::Entry* b, const Memory::Entry* a) { return b->place == a->place; };
    const auto same_entry = [&](const Memory::Entry* b, const Memory::Entry* a) {
      return same_place(b, a) && b->guard == a->guard && b->value == a->value && b->is_written == a->is_written;
    };
    if (std::ranges::equal(before_log, after_log, same_kind)) {
      if (std::ranges::equal(before_log, after_log, same_entry)) return;
      if (pair_stores_) {
        for (size_t i = 0; i < before_log.size(); ++i) {
          const Memory::Entry& b = *before_log[i];
          const Memory::Entry& a = *after_log[i];
          store = b.store;
          goal(kTrue, kTrue, b.guard, a.guard, true);
          if (b.value == kNoTerm) continue;
          goal(b.guard, a.guard, b.is_written, a.is_written, true);
          compare_places(b, a, [&](Term x, Term y) { goal(b.guard, a.guard, x, y, true); });
          if (compare_contents) goal(b.guard, a.guard, b.value, a.value, true, is_lenient(b) && is_lenient(a));
        }
        return;
      }
    }
    before_log.insert(before_log.end(), after_log.begin(), after_log.end());
    std::set<std::pair<Term, bool>> seen;
    for (const Memory::Entry* entry : before_log) {
      if (entry->value == kNoTerm || !seen.emplace(address_of(terms_, entry->place), is_lenient(*entry)).second)
        continue;
      const Place& place = entry->place;
      store = entry->store;
      const Term wrote = before_.memory.written(space, place, at.guard, at.before);
      if (space.is_shared()) goal(kTrue, after_.memory.written(after_space, place, at.given, at.after), wrote, kTrue);
      if (!compare_contents) continue;
      goal(kTrue, kTrue, before_.memory.read(space, place, at.guard, at.before),
           after_.memory.read(after_space, place, at.given, at.after), false, is_lenient(*entry));
    }
  }

  template <typename Add>
  void compare_places(const Memory::Entry& b, const Memory::Entry& a, Add add_goal) {
    const auto same_stride = [](const Place::Index& x, const Place::Index& y) { return x.stride == y.stride; };
    if (b.place.offset != a.place.offset || !std::ranges::equal(b.place.indices, a.place.indices, same_stride)) {
      const Term address = address_of(terms_, b.place);
      return add_goal(address, address_of(terms_, a.place));
    }
    for (size_t i = 0; i < b.place.indices.size(); ++i) add_goal(b.place.indices[i].value, a.place.indices[i].value);
  }

  Terms& terms_;
  const Encoding& before_;
  const Encoding& after_;
  bool pair_stores_;
  bool ignores_zero_sign_;
  const LoopSummary* last_loop_ = nullptr;
  Goals goals_;
};

}  // namespace

// Were there a first condition for undefined behaviour to be met, all facts before it would hold.
std::vector<Goal> definedness_goals(Terms& terms, const Encoding& encoding) {
  std::vector<Goal> goals;
  std::set<Term> seen;
  for (const UndefinedBehaviour& undefined : encoding.undefined_behaviour) {
    if (!seen.insert(undefined.condition).second) continue;
    goals.push_back({.given = terms.both(undefined.condition, invariants_around(terms, encoding, undefined.loop)),
                     .after = kTrue,
                     .facts = undefined.facts,
                     .subject = cat("that AFTER has no undefined behaviour", at_line(undefined.location)),
                     .only_firm_facts = true});
  }
  return goals;
}

Goals collect_goals(Terms& terms, const Encoding& before, const Encoding& after, const Pairing& pairing,
                    bool pair_stores, bool ignores_zero_sign) {
  return Collector(terms, before, after, pair_stores, ignores_zero_sign).run(pairing);
}

}  // namespace lockstep::smt
