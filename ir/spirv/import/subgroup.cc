// Subgroup instructions. Those that only look at a ballot's bits become integer arithmetic on its four words.
#include <bit>

#include "ir/spirv/import/context.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

constexpr Type kBallotType = kI32.with_components(4);

uint8_t cluster_of(Context& c, Id size) {
  const uint32_t lanes = c.module.constant(size, "a cluster size");
  if (!std::has_single_bit(lanes) || lanes > kMaxLanes) refuse(cat("a cluster of ", lanes, " lanes"));
  return static_cast<uint8_t>(lanes);
}

// The opcode, and the lanes that it counts.
std::pair<Op, Op> group_operation(uint32_t word) {
  using enum spv::GroupOperation;
  const auto operation = static_cast<spv::GroupOperation>(word);
  if (operation == Reduce || operation == ClusteredReduce) return {Op::kReduce, Op::kMaskAll};
  if (operation == InclusiveScan) return {Op::kInclusiveScan, Op::kMaskLe};
  if (operation == ExclusiveScan) return {Op::kExclusiveScan, Op::kMaskLt};
  refuse(cat("group operation ", spv::GroupOperationToString(operation)));
}

Operand reduce(Context& c, const Inst& inst, Op reduction) {
  const bool is_clustered = static_cast<spv::GroupOperation>(inst[1]) == spv::GroupOperation::ClusteredReduce;
  return c.emit({.op = group_operation(inst[1]).first,
                 .type = c.result_type(),
                 .reduction = reduction,
                 .cluster = is_clustered ? cluster_of(c, inst[3]) : uint8_t{0}},
                {c.operand(Op::kReduce, inst[2])});
}

Operand across_lanes(Context& c, Op op, Leaves sources) {
  if (op == Op::kBallot) return c.emit({.op = op, .type = kBallotType}, sources);
  if (op == Op::kVoteIeq && sources[0].type().is_float()) op = Op::kVoteFeq;
  return c.op(op, std::move(sources));
}

Operand masked(Context& c, Id ballot, Op mask) {
  return c.op(Op::kIand, {c.leaf(ballot), c.emit({.op = mask, .type = kBallotType})});
}

Operand bit_of(Context& c, Operand ballot, Operand index) {
  const Operand word = pick_component(c, ballot, c.op(Op::kUshr, {index, c.b.i32(5)}));
  const Operand shifted = c.op(Op::kUshr, {word, c.op(Op::kIand, {index, c.b.i32(31)})});
  return c.op(Op::kI2b, {c.op(Op::kIand, {shifted, c.b.i32(1)})});
}

// Undefined unless all active lanes give the same ballot.
Operand own_bit(Context& c, Operand ballot) {
  const Operand bit = bit_of(c, ballot, c.op(Op::kLaneId, {}));
  return c.select(c.op(Op::kVoteIeq, {ballot}), bit, c.b.function().undef(kBool));
}

// Undefined if no bit is set.
Operand find_bit(Context& c, Id ballot, bool lowest) {
  const Operand words = masked(c, ballot, Op::kMaskAll);
  const Operand starts = c.b.function().constant(kBallotType, {0, 32, 64, 96});
  const Operand places = c.op(Op::kIadd, {c.op(lowest ? Op::kFindLsb : Op::kUfindMsb, {words}), starts});
  const Operand any = c.op(Op::kI2b, {words});
  Operand result = c.b.function().undef(kI32);
  for (int i = 0; i < 4; ++i) {
    const int word = lowest ? 3 - i : i;
    result = c.select(any.component(word), places.component(word), result);
  }
  return result;
}

Operand as_result(Context& c, Operand count) {
  return c.result_type() == kI32 ? count : c.op(Op::kU2u, {count}, c.result_type());
}

