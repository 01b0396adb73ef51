// Arithmetic, calls and subgroup operations.
#include <algorithm>

#include "ir/spirv/export/emitter.h"

namespace lockstep::spirv {
namespace {

constexpr Type kFloatPair = kF32.with_components(2);

// Its sources, in order, become the last operands.
Id apply(Emitter& e, const Instr& instr, Code code, Words operands = {}) {
  const bool is_signed = runs_relaxed_and_signed(instr);
  const bool has_field = instr.info().has(kBitFieldOp);
  for (size_t i = 0; i < instr.num_srcs(); ++i) {
    const Operand source = has_field && i + 2 >= instr.num_srcs() ? instr.src(i).component(0) : instr.src(i);
    operands.push_back(e.operand(source, is_signed || instr.op == Op::kLdexp));
  }
  return e.from_signed(e.emit_for(instr, code, e.w.type(instr.type, is_signed), std::move(operands)), instr.type,
                       is_signed);
}

Id extended(Emitter& e, const Instr& instr, GLSLstd450 code, Id type, Words operands) {
  operands.insert(operands.begin(), {e.w.glsl(), word(code)});
  return e.emit_for(instr, Code::OpExtInst, type, std::move(operands));
}

Id saturate(Emitter& e, const Instr& instr) {
  const uint64_t one = from_double(1, instr.type.bits);
  return extended(
      e, instr, instr.has(kOpenNan) ? GLSLstd450FClamp : GLSLstd450NClamp, e.w.type(instr.type),
      {e.operand(instr.src(0)), e.w.constant(instr.type, {}), e.w.constant(instr.type, {one, one, one, one})});
}

Id second_result(Emitter& e, const Instr& instr, Code code) {
  const Id type = e.w.type(instr.type);
  const Id both =
      e.emit(code, e.w.shared(Code::OpTypeStruct, 0, {type, type}), {e.operand(instr.src(0)), e.operand(instr.src(1))});
  return e.emit(Code::OpCompositeExtract, type, {both, 1});
}

Id split_exponent(Emitter& e, const Instr& instr) {
  const Words types = {e.w.type(instr.src(0).type()), e.w.type(kI32.with_components(instr.type.components), true)};
  const Id both =
      extended(e, instr, GLSLstd450FrexpStruct, e.w.shared(Code::OpTypeStruct, 0, types), {e.operand(instr.src(0))});
  const uint32_t part = instr.op == Op::kFrexpExp ? 1 : 0;
  return e.from_signed(e.emit(Code::OpCompositeExtract, types[part], {both, part}), instr.type, true);
}

Id pack_halves(Emitter& e, const Instr& instr) {
  const Id pair =
      e.emit(Code::OpCompositeConstruct, e.w.type(kFloatPair), {e.operand(instr.src(0)), e.operand(instr.src(1))});
  return extended(e, instr, GLSLstd450PackHalf2x16, e.w.type(kI32), {pair});
}

// A scalar and the vector of its halves are a bitcast apart.
Id join_halves(Emitter& e, const Instr& instr) {
  const Id pair = e.emit(Code::OpCompositeConstruct, e.w.type(instr.src(0).type().with_components(2)),
                         {e.operand(instr.src(0)), e.operand(instr.src(1))});
  return e.emit(Code::OpBitcast, e.w.type(instr.type), {pair});
}

Id high_half(Emitter& e, const Instr& instr) {
  const Id pair = e.emit(Code::OpBitcast, e.w.type(instr.type.with_components(2)), {e.operand(instr.src(0))});
  return e.emit(Code::OpCompositeExtract, e.w.type(instr.type), {pair, 1});
}

Id unpack_half(Emitter& e, const Instr& instr) {
  const Id pair = extended(e, instr, GLSLstd450UnpackHalf2x16, e.w.type(kFloatPair), {e.operand(instr.src(0))});
  return e.emit(Code::OpCompositeExtract, e.w.type(kF32), {pair, instr.op == Op::kUnpackHalfY});
}

Id with_twin(Emitter& e, const Instr& instr) {
  if (const Twin* twin = find_twin(plain_twins(), instr.op, instr.src(0).type().is_bool()))
    return apply(e, instr, twin->code);
  const bool open_nan = instr.has(kOpenNan) && (instr.op == Op::kFmin || instr.op == Op::kFmax);
  const auto twin = std::ranges::find_if(
      extended_twins(), [&](const ExtendedTwin& t) { return t.op == instr.op && t.open_nan == open_nan; });
  const bool lacks_width =
      instr.type.bits == 64 && instr.info().has(kApproximate) && instr.op != Op::kFround && instr.op != Op::kFrsq;
  if (twin == extended_twins().end() || lacks_width)
    refuse(cat(instr.info().name, " on ", to_string(instr.type), " in SPIR-V"));
  return apply(e, instr, Code::OpExtInst, {e.w.glsl(), word(twin->code)});
}

Id arithmetic(Emitter& e, const Instr& instr) {
  using enum Op;
  if (const Id type = e.opaque_type(instr); type != 0) {
    if (instr.op == kMov) return e.opaque_operand(instr.src(0), type);
    return e.emit(
        Code::OpSelect, type,
        {e.operand(instr.src(0)), e.opaque_operand(instr.src(1), type), e.opaque_operand(instr.src(2), type)});
  }
  switch (instr.op) {
    case kMov:
      return runs_relaxed(instr) ? apply(e, instr, Code::OpCopyObject) : e.operand(instr.src(0));
    case kVec:
      return apply(e, instr, instr.type.components > 1 ? Code::OpCompositeConstruct : Code::OpCopyObject);
    case kBcsel:
      return apply(e, instr, Code::OpSelect);
    case kBitcast:
      return apply(e, instr, Code::OpBitcast);
    case kF2f16:
    case kF2f16Rtne:
    case kF2f32:
    case kF2f64:
    case kF2fmp:
      return apply(e, instr, Code::OpFConvert);
    case kFsat:
      return saturate(e, instr);
    case kUaddCarry:
      return second_result(e, instr, Code::OpIAddCarry);
    case kUsubBorrow:
      return second_result(e, instr, Code::OpISubBorrow);
    case kUmulHigh:
      return second_result(e, instr, Code::OpUMulExtended);
    case kImulHigh:
      return second_result(e, instr, Code::OpSMulExtended);
    case kFrexpSig:
    case kFrexpExp:
      return split_exponent(e, instr);
    case kPack16:
    case kPack32:
    case kPack64:
      return join_halves(e, instr);
    case kUnpack16High:
    case kUnpack32High:
    case kUnpack64High:
      return high_half(e, instr);
    case kPackHalf:
      return pack_halves(e, instr);
    case kUnpackHalfX:
    case kUnpackHalfY:
      return unpack_half(e, instr);
    default:
      if (instr.is(OpClass::kDerivative) && instr.type.bits == 64) refuse("a derivative of f64 in SPIR-V");
      if (instr.is(OpClass::kDerivative) && instr.op != kDdx && instr.op != kDdy)
        e.w.require(Capability::DerivativeControl);
      return with_twin(e, instr);
  }
}

Capability capability_of(const Instr& instr) {
  using enum Capability;
  const Op op = instr.op;
  if (op == Op::kElect) return GroupNonUniform;
  if (instr.info().has(kVoteOp)) return GroupNonUniformVote;
  if (op == Op::kBallot || op == Op::kReadFirst || op == Op::kReadInvocation) return GroupNonUniformBallot;
  if (op == Op::kShuffle || op == Op::kShuffleXor) return GroupNonUniformShuffle;
  if (op == Op::kShuffleUp || op == Op::kShuffleDown) return GroupNonUniformShuffleRelative;
  if (op == Op::kRotate) return GroupNonUniformRotateKHR;
  if (instr.info().has(kQuadOp)) return GroupNonUniformQuad;
  return instr.cluster != 0 ? GroupNonUniformClustered : GroupNonUniformArithmetic;
}

Id across_lanes(Emitter& e, const Instr& instr) {
  using enum spv::GroupOperation;
  e.w.require(capability_of(instr), instr.op == Op::kRotate ? "SPV_KHR_subgroup_rotate" : "");
  Words operands = {e.w.u32(word(spv::Scope::Subgroup))};
  const Twin* twin = find_twin(subgroup_twins(), instr.op);
  if (instr.info().has(kFoldOp)) {
    twin = find_twin(reduction_twins(), instr.reduction, instr.type.is_bool());
    const spv::GroupOperation whole = instr.cluster != 0 ? ClusteredReduce : Reduce;
    operands.push_back(word(instr.op == Op::kReduce          ? whole
                            : instr.op == Op::kInclusiveScan ? InclusiveScan
                                                             : ExclusiveScan));
  }
  for (const Operand& source : instr.srcs()) operands.push_back(e.operand(source));
  if (instr.cluster != 0) operands.push_back(e.w.u32(instr.cluster));
  if (twin == nullptr) operands.push_back(e.w.u32(word(instr.op) - word(Op::kQuadSwapHorizontal)));
  return e.emit_for(instr, twin != nullptr ? twin->code : Code::OpGroupNonUniformQuadSwap, e.w.type(instr.type),
                    operands);
}

}  // namespace

Id emit_operation(Emitter& e, const Instr& instr) {
  switch (instr.info().op_class) {
    case OpClass::kMemory:
      return emit_memory(e, instr);
    case OpClass::kTexture:
      return emit_texture(e, instr);
    case OpClass::kSignal:
      return emit_signal(e, instr);
    case OpClass::kPipeline:
      return instr.op == Op::kForeign ? emit_foreign(e, instr) : emit_pipeline(e, instr);
    case OpClass::kSubgroup:
      return across_lanes(e, instr);
    case OpClass::kLane:
      return e.emit(Code::OpLoad, e.w.type(instr.type), {e.out.variables.lane_builtin(instr.op, instr.type)});
    case OpClass::kCall:
      if (const Interpolation* how = interpolation_of(instr)) return emit_interpolation(e, instr, *how);
      if (!instr.callee->has_body()) return emit_foreign(e, instr);
      return apply(e, instr, Code::OpFunctionCall, {e.out.functions[instr.callee]});
    default:
      return arithmetic(e, instr);
  }
}

}  // namespace lockstep::spirv
