// Nothing here bears on soundness: a pairing is only a guess, which smt/refine/goals.h turns into goals. A wrong one
// fails there, and the next is tried. The weights decide only how soon the right one comes.
#include "smt/loops/pairing.h"

#include <algorithm>

#include "smt/refine/simulation.h"
#include "smt/terms/rules.h"
#include "support/random.h"

namespace lockstep::smt {
namespace {

using Kind = Relation::Kind;
using Samples = Simulation::Samples;
using Column = std::vector<uint64_t>;

// With more slots than this, a loop's slots are not each compared with every other.
constexpr size_t kManySlots = 64;

// For each sample of the trace. In a step that really ran, one disagreement outweighs two agreements, since a true
// relation has none but through rounding. In a step after the loop's end, agreement counts a little, and nothing
// against.
constexpr int kEqualSample = 2;
constexpr int kCloseSample = 1;
constexpr int kLiveSample = 3;
constexpr int kLiveMismatch = -12;

// Tie-breakers between slots whose traces agree alike, each worth a few samples: the same formula, a state of its own
// (a constant agrees with every other of its value), the same name, and the same position.
constexpr int kSameOutline = 12;
constexpr int kHasOwnState = 8;
constexpr int kSameName = 6;
constexpr int kSamePosition = 2;
// An offer that keeps the links one to one wins over one that is better by no more than this.
constexpr int kNearlyAsGood = 10;

// What a loop's slots held at the start of each step. Steps go on after the loop would have ended, since an
// iteration that ordinary inputs never reach still tells slots apart; `live` says which steps were real.
struct Trace {
  std::vector<Column> slots;
  Column live;
  Column repeats;
};

class Tracer {
 public:
  Tracer(Simulation& simulation, const Encoding& encoding)
      : simulation_(simulation), loops_(encoding.loops), traces_(loops_.size()) {}

  std::vector<Trace> run() {
    Samples all;
    all.fill(1);
    run_children(0, 0, all, 0);
    return std::move(traces_);
  }

 private:
  static void append(Column& column, const Samples& samples) {
    column.insert(column.end(), samples.begin(), samples.end());
  }

  void run_children(size_t first, uint64_t parent, const Samples& live, int depth) {
    for (size_t i = first; i < loops_.size(); ++i) {
      if (loops_[i].parent == parent) run_loop(i, live, depth);
    }
  }

  void set_state(const LoopSummary& loop, Term LoopSlot::* from, uint64_t iteration) {
    std::vector<Samples> values;
    for (const LoopSlot& slot : loop.slots) values.push_back(simulation_(slot.*from));
    for (size_t k = 0; k < values.size(); ++k) {
      if (loop.slots[k].symbol != kNoTerm) simulation_.set(loop.slots[k].symbol, values[k]);
    }
    Samples number;
    number.fill(iteration);
    simulation_.set(loop.iteration, number);
  }

  void run_loop(size_t index, Samples live, int depth) {
    const LoopSummary& loop = loops_[index];
    Trace& trace = traces_[index];
    trace.slots.resize(loop.slots.size());
    const int steps = depth < 2 ? 4 : (depth < 6 ? 2 : 1);
    for (int step = 0; step < steps; ++step) {
      const Samples going = simulation_(step == 0 ? loop.entered : loop.repeats);
      for (size_t i = 0; i < live.size(); ++i) live[i] &= going[i];
      set_state(loop, step == 0 ? &LoopSlot::first : &LoopSlot::next, step);
      append(trace.live, live);
      append(trace.repeats, going);
      for (size_t k = 0; k < loop.slots.size(); ++k) append(trace.slots[k], simulation_(loop.slots[k].value));
      run_children(index + 1, loop.id, live, depth + 1);
    }
  }

