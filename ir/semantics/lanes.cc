// The meaning of the opcodes that look at other lanes, in terms of the few things that a SubgroupDomain offers.
#include <utility>

#include "ir/semantics/evaluate.h"
#include "ir/semantics/formula.h"

namespace lockstep {
namespace {

using namespace formula;

// One word of the set of lanes below `bound`.
Word lanes_below(Word bound, int word) {
  const Word within = ~apply(Prim::kShl, ~like(bound, 0), bound - like(bound, 32 * word));
  return word == 0 ? within : ite(ult(bound, 32 * word), like(bound, 0), within);
}

template <typename WordOfMask>
Words assemble_mask(Type type, WordOfMask word) {
  Words result;
  for (int c = 0; c < type.components; ++c)
    result[c] = type.bits == 32 ? word(c) : concat(word((2 * c) + 1), word(2 * c));
  return result;
}

Word count_below(SubgroupDomain& domain, const Words& mask, Type type, Word total) {
  for (int word = 0; word < type.components * type.bits / 32; ++word) {
    Word part = mask[word * 32 / type.bits];
    if (type.bits == 64) part = word % 2 == 0 ? zext(part, 32) : high_half(part);
    total = total + apply(Prim::kPopCount, part & lane_mask_word(domain, Op::kMaskLt, word));
  }
  return total;
}

Word all_equal(SubgroupDomain& domain, Word value) { return ~domain.any(~eq(value, domain.read_first(value))); }

Word vote_equal(SubgroupDomain& domain, const Instr& instr, const Words& values) {
  Word same = domain.constant(1, 1);
  for (int c = 0; c < instr.src(0).components; ++c) {
    const Word value = instr.op == Op::kVoteFeq && instr.has(kFlush) ? flush(values[c]) : values[c];
    const Word first = domain.read_first(value);
    same = same & (instr.op == Op::kVoteFeq ? feq(value, first) : eq(value, first));
  }
  return ~domain.any(~same);
}

// Which lane a shuffle reads, and whether its sources make sense.
struct Route {
  Word index;
  Word valid;
};

Route route(SubgroupDomain& domain, const Instr& instr, Word operand) {
  const Word lane = domain.lane();
  const Word always = domain.constant(1, 1);
  const auto field = [&](int first) { return like(lane, (instr.pattern >> first) & 31); };
  switch (instr.op) {
    case Op::kShuffle:
      return {operand, always};
    case Op::kReadInvocation:
      return {operand, all_equal(domain, operand)};
    case Op::kShuffleUp:
      return {lane - operand, ~ult(lane, operand)};
    case Op::kShuffleDown:
      return {lane + operand, ult(operand, kMaxLanes)};
    case Op::kShuffleXor:
      return {lane ^ operand, always};
    case Op::kRotate: {
      const Word span = instr.cluster == 0 ? domain.subgroup_size() : like(lane, instr.cluster);
      const Word low = span - like(lane, 1);
      return {((lane + operand) & low) | (lane & ~low),
              all_equal(domain, operand) & ~ult(domain.subgroup_size(), span)};
    }
    case Op::kQuadBroadcast: {
      const Word index = (lane & ~3U) | (operand & 3);
      return {index, ult(operand, 4) & eq(domain.read_lane(operand, index), operand)};
    }
    case Op::kQuadSwapHorizontal:
      return {lane ^ like(lane, 1), always};
    case Op::kQuadSwapVertical:
      return {lane ^ like(lane, 2), always};
    case Op::kQuadSwapDiagonal:
      return {lane ^ like(lane, 3), always};
    case Op::kQuadSwizzle:
      return {(lane & ~3U) | (apply(Prim::kLShr, like(lane, instr.pattern), (lane & 3) * like(lane, 2)) & 3), always};
    case Op::kMaskedSwizzle:
      return {(lane & ~31U) | (((lane & field(0)) | field(5)) ^ field(10)), always};
    default:
      std::unreachable();
  }
}

Words shuffle(SubgroupDomain& domain, const Instr& instr, std::span<const Words> sources) {
  const Route path = route(domain, instr, sources.size() > 1 ? sources[1][0] : Word{});
  const Word readable = path.valid & domain.is_active(path.index);
  const bool reads_zero =
      (instr.op == Op::kQuadSwizzle || instr.op == Op::kMaskedSwizzle) && !instr.has(kFetchInactive);
  Words result;
  for (int c = 0; c < instr.type.components; ++c) {
    const Word value = domain.read_lane(sources[0][c], path.index);
    result[c] = reads_zero ? ite(readable, value, like(value, 0)) : defined_if(readable, value);
  }
  return result;
}

Word each_component(SubgroupDomain& domain, const Instr& instr, Word value) {
  if (instr.op == Op::kReadFirst) return domain.read_first(value);
  const bool flushes = instr.has(kFlush) && instr.type.is_float();
  if (!instr.is(OpClass::kDerivative)) return domain.fold({instr.op, instr.reduction, instr.cluster, flushes}, value);
  return flushes ? flush(domain.derivative(instr.op, flush(value))) : domain.derivative(instr.op, value);
}

}  // namespace

Word SubgroupDomain::any(Word condition) {
  return ~eq(ballot(condition, 0) | ballot(condition, 1) | ballot(condition, 2) | ballot(condition, 3), 0);
}

Word lane_mask_word(SubgroupDomain& domain, Op mask, int word) {
  const auto part = [&](Op other) { return lane_mask_word(domain, other, word); };
  switch (mask) {
    case Op::kMaskLt:
      return lanes_below(domain.lane(), word);
    case Op::kMaskLe:
      return lanes_below(domain.lane() + domain.constant(32, 1), word);
    case Op::kMaskAll:
      return lanes_below(domain.subgroup_size(), word);
    case Op::kMaskEq:
      return part(Op::kMaskLe) & ~part(Op::kMaskLt);
    case Op::kMaskGt:
      return part(Op::kMaskAll) & ~part(Op::kMaskLe);
    case Op::kMaskGe:
      return part(Op::kMaskAll) & ~part(Op::kMaskLt);
    default:
      std::unreachable();
  }
}

Words evaluate_across_lanes(SubgroupDomain& domain, const Instr& instr, std::span<const Words> sources) {
  switch (instr.op) {
    case Op::kLaneId:
      return {domain.lane()};
    case Op::kSubgroupSize:
      return {domain.subgroup_size()};
    case Op::kMbcnt:
      return {count_below(domain, sources[0], instr.src(0).type(), sources[1][0])};
    case Op::kElect:
      return {eq(domain.lane(), domain.read_first(domain.lane()))};
    case Op::kBallot:
      return assemble_mask(instr.type, [&](int word) { return domain.ballot(sources[0][0], word); });
    case Op::kVoteAll:
      return {~domain.any(~sources[0][0])};
    case Op::kVoteAny:
      return {domain.any(sources[0][0])};
    case Op::kVoteIeq:
    case Op::kVoteFeq:
      return {vote_equal(domain, instr, sources[0])};
    default:
      break;
  }
  if (instr.is(OpClass::kLane)) {
    return assemble_mask(instr.type, [&](int word) { return lane_mask_word(domain, instr.op, word); });
  }
  if (instr.info().has(kShuffleOp)) return shuffle(domain, instr, sources);
  Words result;
  for (int c = 0; c < instr.type.components; ++c) result[c] = each_component(domain, instr, sources[0][c]);
  return result;
}

}  // namespace lockstep
