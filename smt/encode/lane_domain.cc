#include "smt/encode/lane_domain.h"

#include <algorithm>

#include "ir/semantics/evaluate.h"
#include "ir/semantics/formula.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::smt {

using namespace formula;
using Kind = CrossLaneOp::Kind;

Word repeated(Op reduction, Word count, Word value) {
  if (value.width == 1) return value & ~eq(count & 1, 0);
  return zext(reduction == Op::kIxor ? count & 1 : count, value.width) * value;
}

LaneDomain::LaneDomain(Terms& terms, Uniformity& uniformity, SubgroupSizes sizes)
    : terms_(terms),
      uniformity_(uniformity),
      sizes_(sizes),
      shared_part_(terms, [&terms](Rewriter& self, Term condition) {
        const Node node = terms[condition];
        const auto is_shared = [&](Term term) { return (terms[term].traits & (kHasLane | kHasChoice)) == 0; };
        if (is_shared(condition)) return condition;
        if (node.form != Form::kDecision) return kTrue;
        const Term high = self(node.then());
        return is_shared(node.condition()) ? terms.ite(node.condition(), high, self(node.otherwise()))
                                           : terms.any(high, self(node.otherwise()));
      }) {}

Word LaneDomain::apply(Prim prim, int width, Word a, Word b, Word c) {
  const auto term = [](Word source) { return source.domain != nullptr ? source.id : kNoTerm; };
  if (expands_remainders && (prim == Prim::kURem || prim == Prim::kSRem) && terms_[a.id].is_firm() &&
      terms_[b.id].is_firm())
    return a - (formula::apply(prim == Prim::kURem ? Prim::kUDiv : Prim::kSDiv, a, b) * b);
  if ((toward_zero & width) != 0 && follows_rounding_mode(prim, width, a.width)) {
    // Every rule on floats is for rounding to nearest, so this is an unknown function, with its permissions.
    std::vector<Term> args = {a.id, term(b), term(c)};
    args.resize(arity(prim));
    if (prim == Prim::kFAdd || prim == Prim::kFMul) std::ranges::sort(args);
    return word(terms_.call({cat("toward_zero.", name_of(prim), '.', a.width, '.', width, '.', int{permissions})},
                            width, args));
  }
  if (prim == Prim::kAnd) {
    // A ballot has no bits beyond the subgroup.
    for (const auto [bits, mask] : {std::array{a, b}, std::array{b, a}}) {
      const Node node = terms_[bits.id];
      if (node.form != Form::kCross || node.cross_op().kind != Kind::kBallot) continue;
      if (mask.id == lane_mask_word(*this, Op::kMaskAll, node.cross_op().number).id) return bits;
    }
  }
  return word(terms_.apply(prim, width, a.id, term(b), term(c), permissions));
}

Word LaneDomain::defined_if(Word condition, Word natural) {
  const Term holds = terms_.given(condition.id, path);
  return holds == kTrue ? natural : word(terms_.ite(holds, natural.id, undefined(natural.id, natural.id)));
}

Term LaneDomain::undefined(Term natural, uint64_t origin) {
  origins_.push_back(origin);
  const uint64_t number = ++uses_of_origin_[origin];
  return terms_.choice(natural, origin == natural ? number : mix(origin, number));
}

void LaneDomain::forget_undefined(size_t count) {
  for (; origins_.size() > count; origins_.pop_back()) --uses_of_origin_[origins_.back()];
}

Word LaneDomain::subgroup_size() {
  return sizes_.least == sizes_.most ? constant(32, sizes_.most) : word(terms_.subgroup_size());
}

// What the path says about the inputs that all lanes share is true of all lanes, and so tells none apart.
Term LaneDomain::mask() {
  const Term shared = shared_part_(path);
  return shared == path ? kTrue : terms_.restrict(path, shared);
}

// Whether it may differ from one iteration to the next.
bool LaneDomain::depends_on(Term term, uint64_t loop) const {
  if (terms_[term].has(kHasChoice)) return true;
  Cone cone(terms_);
  cone.add(term);
  return std::ranges::any_of(cone.members(), [&](Term part) {
    return terms_[part].form == Form::kCall && uniformity_.is_within(terms_.symbol(part).loop, loop);
  });
}

// The lanes that run together with this one have the same outcome of a uniform test, so it tells none of them apart.
Term LaneDomain::without_uniform_tests(Term condition, uint64_t loop) {
  Cone cone(terms_);
  cone.add(condition);
  for (const Term atom : cone.members()) {
    if (terms_.width(atom) != 1 || terms_[atom].form == Form::kDecision) continue;
    const Term known = terms_.given(atom, path);
    if (known > kTrue || atom <= kTrue || terms_[atom].has(kHasChoice) || !is_uniform(atom) || !depends_on(atom, loop))
      continue;
    condition = terms_.restrict(condition, known == kTrue ? atom : terms_.negate(atom));
  }
  return condition;
}