Operand quad_swap(Context& c, const Inst& inst) {
  constexpr Op kSwaps[] = {Op::kQuadSwapHorizontal, Op::kQuadSwapVertical, Op::kQuadSwapDiagonal};
  const uint32_t direction = c.module.constant(inst[2], "a direction");
  if (direction >= std::size(kSwaps)) refuse(cat("a quad swap in direction ", direction));
  return c.op(kSwaps[direction], {c.leaf(inst[1])});
}

constexpr Twin kReductionsOfAmd[] = {
    {Code::OpGroupIAddNonUniformAMD, Op::kIadd}, {Code::OpGroupFAddNonUniformAMD, Op::kFadd},
    {Code::OpGroupFMinNonUniformAMD, Op::kFmin}, {Code::OpGroupUMinNonUniformAMD, Op::kUmin},
    {Code::OpGroupSMinNonUniformAMD, Op::kImin}, {Code::OpGroupFMaxNonUniformAMD, Op::kFmax},
    {Code::OpGroupUMaxNonUniformAMD, Op::kUmax}, {Code::OpGroupSMaxNonUniformAMD, Op::kImax},
};

Leaves with_scope(Context& c, const Inst& inst) {
  if (inst.code == Code::OpGroupNonUniformRotateKHR && inst.args.size() > 3) {
    const Operand rotated = c.op(Op::kRotate, {c.leaf(inst[1]), c.leaf(inst[2])});
    rotated.def->cluster = cluster_of(c, inst[3]);
    return {rotated};
  }
  if (const Twin* twin = find_twin(subgroup_twins(), inst.code))
    return {across_lanes(c, twin->op, c.operands(twin->op, 1))};
  if (const Twin* twin = find_twin(reduction_twins(), inst.code)) return {reduce(c, inst, twin->op)};
  if (const Twin* twin = find_twin(kReductionsOfAmd, inst.code)) return {reduce(c, inst, twin->op)};
  switch (inst.code) {
    case Code::OpGroupNonUniformQuadSwap:
      return {quad_swap(c, inst)};
    case Code::OpGroupNonUniformBallotBitCount: {
      const Operand counts = c.op(Op::kBitCount, {masked(c, inst[2], group_operation(inst[1]).second)});
      return {as_result(c, c.fold(Op::kIadd, counts))};
    }
    case Code::OpGroupNonUniformInverseBallot:
      return {own_bit(c, c.leaf(inst[1]))};
    case Code::OpGroupNonUniformBallotBitExtract:
      return {bit_of(c, c.leaf(inst[1]), c.to_i32(c.leaf(inst[2]), false))};
    case Code::OpGroupNonUniformBallotFindLSB:
    case Code::OpGroupNonUniformBallotFindMSB:
      return {as_result(c, find_bit(c, inst[1], inst.code == Code::OpGroupNonUniformBallotFindLSB))};
    default:
      return {};
  }
}

// SPV_KHR_shader_ballot and SPV_KHR_subgroup_vote, which take no scope.
constexpr Twin kUnscoped[] = {
    {Code::OpSubgroupBallotKHR, Op::kBallot},
    {Code::OpSubgroupFirstInvocationKHR, Op::kReadFirst},
    {Code::OpSubgroupReadInvocationKHR, Op::kReadInvocation},
    {Code::OpSubgroupAllKHR, Op::kVoteAll},
    {Code::OpSubgroupAnyKHR, Op::kVoteAny},
    {Code::OpSubgroupAllEqualKHR, Op::kVoteIeq},
};

}  // namespace

bool import_subgroup(Context& c, const Inst& inst) {
  if (const Twin* twin = find_twin(kUnscoped, inst.code))
    return c.define_if_any({across_lanes(c, twin->op, c.operands(twin->op))});
  if (!c.define_if_any(with_scope(c, inst))) return false;
  const auto scope = static_cast<spv::Scope>(c.module.constant(inst[0], "a scope"));
  if (scope != spv::Scope::Subgroup) refuse(cat(inst.name(), " in scope ", spv::ScopeToString(scope)));
  return true;
}

}  // namespace lockstep::spirv
