// A pass as a user of release 1 could have written it, which names all that the public headers offered. It is frozen.
// It turns iadd(x, x) into ishl(x, 1).

#include <type_traits>

#include "ir/analysis/cfg.h"
#include "ir/analysis/divergence.h"
#include "ir/builder.h"
#include "ir/instr.h"
#include "ir/opcode.h"
#include "ir/shader.h"
#include "ir/support/limits.h"
#include "ir/support/result.h"
#include "ir/support/small_vector.h"
#include "ir/target.h"
#include "ir/type.h"
#include "ir/variable.h"
#include "passes/pass.h"

namespace lockstep::passes {
namespace {

// Compiles only while each argument does.
template <typename... T>
void offered(const T&... /*values*/) {}

[[maybe_unused]] void support() {
  Result<int> result = fail("wrong");
  const Result<> nothing = unsupported("feature");
  offered(result.error().message, nothing.error().unsupported, Error{"text", true}, Location{.line = 1, .column = 2});
  offered(kMaxFileBytes, kMaxInstructions, kMaxFunctions, kMaxNesting);
  SmallVector<int, 2> list = {1, 2};
  list.push_back(3);
  list.pop_back();
  list.resize(4);
  list.assign(std::vector{1});
  offered(list.size(), list.empty(), list.data(), list.begin(), list.end(), list[0], list.front(), list.back());
  list.clear();
}

[[maybe_unused]] void types(Type type) {
  offered(kMaxComponents, kMinLanes, kMaxLanes, Kind::kVoid, Kind::kBool, Kind::kInt, Kind::kFloat);
  offered(kVoid, kBool, kI8, kI16, kI32, kI64, kF16, kF32, kF64, Type{Kind::kInt, 32, 2} == type, to_string(type));
  offered(type.kind, type.bits, type.components, type.is_void(), type.is_bool(), type.is_int(), type.is_float());
  offered(type.with_components(2), type.with_bits(16), type.scalar(), type.scalar_bytes());
  offered(Precision::kNone, Precision::kLow, Precision::kMedium, is_relaxed(Precision::kHigh));
  offered(low_bits(8), sign_bit(8), to_signed(1, 8), to_double(0, 32), from_double(1, 32));
}

[[maybe_unused]] void opcodes(const OpInfo& entry) {
  using enum Op;
  offered(kMov, kBcsel, kBitcast, kFneg, kFabs, kFsat, kFsign, kFadd, kFsub, kFmul, kFdiv, kFrcp, kFfma, kFmod, kFrem,
          kFmin, kFmax, kFfloor, kFceil, kFtrunc, kFroundEven, kFround, kFfract, kFsqrt, kFrsq, kFexp2, kFlog2, kFexp,
          kFlog, kFpow, kFsin, kFcos, kFtan, kFasin, kFacos, kFatan, kFatan2, kLdexp, kFrexpSig, kFrexpExp, kFquantize,
          kFeq, kFneu, kFlt, kFge, kFisnan, kFisinf, kIneg, kIabs, kIsign, kIadd, kIsub, kImul, kUdiv, kUmod, kIdiv,
          kIrem, kImod, kImin, kImax, kUmin, kUmax, kUaddCarry, kUsubBorrow, kUmulHigh, kImulHigh, kInot, kIand, kIor,
          kIxor, kInand, kInor, kInxor, kIandnot, kIornot, kIshl, kIshr, kUshr, kBitCount, kFindLsb, kUfindMsb,
          kIfindMsb, kBitfieldReverse, kUbitfieldExtract, kIbitfieldExtract, kBitfieldInsert, kIeq, kIne, kIlt, kIge,
          kUlt, kUge, kF2f16, kF2f32, kF2f64, kF2fmp, kI2imp, kI2i, kU2u, kI2f, kU2f, kF2i, kF2u, kB2f, kB2i, kF2b,
          kI2b, kPack16, kPack32, kPack64, kUnpack16High, kUnpack32High, kUnpack64High, kPackHalf, kUnpackHalfX,
          kUnpackHalfY, kConst, kUndef, kParam, kVec, Op::kPhi, Op::kCall, kLaneId, kSubgroupSize, kMaskEq, kMaskLt,
          kMaskLe, kMaskGt, kMaskGe, kMaskAll, kMbcnt, kElect, kBallot, kVoteAll, kVoteAny, kVoteIeq, kVoteFeq,
          kReadFirst, kReadInvocation, kShuffle, kShuffleUp, kShuffleDown, kShuffleXor, kRotate, kQuadBroadcast,
          kQuadSwapHorizontal, kQuadSwapVertical, kQuadSwapDiagonal, kQuadSwizzle, kMaskedSwizzle, kReduce,
          kInclusiveScan, kExclusiveScan, kDdx, kDdy, kDdxFine, kDdyFine, kDdxCoarse, kDdyCoarse, kLoad, kStore,
          kArrayLength, kAtomic, kAtomicCompare, kAtomicLoad, kAtomicStore, Op::kTexture, kBarrier, kMemoryBarrier,
          kDemote, kIsHelper, kIf, kSwitch, kLoop, kBlock, kBreak, kContinue, kReturn, kDiscard, kUnreachable);
  offered(OpClass::kAlu, OpClass::kLeaf, OpClass::kVector, OpClass::kPhi, OpClass::kCall, OpClass::kLane,
          OpClass::kSubgroup, OpClass::kDerivative, OpClass::kMemory, OpClass::kTexture, OpClass::kSignal,
          OpClass::kConstruct, OpClass::kJump);
  offered(kCommutative, kReducible, kArithmetic, kApproximate, kPartial, kConversion, kHighp, kLowResult, kUnsignedOp,
          kTakesInvert, kConvergent, entry.has(kEffect));
  offered(entry.op, entry.name, entry.op_class, entry.signature, entry.properties, entry.meaning, entry.result_letter(),
          entry.source_letters());
  offered(all_ops(), kOpTable[0], info(kMov), find_op("mov"), is_own_type('f'), fixed_type('b'),
          letter_allows('f', kF32));
}

[[maybe_unused]] void variables(Variable& variable, DataType& type) {
  using enum Storage;
  offered(kDescriptorStride, kMaxDescriptors, kLocationBytes, Attribute{.name = "a", .value = "b"});
  offered(kInput, kOutput, kLocal, kUniform, kPush, kSpec, Storage::kBuffer, kShared, kTexture, kSampler, kImage);
  offered(Dimension::k1D, Dimension::k2D, Dimension::k3D, Dimension::kCube, Dimension::kRect, Dimension::kBuffer,
          Dimension::kSubpass);
  offered(DataType::Shape::kValue, DataType::Shape::kArray, DataType::Shape::kMatrix, DataType::Shape::kStruct);
  offered(type.shape, type.value, type.is_unsigned, type.length, type.stride, type.parts, type.name, type.offset,
          type.precision, type.attributes);
  offered(DataType::of(kF32), DataType::array(type, 2), DataType::matrix(kF32, 2), DataType::structure({type}) == type,
          lay_out(type, kShared));
  offered(variable.id, variable.name, variable.storage, variable.type, variable.precision, variable.builtin,
          variable.location, variable.component, variable.set, variable.binding, variable.aliased, variable.is_volatile,
          variable.default_value, variable.pinned, variable.dimension, variable.arrayed, variable.multisampled,
          variable.attributes);
  offered(variable.is_descriptor_array(), variable.is_writable(), variable.is_uniform(), variable.space(),
          variable.base_address());
}

[[maybe_unused]] void instructions(Instr& instr, Operand operand, Region& region) {
  offered(operand.def, operand.swizzle, operand.components, operand.abs, operand.neg, operand.invert, operand.type(),
          operand.has_modifier(), operand.is_plain(), operand.select(Swizzle{}, 1), operand.component(0),
          operand.splat(0, 2), operand.through(operand), operand.constant_bits() == Bits{}, operand == Operand(&instr));
  offered(Clamp::kNone, Clamp::kSat, Clamp::kPositive, Clamp::kSigned);
  offered(kExact, kPreserve, kFlush, kOpenNan, kUnsigned, kFetchInactive, kNonUniform, kPackedLayer, kMlodInAi,
          instr.has(kResidency));
  const InstrData data = instr;
  offered(data.op, data.type, data.clamp, data.precision, data.flags, data.reduction, data.cluster, data.message,
          data.channel, data.scope, data.execution_scope, data.pattern, data.variable, data.sampler, data.callee,
          data == InstrData{});
  offered(instr.bits, instr.name, instr.location, instr.id(), instr.info(), instr.is(OpClass::kAlu), instr.is_const(),
          instr.is_phi(), instr.is_header_phi(), instr.num_srcs(), instr.srcs(), instr.src(0), instr.region(),
          instr.next(), instr.prev(), instr.parent(), instr.regions(), instr.jumps(), instr.exit_phis(),
          instr.header_phis(), instr.target(), instr.fed_phis(), instr.edge(0), instr.incoming(&instr));
  for (const Use& use : instr.uses()) offered(use.user, use.index, use.operand());
  instr.set_src(0, operand);
  instr.add_src(operand);
  instr.set_srcs(Operands{operand});
  instr.replace_uses(operand, &instr);
  instr.add_incoming(&instr, operand);
  for (const Instr& each : region) offered(each);
  offered(region.cases, region.first(), region.last(), region.construct(), region.function());
  region.insert(nullptr, &instr);
}

[[maybe_unused]] void shaders(Shader& shader, Function& function, Instr* instr) {
  offered(function.name, function.return_type, function.return_precision, function.is_builtin, function.has_body(),
          function.body(), function.params(), function.add_param(kF32, Precision::kHigh), function.constant(kI32, {}),
          function.undef(kI32), function.create({}, instr), function.add_region(instr), function.id_bound());
  function.erase(instr);
  std::vector<Instr*> all = function.instructions();
  collect_instructions(function.body(), all);
  const ShaderInfo& about = shader;
  offered(Stage::kCompute, Stage::kVertex, Stage::kFragment, about.source_name, about.stage, about.workgroup_size,
          about.open_denormals, about.open_reconvergence, about.open_reduction_order, about.attributes);
  offered(Shader(), shader.entry(), shader.functions(), shader.add_function("f"), shader.find_function("f"),
          shader.variables(), shader.instruction_count(), shader.clone());
  shader.remove_function(&function);
  shader.remove_variable(shader.add_variable({}));
}

[[maybe_unused]] void builders(Region& region, Instr* a, Variable* variable) {
  Builder b(region, a);
  b.move_to(region);
  offered(Builder::before(a), Builder::after(a), b.flags, b.precision, b.location, b.region(), b.function());
  offered(b.integer(kI32, 1), b.real(kF32, 1), b.boolean(true), b.i32(1), b.emit({}, {a}), b.op(Op::kI2f, {a}, kF32));
  offered(b.mov(a), b.bcsel(a, a, a), b.fadd(a, a), b.fsub(a, a), b.fmul(a, a), b.fdiv(a, a), b.fsat(a), b.iadd(a, a),
          b.imul(a, a), b.iand(a, a), b.ior(a, a), b.inot(a), b.ieq(a, a), b.bit_count(a), b.ballot(a, kI32),
          b.vec({a}), b.load(variable, {a}), b.store(variable, {}, a), b.call(&b.function(), {a}));
  offered(b.make_if(a), b.make_switch(a), b.make_loop(), b.make_block(), b.break_to(a), b.continue_to(a),
          b.exit_phi(a, kI32), b.header_phi(a, kI32));
}

[[maybe_unused]] void analyses(const Function& function, const Instr* instr) {
  const Cfg cfg(function);
  const Cfg::Block& block = cfg.blocks().front();
  offered(Cfg::kNoBlock, block.first, block.last, block.predecessors, block.successors, block.reachable,
          block.dominator);
  offered(cfg.block_of(instr), cfg.position(instr), cfg.is_reachable(instr), cfg.block_dominates(0, 0));
  offered(returns_uniform_source(*instr), Divergence(function).is_divergent_at(instr, instr));
}

[[maybe_unused]] void passes(Shader& shader, const Pass& pass, const Target& target) {
  offered(target.name, target.max_subgroup_size, target.ballot_bits, target.ballot_components, target.has_mbcnt,
          target.wide_cube_coordinates, target.pack_samples, target.pack_gathers, target.mlod_in_ai,
          target.keep_mlod_slot, target.has_sample_mlod, target.has_ld_l, target.driver_allows_ld_l,
          parse_target(to_string(target)) == target);
  const Contract contract = Contract::float_exact() | Contract::float_shader();
  offered(contract.algebraic, contract.precision, contract.sampler, contract.as_written, contract.name(),
          contract == pass.contract);
  const Assumptions assumed = {
      .ranges = {{.path = "x", .low = 0, .high = 1}}, .pins = {{.constant = "k", .value = 1}}, .robust_buffers = true};
  static_assert(std::is_same_v<decltype(assumed.ranges[0].low + assumed.pins[0].value), double>);
  const Option& option = pass.options.front();
  offered(Option::Kind::kSwitch, option.name, option.summary, option.kind, option.values, option.default_value,
          option.target_switch, option.target_number, option.overrides_target(), option.spell(1),
          option.spell_default());
  const Step step = pass;
  std::vector<std::string> notes;
  offered(pass.name, pass.summary, pass.run, step.pass, step.settings, step.target(target), to_string(step));
  offered(PassContext(step, target, &notes).target(), run_pass(shader, step, target, &notes));
}

bool run(Shader& shader, const PassContext& context) {
  return context.enabled("shift") && for_each_function(shader, [&](Function& function) {
           const Cfg cfg(function);
           const Divergence divergence(function);
           bool progress = false;
           for (Instr* instr : function.instructions()) {
             if (instr->op != Op::kIadd || instr->src(0) != instr->src(1) || !cfg.is_reachable(instr)) continue;
             if (context.wants_notes()) context.note(divergence.is_divergent(instr) ? "divergent" : "uniform");
             Builder b = Builder::before(instr);
             instr->replace_uses(b.op(Op::kIshl, {instr->src(0), b.i32(context.number("by"))}));
             function.erase(instr);
             progress = true;
           }
           return progress;
         });
}

}  // namespace

Pass every_header_pass() {
  return {.name = "every_header",
          .summary = "Turns a doubling into a shift",
          .contract = {},
          .options =
              {{.name = "shift", .summary = "Whether to", .default_value = 1},
               {.name = "by", .summary = "How far", .kind = Option::Kind::kNumber, .values = {1}, .default_value = 1}},
          .run = run};
}

}  // namespace lockstep::passes
