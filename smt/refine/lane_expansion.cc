#include "smt/refine/lane_expansion.h"

#include "ir/semantics/evaluate.h"
#include "smt/encode/encoding.h"

namespace lockstep::smt {
namespace {

using Kind = Crossing::Kind;

// A crossing that stays one keeps its mask and operand, in which the lane is bound.
Term descend_freely(Terms& terms, Rewriter& self, Term term) {
  const Node node = terms[term];
  if (node.form != Form::kCross) return self.descend(term);
  const Term index = self(node.args[0]);
  return terms.rebuild(term, std::array{index, self(node.args[1]), node.args[2], node.args[3]});
}

}  // namespace

Opening::Opening(Terms& terms, int size)
    : terms_(terms), size_(size), opener_(terms, [this](Rewriter& self, Term term) {
        const Node node = terms_[term];
        if (node.form == Form::kSize) return terms_.constant(32, size_);
        return can_open(node) ? spell_out(node) : descend_freely(terms_, self, term);
      }) {}

bool Opening::can_open(const Node& node) {
  if (node.form != Form::kCross || node.args[1] != kFalse) return false;
  const Crossing crossing = node.crossing();
  return crossing.kind == Kind::kFold ? !info(crossing.reduction).has(kArithmetic) : crossing.kind < Kind::kFold;
}

Term Opening::in_lane(Term term, Term lane) {
  const auto rule = [this, lane](Rewriter& self, Term at) {
    if (!terms_[at].has(kHasLane)) return at;
    return at == terms_.lane() ? lane : descend_freely(terms_, self, at);
  };
  return lanes_.try_emplace(lane, terms_, rule).first->second(term);
}

Term Opening::takes_part(Term mask, Term lane) {
  const Term launched = is_launched(terms_, lane);
  return terms_.both(launched, in_lane(mask, lane));
}

Term Opening::spell_out(const Node& node) {
  const Crossing crossing = node.crossing();
  const Term index = open(node.args[0]);
  const Term mask = open(node.args[2]);
  const Term operand = open(node.args[3]);
  const auto number = [&](uint64_t value) { return terms_.constant(32, value); };
  if (crossing.kind == Kind::kRead) return in_lane(operand, index);
  if (crossing.kind == Kind::kActive) return terms_.both(takes_part(mask, index), terms_.below(index, number(size_)));
  if (crossing.kind == Kind::kFold) return fold(node, mask, operand);
  Term result = terms_.constant(node.width, 0);
  for (int lane = size_ - 1; lane >= 0; --lane) {
    if (crossing.kind == Kind::kFirst) {
      const Term value = in_lane(operand, number(lane));
      result = terms_.ite(takes_part(mask, number(lane)), value, result);
    } else if (lane / 32 == crossing.number) {
      const Term votes = takes_part(mask, number(lane));
      result = terms_.op(Prim::kXor, result, terms_.ite(votes, number(uint64_t{1} << (lane % 32)), number(0)));
    }
  }
  return result;
}

Term Opening::fold(const Node& node, Term mask, Term operand) {
  const Crossing crossing = node.crossing();
  Uniformity uniformity(terms_);
  LaneDomain domain(terms_, uniformity, {size_, size_});
  const Term nothing = terms_.constant(node.width, identity(crossing.reduction, node.width));
  Term total = nothing;
  for (int index = 0; index < size_; ++index) {
    const Term lane = terms_.constant(32, index);
    Term counts = takes_part(mask, lane);
    if (crossing.op == Op::kExclusiveScan) counts = terms_.both(counts, terms_.below(lane, terms_.lane()));
    if (crossing.op == Op::kInclusiveScan)
      counts = terms_.both(counts, terms_.negate(terms_.below(terms_.lane(), lane)));
    if (crossing.number != 0) {
      const Term distance = terms_.op(Prim::kXor, lane, terms_.lane());
      counts = terms_.both(counts, terms_.below(distance, terms_.constant(32, crossing.number)));
    }
    const Term value = terms_.ite(counts, in_lane(operand, lane), nothing);
    total = combine(crossing.reduction, domain.word(total), domain.word(value)).id;
  }
  return total;
}

}  // namespace lockstep::smt