  Simulation& simulation_;
  const std::vector<LoopSummary>& loops_;
  std::vector<Trace> traces_;
};

uint64_t apply(Kind kind, int width, uint64_t bits) {
  switch (kind) {
    case Kind::kSaturated:
    case Kind::kFlushSaturated:
    case Kind::kMaybeSaturated:
      return compute(Prim::kFSat, width, width, bits);
    case Kind::kNegated:
      return bits ^ sign_bit(width);
    case Kind::kInverted:
      return bits ^ low_bits(width);
    case Kind::kWidened:
      return compute(Prim::kFConvert, 32, width, bits);
    case Kind::kSignExtended:
      return compute(Prim::kSExt, 32, width, bits);
    default:
      return bits;
  }
}

// Positive if the relation mostly held; real steps count far more than the others.
int score(const Relation& relation, Type type, int after_width, const Column& before, const Column& after,
          const Column& live) {
  int total = 1;
  for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    const bool left_alone = relation.kind == Kind::kMaybeSaturated && before[i] == after[i];
    const uint64_t b = relation.gives_before || left_alone ? before[i] : apply(relation.kind, type.bits, before[i]);
    const uint64_t a = relation.gives_before ? apply(relation.kind, after_width, after[i]) : after[i];
    int agreement = a == b ? kEqualSample : 0;
    if (a != b && type.is_float() && nearly_equal(to_double(b, type.bits), to_double(a, type.bits)))
      agreement = kCloseSample;
    if (a != b && type.is_int() && ((a ^ b) & low_bits(16)) == 0) agreement = kCloseSample;
    total += live[i] == 0 ? agreement : (agreement == 0 ? kLiveMismatch : kLiveSample + agreement);
  }
  return total;
}

// The saturations that feed a slot, through selections and other slots.
class Saturations {
 public:
  Saturations(const Terms& terms, const Encoding& encoding) : terms_(terms) {
    for (const LoopSummary& loop : encoding.loops) {
      for (const LoopSlot& slot : loop.slots) slots_[slot.value] = slot.symbol != kNoTerm ? &slot : slots_[slot.value];
    }
  }

  struct Found {
    Permissions permissions = 0;
    bool only = true;  // Nothing else feeds it.
  };

  Found feeding(const LoopSlot& slot) const {
    Found found;
    std::set<Term> seen;
    for (std::vector<Term> pending = {slot.first, slot.next}; !pending.empty() && seen.size() < 8 * kManySlots;) {
      const Term term = pending.back();
      pending.pop_back();
      if (!seen.insert(term).second) continue;
      const Node node = terms_[term];
      if (const auto other = slots_.find(term); other != slots_.end() && other->second != nullptr) {
        pending.insert(pending.end(), {other->second->first, other->second->next});
      } else if (node.is(Prim::kIte)) {
        pending.insert(pending.end(), {node.then(), node.otherwise()});
      } else if (node.form == Form::kRelax || node.is(Prim::kFFlush)) {
        pending.push_back(node.operand());
      } else if (node.is(Prim::kFSat)) {
        found.permissions |= node.permissions & ~kMayNarrow;
      } else {
        found.only = found.only && is_saturated(terms_, term);
      }
    }
    return found;
  }

 private:
  const Terms& terms_;
  std::unordered_map<Term, const LoopSlot*> slots_;
};

// A hash of a term that leaves out which parts of a loop's state it reads. It tells slots apart that a trace does not.
class Outline {
 public:
  explicit Outline(const Terms& terms) : terms_(terms) {}

  uint64_t operator()(Term term) {
    const Node node = terms_[term];
    if (!node.has(kHasState)) return term;
    const auto [entry, added] = hashes_.try_emplace(term, 0);
    if (!added) return entry->second;
    uint64_t hash = mix(static_cast<uint64_t>(node.form), static_cast<uint64_t>(node.prim));
    for (const Term arg : node.args) hash += mix((*this)(arg));
    return hashes_[term] = hash;
  }

 private:
  const Terms& terms_;
  std::unordered_map<Term, uint64_t> hashes_;
};

// The slots of BEFORE's loop that one of AFTER's is compared with.
class Shortlist {
 public:
  Shortlist(const LoopSummary& before, const LoopSummary& after) : before_(before), after_(after) {
    for (size_t j = 0; j < before.slots.size() && before.slots.size() > kManySlots; ++j)
      by_name_.try_emplace(before.slots[j].name, j);
  }

