#include "smt/refine/lane_axioms.h"

#include <set>

#include "ir/semantics/evaluate.h"

namespace lockstep::smt {
namespace {

using Kind = CrossLaneOp::Kind;

// The pairs grow with its square.
constexpr size_t kMaxMasks = 8;

// A set of lanes: those in `iteration` for which `mask` holds.
using Lanes = std::pair<Term, Term>;

class Axioms {
 public:
  Axioms(Terms& terms, SubgroupSizes sizes)
      : terms_(terms), uniformity_(terms), domain_(terms, uniformity_, sizes), words_((sizes.most + 31) / 32) {}

  void add_operation(Term term) {
    const Node node = terms_[term];
    const Kind kind = node.cross_op().kind;
    const Lanes lanes = {node.iteration(), node.mask()};
    if (kind == Kind::kFold || kind == Kind::kDiffers || node.cross_op().needs_quad()) return;
    sets_.insert(lanes);
    if (kind == Kind::kActive) list.push_back(terms_.equal(term, has_lane(lanes, node.index())));
    // Whether this lane is in a loop's iteration is not a term, so it knows its own place only outside loops.
    if (kind == Kind::kRead && lanes.first == kFalse)
      assume(terms_.equal(node.index(), terms_.lane()), terms_.equal(term, node.operand()));
    if (kind == Kind::kFirst) add_first(term, lanes, node.operand());
  }

  void relate_sets() {
    if (sets_.size() > kMaxMasks) return;
    for (const Lanes& lanes : sets_) {
      if (lanes.first == kFalse) list.push_back(terms_.equal(lanes.second, has_lane(lanes, terms_.lane())));
      for (int word = 0; word < words_; ++word) {
        const Term beyond = terms_.op(Prim::kNot, lane_mask_word(domain_, Op::kMaskAll, word).id);
        list.push_back(is_empty(terms_.op(Prim::kAnd, ballot(lanes, word), beyond)));
        for (const Lanes& part : sets_) split(lanes, part, word);
      }
    }
  }

  std::vector<Term> list;

 private:
  Term number(uint64_t value) { return terms_.constant(32, value); }
  Term is_empty(Term bits) { return terms_.equal(bits, number(0)); }
  void assume(Term condition, Term consequence) { list.push_back(terms_.ite(condition, consequence, kTrue)); }

  Term ballot(const Lanes& lanes, int word) {
    if (lanes.second == kFalse) return number(0);
    return terms_.cross({.kind = Kind::kBallot, .number = static_cast<uint8_t>(word)}, 32,
                        {kFalse, lanes.first, lanes.second, kTrue});
  }

  // Bit `lane` of one word, and no bit if it lies in another.
  Term bit(Term lane, int word) {
    return terms_.op(Prim::kShl, number(1), terms_.op(Prim::kSub, lane, number(32 * word)));
  }

  Term has_lane(const Lanes& lanes, Term lane) {
    Term found = kFalse;
    for (int word = 0; word < words_; ++word) {
      const Term own = bit(lane, word);
      found = terms_.any(found, terms_.negate(is_empty(terms_.op(Prim::kAnd, ballot(lanes, word), own))));
    }
    return found;
  }

  void add_first(Term term, const Lanes& lanes, Term operand) {
    const Term first = terms_.cross({Kind::kFirst}, 32, {kFalse, lanes.first, lanes.second, terms_.lane()});
    Term any_lane = kFalse;
    for (int word = 0; word < words_; ++word)
      any_lane = terms_.any(any_lane, terms_.negate(is_empty(ballot(lanes, word))));
    assume(any_lane, has_lane(lanes, first));
    for (int word = 0; word < words_; ++word) {
      const Term earlier = terms_.ite(terms_.below(first, number(32 * word)), number(0),
                                      terms_.op(Prim::kSub, bit(first, word), number(1)));
      list.push_back(is_empty(terms_.op(Prim::kAnd, ballot(lanes, word), earlier)));
    }
    if (term == first) return;
    assume(any_lane, terms_.equal(term, terms_.cross({Kind::kRead}, terms_.width(term),
                                                     {first, lanes.first, lanes.second, operand})));
  }

  // A set is the disjoint union of a part of it and the rest.
  void split(const Lanes& whole, const Lanes& part, int word) {
    if (whole == part || whole.first != part.first || !terms_.implies(part.second, whole.second)) return;
    const Term some = ballot(part, word);
    const Term rest = ballot({whole.first, terms_.both(whole.second, terms_.negate(part.second))}, word);
    list.push_back(terms_.equal(ballot(whole, word), terms_.op(Prim::kOr, some, rest)));
    list.push_back(is_empty(terms_.op(Prim::kAnd, some, rest)));
  }

  Terms& terms_;
  Uniformity uniformity_;
  LaneDomain domain_;
  int words_;
  std::set<Lanes> sets_;
};

}  // namespace

std::vector<Term> lane_axioms(Terms& terms, const Cone& query, SubgroupSizes sizes) {
  Axioms axioms(terms, sizes);
  for (const Term term : query.members()) {
    if (terms[term].form == Form::kCross) axioms.add_operation(term);
  }
  axioms.relate_sets();
  return std::move(axioms.list);
}

}  // namespace lockstep::smt