// In a loop whose lanes stay together, an operation on what the loop does not change is the one that stands before it.
Term LaneDomain::make_cross(CrossLaneOp cross_op, int width, Term index, Term lanes, Term operand,
                            Permissions permitted) {
  // The mask leaves out what the path says of all lanes. A quad's operation may have more lanes anyway.
  if (!cross_op.needs_quad()) uniformity_.count_on(shared_part_(path));
  auto around = iterations_.rbegin();
  for (; around != iterations_.rend() && around->stays_together && !depends_on(operand, around->loop); ++around) {
    const Term outside = without_uniform_tests(lanes, around->loop);
    if (depends_on(outside, around->loop)) break;
    lanes = outside;
    has_left_out_iteration = true;
    uniformity_.count_on(around->number);
  }
  const Term iteration = around == iterations_.rend() ? kFalse : around->number;
  return terms_.cross(cross_op, width, {index, iteration, lanes, operand}, permitted);
}

Word LaneDomain::cross(CrossLaneOp cross_op, int width, Term index, Term operand, Permissions permitted) {
  return word(make_cross(cross_op, width, index, mask(), operand, permitted));
}

Word LaneDomain::ballot(Word condition, int index) {
  if (is_alone) return lane_mask_word(*this, Op::kMaskEq, index) & sext(condition, 32);
  const Term voters = terms_.both(mask(), condition.id);
  if (voters == kFalse || 32 * index >= sizes_.most) return constant(32, 0);
  const CrossLaneOp cross_op{.kind = Kind::kBallot, .number = static_cast<uint8_t>(index)};
  return word(make_cross(cross_op, 32, kFalse, voters, kTrue, 0));
}

Word LaneDomain::any(Word condition) {
  return is_uniform(terms_.restrict(condition.id, path)) ? condition : SubgroupDomain::any(condition);
}

Word LaneDomain::read_first(Word value) {
  return is_uniform(value.id) ? value : cross({Kind::kFirst}, value.width, kFalse, value.id);
}

Word LaneDomain::read_lane(Word value, Word index) {
  if (is_uniform(value.id) || index.id == terms_.lane()) return value;
  return cross({Kind::kRead}, value.width, index.id, value.id);
}

Word LaneDomain::is_active(Word index) {
  if (is_alone) return eq(index, lane());
  return index.id == terms_.lane() ? word(kTrue) : cross({Kind::kActive}, 1, index.id, kTrue);
}

Word LaneDomain::count(Op kind, Word condition) {
  Word total = constant(32, 0);
  if (is_alone) return kind == Op::kExclusiveScan ? total : zext(condition, 32);
  for (int index = 0; index < kMaxLanes / 32; ++index) {
    Word bits = ballot(condition, index);
    if (kind != Op::kReduce)
      bits = bits & lane_mask_word(*this, kind == Op::kInclusiveScan ? Op::kMaskLe : Op::kMaskLt, index);
    total = total + formula::apply(Prim::kPopCount, bits);
  }
  return total;
}

Word LaneDomain::fold_bools(const Fold& fold, Word value) {
  if (fold.reduction == Op::kIxor) return repeated(Op::kIxor, count(fold.kind, value), word(kTrue));
  const Word deciding = fold.reduction == Op::kIor ? value : ~value;
  const Word found = fold.kind == Op::kReduce ? any(deciding) : ~eq(count(fold.kind, deciding), 0);
  return fold.reduction == Op::kIor ? found : ~found;
}

Word LaneDomain::fold(const Fold& fold, Word value) {
  const bool on_floats = info(fold.reduction).has(kArithmetic);
  if (fold.cluster == 1 && fold.kind == Op::kReduce && !on_floats) return value;
  const Word fits = ~ult(subgroup_size(), fold.cluster);
  const auto within_size = [&](Word result) {
    return fold.cluster <= sizes_.least ? result : defined_if(fits, result);
  };
  if (is_alone && !on_floats)
    return within_size(fold.kind == Op::kExclusiveScan ? like(value, identity(fold.reduction, value.width)) : value);
  if (is_uniform(value.id) && !fold.flush) {
    if (info(fold.reduction).has(kIdempotent) && fold.kind != Op::kExclusiveScan) {
      return within_size(on_floats ? combine(fold.reduction, value, value) : value);
    }
    if ((fold.reduction == Op::kIadd || fold.reduction == Op::kIxor) && fold.cluster == 0) {
      return repeated(fold.reduction, count(fold.kind, word(kTrue)), value);
    }
  }
  if (value.width == 1 && fold.cluster == 0) return fold_bools(fold, value);
  if (fold.kind == Op::kInclusiveScan && !on_floats) {
    return combine(fold.reduction, this->fold({Op::kExclusiveScan, fold.reduction, fold.cluster, false}, value), value);
  }
  const CrossLaneOp cross_op{Kind::kFold, fold.kind, fold.reduction, static_cast<uint8_t>(fold.cluster), fold.flush};
  const Term index = fold.kind == Op::kReduce && fold.cluster == 0 ? kFalse : terms_.lane();
  return within_size(cross(cross_op, value.width, index, value.id, on_floats ? permissions : 0));
}

Word LaneDomain::derivative(Op op, Word value) {
  return cross({Kind::kDerivative, op}, value.width, terms_.lane(), value.id, permissions);
}

Word LaneDomain::quad(Word value) { return cross({Kind::kQuad}, value.width, terms_.lane(), value.id); }

}  // namespace lockstep::smt