  // All of them; or the one of the same name, and those at about the same distance from either end.
  std::set<size_t> of(size_t k) const {
    const size_t count = before_.slots.size();
    std::set<size_t> slots;
    for (size_t j = 0; j < count && count <= kManySlots; ++j) slots.insert(j);
    if (const auto named = by_name_.find(after_.slots[k].name); named != by_name_.end()) slots.insert(named->second);
    for (const size_t centre : {k, k + count - after_.slots.size()}) {
      for (const size_t j : {centre - 1, centre, centre + 1}) {
        if (j < count) slots.insert(j);
      }
    }
    return slots;
  }

 private:
  const LoopSummary& before_;
  const LoopSummary& after_;
  std::unordered_map<std::string_view, size_t> by_name_;
};

// Likeliest first.
std::vector<Relation> possible_relations(const Terms& terms, const LoopSlot& before, const LoopSlot& after,
                                         Saturations::Found before_fed, Saturations::Found after_fed) {
  if (terms[after.first].form == Form::kChoice && !terms[before.first].has(kHasChoice)) return {};
  if (before.type.bits == 32 && after.type == before.type.with_bits(16)) {
    if (before.type.is_float()) return {{Kind::kWidened, 0, true}};
    return {{Kind::kSignExtended, 0, true}, {Kind::kZeroExtended, 0, true}};
  }
  if (before.type.bits != after.type.bits) return {};
  if (!before.type.is_float() || !after.type.is_float()) return {{Kind::kEqual}, {Kind::kInverted}};
  std::vector<Relation> relations = {{Kind::kEqual},
                                     {Kind::kSaturated, after_fed.permissions},
                                     {Kind::kFlushSaturated, after_fed.permissions},
                                     {Kind::kSaturated, before_fed.permissions, true},
                                     {Kind::kNegated},
                                     {Kind::kMaybeSaturated, after_fed.permissions}};
  if (after_fed.only && !before_fed.only) std::swap(relations[0], relations[1]);
  return relations;
}

}  // namespace

