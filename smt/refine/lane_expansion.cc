#include "smt/refine/lane_expansion.h"

#include "ir/semantics/evaluate.h"
#include "smt/encode/encoding.h"

namespace lockstep::smt {
namespace {

using Kind = CrossLaneOp::Kind;

// A cross-lane operation that stays one keeps its mask and operand, in which the lane is bound.
Term descend_freely(Terms& terms, Rewriter& self, Term term) {
  const Node node = terms[term];
  if (node.form != Form::kCross) return self.descend(term);
  const Term index = self(node.index());
  return terms.rebuild(term, std::array{index, self(node.iteration()), node.mask(), node.operand()});
}

}  // namespace

LaneExpansion::LaneExpansion(Terms& terms, int size)
    : terms_(terms), size_(size), expander_(terms, [this](Rewriter& self, Term term) {
        const Node node = terms_[term];
        if (node.form == Form::kSize) return terms_.constant(32, size_);
        return can_expand(node) ? spell_out(node) : descend_freely(terms_, self, term);
      }) {}

bool LaneExpansion::can_expand(const Node& node) {
  if (node.form != Form::kCross || node.iteration() != kFalse) return false;
  const CrossLaneOp cross_op = node.cross_op();
  if (cross_op.kind == Kind::kDiffers) return false;
  return cross_op.kind == Kind::kFold ? !info(cross_op.reduction).has(kArithmetic) : !cross_op.needs_quad();
}

Term LaneExpansion::in_lane(Term term, Term lane) {
  const auto rule = [this, lane](Rewriter& self, Term at) {
    if (!terms_[at].has(kHasLane)) return at;
    return at == terms_.lane() ? lane : descend_freely(terms_, self, at);
  };
  return lanes_.try_emplace(lane, terms_, rule).first->second(term);
}

Term LaneExpansion::takes_part(Term mask, Term lane) {
  const Term launched = is_launched(terms_, lane);
  return terms_.both(launched, in_lane(mask, lane));
}

Term LaneExpansion::spell_out(const Node& node) {
  const CrossLaneOp cross_op = node.cross_op();
  const Term index = expand(node.index());
  const Term mask = expand(node.mask());
  const Term operand = expand(node.operand());
  const auto number = [&](uint64_t value) { return terms_.constant(32, value); };
  if (cross_op.kind == Kind::kRead) return in_lane(operand, index);
  if (cross_op.kind == Kind::kActive) return terms_.both(takes_part(mask, index), terms_.below(index, number(size_)));
  if (cross_op.kind == Kind::kFold) return fold(node, mask, operand);
  Term result = terms_.constant(node.width, 0);
  for (int lane = size_ - 1; lane >= 0; --lane) {
    if (cross_op.kind == Kind::kFirst) {
      const Term value = in_lane(operand, number(lane));
      result = terms_.ite(takes_part(mask, number(lane)), value, result);
    } else if (lane / 32 == cross_op.number) {
      const Term votes = takes_part(mask, number(lane));
      result = terms_.op(Prim::kXor, result, terms_.ite(votes, number(uint64_t{1} << (lane % 32)), number(0)));
    }
  }
  return result;
}

Term LaneExpansion::fold(const Node& node, Term mask, Term operand) {
  const CrossLaneOp cross_op = node.cross_op();
  Uniformity uniformity(terms_);
  LaneDomain domain(terms_, uniformity, {size_, size_});
  const Term nothing = terms_.constant(node.width, identity(cross_op.reduction, node.width));
  Term total = nothing;
  for (int index = 0; index < size_; ++index) {
    const Term lane = terms_.constant(32, index);
    Term counts = takes_part(mask, lane);
    if (cross_op.op == Op::kExclusiveScan) counts = terms_.both(counts, terms_.below(lane, terms_.lane()));
    if (cross_op.op == Op::kInclusiveScan)
      counts = terms_.both(counts, terms_.negate(terms_.below(terms_.lane(), lane)));
    if (cross_op.number != 0) {
      const Term distance = terms_.op(Prim::kXor, lane, terms_.lane());
      counts = terms_.both(counts, terms_.below(distance, terms_.constant(32, cross_op.number)));
    }
    const Term value = terms_.ite(counts, in_lane(operand, lane), nothing);
    total = combine(cross_op.reduction, domain.word(total), domain.word(value)).id;
  }
  return total;
}

std::vector<Term> expand_query(Terms& terms, std::span<const Term> assertions, int size) {
  LaneExpansion expansion(terms, size);
  std::vector<Term> expanded = {is_launched(terms, terms.lane())};
  for (const Term assertion : assertions) expanded.push_back(expansion.expand(assertion));
  if (size == kMinLanes) {
    // The facts hold in every lane that runs, and a counterexample needs them to.
    for (int index = 0; index < size; ++index) {
      const Term lane = terms.constant(32, index);
      for (size_t i = 1; i < assertions.size(); ++i) {
        if (!terms[expanded[i]].has(kHasState))
          expanded.push_back(terms.ite(is_launched(terms, lane), expansion.in_lane(expanded[i], lane), kTrue));
      }
    }
  }
  return expanded;
}

}  // namespace lockstep::smt
