// Nothing here bears on soundness. The weights decide only how soon the right guess comes.
#include "smt/loops/appraisal.h"

#include <algorithm>
#include <ranges>

#include "smt/loops/affine.h"
#include "smt/loops/outline.h"
#include "smt/loops/traces.h"
#include "smt/terms/rules.h"
#include "support/random.h"

namespace lockstep::smt {
namespace {

using Kind = Relation::Kind;

// With more slots than this, a loop's slots are not each compared with every other.
constexpr size_t kManySlots = 64;

// For each sample of the trace. In a step that really ran, one disagreement outweighs two agreements, since a true
// relation has none but through rounding. In a step after the loop's end, agreement counts a little, and nothing
// against.
constexpr int kEqualSample = 2;
constexpr int kCloseSample = 1;
constexpr int kLiveSample = 3;
constexpr int kLiveMismatch = -12;

// So many samples of a float may go astray by rounding in loops that are in step.
constexpr int kRoundingFailures = 2;

// Tie-breakers between slots whose traces agree alike, each worth a few samples: the same formula, a state of its own
// (a constant agrees with every other of its value), the same name, and the same position.
constexpr int kSameOutline = 12;  // For each round.
constexpr int kHasOwnState = 8;
constexpr int kSameName = 6;
constexpr int kSamePosition = 2;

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

struct Evidence {
  int points = 1;    // Positive if the relation mostly held; real steps count far more than the others.
  int failures = 0;  // In real steps, or in any if there was none.
};

Evidence weigh(const Relation& relation, Type type, int after_width, const Column& before, const Column& after,
               const Column& live) {
  Evidence total;
  const bool has_run = std::ranges::contains(live, 1);
  for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    const bool left_alone = relation.kind == Kind::kMaybeSaturated && before[i] == after[i];
    const uint64_t b = relation.gives_before || left_alone ? before[i] : apply(relation.kind, type.bits, before[i]);
    const uint64_t a = relation.gives_before ? apply(relation.kind, after_width, after[i]) : after[i];
    int agreement = a == b ? kEqualSample : 0;
    if (a != b && type.is_float() && nearly_equal(to_double(b, type.bits), to_double(a, type.bits)))
      agreement = kCloseSample;
    if (a != b && type.is_int() && ((a ^ b) & low_bits(16)) == 0) agreement = kCloseSample;
    total.failures += (live[i] != 0 || !has_run) && agreement == 0 ? 1 : 0;
    total.points += live[i] == 0 ? agreement : (agreement == 0 ? kLiveMismatch : kLiveSample + agreement);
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
    bool any = false;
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
        found.any = true;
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

// The slots of BEFORE's loop that one of AFTER's is compared with.
class Shortlist {
 public:
  Shortlist(const LoopSummary& before, const Trace& trace, Outlines& outlines) : before_(before) {
    for (size_t j = 0; j < before.slots.size() && before.slots.size() > kManySlots; ++j) {
      for (const uint64_t key : keys(before.slots[j], trace.slots[j], outlines)) by_key_.try_emplace(key, j);
    }
  }

  // All of them; or the first with the same name, outline or trace, and those at about the same distance from an end.
  std::set<size_t> of(const LoopSummary& after, const Trace& trace, Outlines& outlines, size_t k) const {
    const size_t count = before_.slots.size();
    std::set<size_t> slots;
    for (size_t j = 0; j < count && count <= kManySlots; ++j) slots.insert(j);
    if (count <= kManySlots) return slots;
    for (const uint64_t key : keys(after.slots[k], trace.slots[k], outlines)) {
      if (const auto found = by_key_.find(key); found != by_key_.end()) slots.insert(found->second);
    }
    for (const size_t centre : {k, k + count - after.slots.size()}) {
      for (const size_t j : {centre - 1, centre, centre + 1}) {
        if (j < count) slots.insert(j);
      }
    }
    return slots;
  }

 private:
  static std::array<uint64_t, 4> keys(const LoopSlot& slot, const Column& trace, Outlines& outlines) {
    uint64_t samples = 0;
    for (const uint64_t sample : trace) samples = mix(samples, sample);
    return {hash_text(slot.name), outlines.of(slot, Outlines::kRounds - 1), outlines.of(slot.first, 0), samples};
  }

  const LoopSummary& before_;
  std::unordered_map<uint64_t, size_t> by_key_;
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
  if (!before_fed.any && !after_fed.any && !after_fed.only) return {{Kind::kEqual}, {Kind::kNegated}};
  std::vector<Relation> relations = {{Kind::kEqual},
                                     {Kind::kSaturated, after_fed.permissions},
                                     {Kind::kFlushSaturated, after_fed.permissions},
                                     {Kind::kSaturated, before_fed.permissions, true},
                                     {Kind::kNegated},
                                     {Kind::kMaybeSaturated, after_fed.permissions}};
  if (after_fed.only && !before_fed.only) std::swap(relations[0], relations[1]);
  return relations;
}

// What is known of one shader's loops.
struct Side {
  Side(Terms& terms, Simulation& simulation, const Encoding& encoding)
      : loops(encoding.loops),
        traces(trace_loops(terms, simulation, encoding)),
        outlines(terms, encoding),
        saturations(terms, encoding),
        has_fixed_store(encoding.has_fixed_store) {}

  const std::vector<LoopSummary>& loops;
  std::vector<Trace> traces;
  Outlines outlines;
  Saturations saturations;
  bool has_fixed_store;
};

// Scores the links between one loop of each shader.
class Appraiser {
 public:
  Appraiser(const Terms& terms, Side& before, size_t b, Side& after, size_t a)
      : terms_(terms),
        before_(before),
        after_(after),
        left_(before.loops[b]),
        right_(after.loops[a]),
        left_trace_(before.traces[b]),
        right_trace_(after.traces[a]),
        pair_{left_.key, right_.key} {}

  // Only the `relevant` slots of AFTER get offers.
  LoopPair run(const Cone& relevant) {
    pair_.score = weigh({}, kBool, 1, left_trace_.repeats, right_trace_.repeats, left_trace_.live).points +
                  (kSameOutline * same_rounds([&](Side& side, bool is_after, int round) {
                     return side.outlines.of((is_after ? right_ : left_).repeats, round);
                   })) +
                  (left_.variables == right_.variables ? kSameName : 0);
    // BEFORE's may be one that hands over whenever AFTER's ends.
    pair_.is_in_step = left_.hands_over || agree_while_live(left_trace_.repeats, right_trace_.repeats);
    pair_.is_in_step &=
        std::ranges::includes(left_.spaces, right_.spaces, [](const Space& a, const Space& b) { return a < b; }) ||
        after_.has_fixed_store;
    const Shortlist shortlist(left_, left_trace_, before_.outlines);
    for (const LoopSlot& slot : left_.slots) before_fed_.push_back(before_.saturations.feeding(slot));
    for (size_t k = 0; k < right_.slots.size(); ++k) {
      if (relevant.contains(right_.slots[k].symbol))
        offer_slot(k, shortlist.of(right_, right_trace_, after_.outlines, k));
    }
    pair_.is_in_step &= unexplained_.empty();
    for (size_t k = 0; k < right_.arrays.size(); ++k) offer_array(k);
    std::ranges::stable_sort(pair_.offers, std::greater(), &Offer::score);
    for (size_t j = 0; j < left_.slots.size(); ++j) {
      for (size_t r = j - std::min(j, kManySlots); r < j && left_.slots[j].symbol != kNoTerm; ++r) {
        if (left_.slots[r].type == left_.slots[j].type && left_trace_.slots[r] == left_trace_.slots[j])
          pair_.twins.emplace_back(r, j);
      }
    }
    return std::move(pair_);
  }

 private:
  template <typename Hash>
  int same_rounds(Hash hash) {
    int round = 0;
    while (round < Outlines::kRounds && hash(before_, false, round) == hash(after_, true, round)) ++round;
    return round;
  }

  // Where the two differ, the trace of one of them has just gone on, or has been entered.
  bool agree_while_live(const Column& before, const Column& after) const {
    for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
      if (before[i] != after[i] && (left_trace_.live[i] != 0 || right_trace_.live[i] != 0)) return false;
    }
    return true;
  }

  void offer_slot(size_t k, const std::set<size_t>& candidates) {
    const LoopSlot& other = right_.slots[k];
    const Saturations::Found after_fed = after_.saturations.feeding(other);
    int best = 0;
    bool is_explained = false;
    bool is_close = false;
    for (const size_t j : candidates) {
      terms_.budget().tick();
      const LoopSlot& slot = left_.slots[j];
      const bool same_name = !slot.name.empty() && slot.name == other.name;
      const int alike = same_rounds(
          [&](Side& side, bool is_after, int round) { return side.outlines.of(is_after ? other : slot, round); });
      int bias = (same_name ? kSameName : 0) + (j == k ? kSamePosition : 0) +
                 (slot.symbol != kNoTerm ? kHasOwnState : 0) + (alike * kSameOutline);
      const bool is_firm = terms_[slot.first].is_firm() && terms_[slot.next].is_firm();
      for (const Relation& relation : possible_relations(terms_, slot, other, before_fed_[j], after_fed)) {
        const auto [points, failures] =
            weigh(relation, slot.type, other.type.bits, left_trace_.slots[j], right_trace_.slots[k], left_trace_.live);
        const bool flips = relation.kind == Kind::kNegated || relation.kind == Kind::kInverted;
        if (points > 0 || (same_name && !flips) || ((j == k || alike != 0) && relation.kind == Kind::kEqual)) {
          // The same formula is better evidence than a trace, which a change elsewhere may have led astray.
          const bool is_same = alike == Outlines::kRounds && relation.kind == Kind::kEqual;
          pair_.offers.push_back({(is_same ? std::max(points, 0) : points) + bias--,
                                  {left_.key, right_.key, j, k, relation, std::nullopt},
                                  is_firm && !relation.gives_before});
        }
        is_close |= failures <= (slot.type.is_float() ? kRoundingFailures : 0);
        best = std::max(best, points + (alike * kSameOutline));
      }
      is_explained |= left_trace_.slots[j] == right_trace_.slots[k];
    }
    const std::optional<Link> affine =
        is_explained ? std::nullopt : infer_affine(left_, left_trace_, right_, right_trace_, k);
    if (affine) {
      const Column& own = right_trace_.slots[k];
      const int points = weigh({}, other.type, other.type.bits, own, own, left_trace_.live).points - kNearlyAsGood;
      pair_.offers.push_back({points, *affine, true});
      best = std::max(best, points);
    }
    if (!is_close && !affine) unexplained_.insert(k);
    // One of two accumulators that add up to BEFORE's needs no counterpart of its own.
    if (affine && affine->relation.addend && affine->relation.addend->is_of_after)
      unexplained_.erase(affine->relation.addend->slot);
    pair_.score += best;
  }

  void offer_array(size_t k) {
    for (size_t j = 0; j < left_.arrays.size(); ++j) {
      if (left_.arrays[j].width != right_.arrays[k].width) continue;
      const int alike = same_rounds([&](Side& side, bool is_after, int round) {
        return is_after ? side.outlines.of(right_, right_.arrays[k], round)
                        : side.outlines.of(left_, left_.arrays[j], round);
      });
      int points = (alike * kSameOutline) + (j == k ? kSamePosition : 0);
      for (const auto [b, a] : std::views::zip(left_trace_.arrays[j], right_trace_.arrays[k]))
        points += b == a && a != 0 ? kEqualSample : 0;
      pair_.offers.push_back({points, {left_.key, right_.key, j, k, {Kind::kSameArray}, std::nullopt}, false});
    }
  }

  const Terms& terms_;
  Side& before_;
  Side& after_;
  const LoopSummary& left_;
  const LoopSummary& right_;
  const Trace& left_trace_;
  const Trace& right_trace_;
  std::vector<Saturations::Found> before_fed_;
  std::set<size_t> unexplained_;
  LoopPair pair_;
};

}  // namespace

struct Appraisal::State {
  Terms& terms;
  Simulation simulation;
  Side before;
  Side after;
  Cone relevant;

  State(Terms& all, const Encoding& left, const Encoding& right)
      : terms(all),
        simulation(all),
        before(all, simulation, left),
        after(all, simulation, right),
        relevant(relevant_terms(all, right)) {}
};

Appraisal::Appraisal(Terms& terms, const Encoding& before, const Encoding& after)
    : state_(std::make_unique<State>(terms, before, after)) {}
Appraisal::~Appraisal() = default;

LoopPair Appraisal::of(size_t before_loop, size_t after_loop) {
  return Appraiser(state_->terms, state_->before, before_loop, state_->after, after_loop).run(state_->relevant);
}

}  // namespace lockstep::smt