PairingGuesser::PairingGuesser(Terms& terms, const Encoding& before, const Encoding& after) {
  Simulation simulation(terms);
  const std::vector<Trace> before_traces = Tracer(simulation, before).run();
  const std::vector<Trace> after_traces = Tracer(simulation, after).run();
  const Cone relevant = relevant_terms(terms, after);
  Outline outline(terms);
  const Saturations saturations_before(terms, before);
  const Saturations saturations_after(terms, after);

  const auto make_pair = [&](size_t b, size_t a, int& total) {
    const LoopSummary& left = before.loops[b];
    const LoopSummary& right = after.loops[a];
    LoopPair pair{left.key, right.key, {}, {}};
    total = score({}, kBool, 1, before_traces[b].repeats, after_traces[a].repeats, before_traces[b].live);
    const Shortlist shortlist(left, right);
    std::vector<Saturations::Found> before_fed;
    for (const LoopSlot& slot : left.slots) before_fed.push_back(saturations_before.feeding(slot));
    for (size_t k = 0; k < right.slots.size(); ++k) {
      if (!relevant.contains(right.slots[k].symbol)) continue;
      const Saturations::Found after_fed = saturations_after.feeding(right.slots[k]);
      int best = 0;
      for (const size_t j : shortlist.of(k)) {
        terms.budget().tick();
        const LoopSlot& slot = left.slots[j];
        const LoopSlot& other = right.slots[k];
        const bool same_name = !slot.name.empty() && slot.name == other.name;
        int bias =
            (same_name ? kSameName : 0) + (j == k ? kSamePosition : 0) + (slot.symbol != kNoTerm ? kHasOwnState : 0) +
            (outline(slot.next) == outline(other.next) && outline(slot.first) == outline(other.first) ? kSameOutline
                                                                                                      : 0);
        for (const Relation& relation : possible_relations(terms, slot, other, before_fed[j], after_fed)) {
          const int points = score(relation, slot.type, right.slots[k].type.bits, before_traces[b].slots[j],
                                   after_traces[a].slots[k], before_traces[b].live);
          const bool is_firm =
              ((terms[slot.first].traits | terms[slot.next].traits) & (kHasChoice | kHasPermission)) == 0;
          if (points > 0 || same_name || (j == k && relation.kind == Kind::kEqual)) {
            pair.offers.push_back({points + bias--,
                                   {left.key, right.key, j, k, relation, std::nullopt},
                                   is_firm && !relation.gives_before});
          }
          best = std::max(best, points);
        }
      }
      total += best;
    }
    std::ranges::stable_sort(pair.offers, std::greater(), &Offer::score);
    for (size_t j = 0; j < left.slots.size(); ++j) {
      for (size_t r = j - std::min(j, kManySlots); r < j && left.slots[j].symbol != kNoTerm; ++r) {
        if (left.slots[r].type == left.slots[j].type && before_traces[b].slots[r] == before_traces[b].slots[j])
          pair.twins.emplace_back(r, j);
      }
    }
    return pair;
  };

  // In order, and under paired parents. BEFORE may have loops that AFTER has dropped, but not the other way round.
  std::map<uint64_t, uint64_t> parents = {{0, 0}};
  size_t next = 0;
  for (size_t a = 0; a < after.loops.size(); ++a) {
    const size_t still_needed = after.loops.size() - a - 1;
    std::optional<LoopPair> best;
    int best_total = 0;
    for (size_t b = next; b + still_needed < before.loops.size(); ++b) {
      const auto parent = parents.find(after.loops[a].parent);
      if (parent == parents.end() || before.loops[b].parent != parent->second) continue;
      int total = 0;
      LoopPair pair = make_pair(b, a, total);
      if (best && total <= best_total) continue;
      best = std::move(pair);
      best_total = total;
    }
    if (!best) return;
    next = before.find_loop(best->before) - before.loops.data() + 1;
    parents[best->after] = best->before;
    pairs_.push_back(std::move(*best));
  }
}

void PairingGuesser::choose_links(const LoopPair& pair, const std::set<Link>& refuted, std::vector<Link>& links) {
  std::map<size_t, Link> by_after;
  std::map<size_t, Link> by_before;
  // One to one where that is nearly as good, since slots that agreed in the trace may still differ.
  std::map<size_t, int> best;
  for (const bool may_share : {false, true}) {
    for (const Offer& offer : pair.offers) {
      const Link& link = offer.link;
      if (refuted.contains(link) || by_after.contains(link.after_slot)) continue;
      const int top = best.try_emplace(link.after_slot, offer.score).first->second;
      const auto taken = by_before.find(link.before_slot);
      if (!may_share && (taken != by_before.end() || offer.score < top - kNearlyAsGood)) continue;
      if (taken != by_before.end() && (!offer.may_share || taken->second.relation.gives_before)) continue;
      by_after.emplace(link.after_slot, link);
      by_before.emplace(link.before_slot, link);
    }
  }
  for (const auto& [slot, link] : by_after) links.push_back(link);
  for (const auto& [first, second] : pair.twins) {
    const auto linked = by_before.find(first);
    if (linked == by_before.end() || linked->second.twin_of || by_before.contains(second)) continue;
    Link link = linked->second;
    link.before_slot = second;
    link.twin_of = first;
    if (refuted.contains(link) || (link.relation.kind != Kind::kEqual && !link.relation.gives_before)) continue;
    by_before.emplace(second, link);
    links.push_back(link);
  }
}

Pairing PairingGuesser::guess(const std::set<Link>& refuted) const {
  Pairing pairing;
  for (const LoopPair& pair : pairs_) {
    pairing.partners[pair.after] = pair.before;
    choose_links(pair, refuted, pairing.links);
  }
  return pairing;
}

}  // namespace lockstep::smt
