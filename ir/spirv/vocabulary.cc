#include "ir/spirv/vocabulary.h"

#include <algorithm>
#include <array>

#include "support/strings.h"

namespace lockstep::spirv {

void refuse(std::string feature) { throw Refusal{std::move(feature)}; }

std::span<const Twin> plain_twins() {
  static constexpr Twin kTwins[] = {
      {Code::OpFNegate, Op::kFneg},
      {Code::OpFAdd, Op::kFadd},
      {Code::OpFSub, Op::kFsub},
      {Code::OpFMul, Op::kFmul},
      {Code::OpFDiv, Op::kFdiv},
      {Code::OpFMod, Op::kFmod},
      {Code::OpFRem, Op::kFrem},
      {Code::OpQuantizeToF16, Op::kFquantize},
      {Code::OpFOrdEqual, Op::kFeq},
      {Code::OpFUnordNotEqual, Op::kFneu},
      {Code::OpFOrdLessThan, Op::kFlt},
      {Code::OpFOrdGreaterThanEqual, Op::kFge},
      {Code::OpIsNan, Op::kFisnan},
      {Code::OpIsInf, Op::kFisinf},
      {Code::OpSNegate, Op::kIneg},
      {Code::OpIAdd, Op::kIadd},
      {Code::OpISub, Op::kIsub},
      {Code::OpIMul, Op::kImul},
      {Code::OpUDiv, Op::kUdiv},
      {Code::OpUMod, Op::kUmod},
      {Code::OpSDiv, Op::kIdiv},
      {Code::OpSRem, Op::kIrem},
      {Code::OpSMod, Op::kImod},
      {Code::OpNot, Op::kInot},
      {Code::OpBitwiseAnd, Op::kIand},
      {Code::OpBitwiseOr, Op::kIor},
      {Code::OpBitwiseXor, Op::kIxor},
      {Code::OpShiftLeftLogical, Op::kIshl},
      {Code::OpShiftRightArithmetic, Op::kIshr},
      {Code::OpShiftRightLogical, Op::kUshr},
      {Code::OpBitCount, Op::kBitCount},
      {Code::OpBitReverse, Op::kBitfieldReverse},
      {Code::OpBitFieldUExtract, Op::kUbitfieldExtract},
      {Code::OpBitFieldSExtract, Op::kIbitfieldExtract},
      {Code::OpBitFieldInsert, Op::kBitfieldInsert},
      {Code::OpIEqual, Op::kIeq},
      {Code::OpINotEqual, Op::kIne},
      {Code::OpSLessThan, Op::kIlt},
      {Code::OpSGreaterThanEqual, Op::kIge},
      {Code::OpULessThan, Op::kUlt},
      {Code::OpUGreaterThanEqual, Op::kUge},
      {Code::OpLogicalNot, Op::kInot, true},
      {Code::OpLogicalAnd, Op::kIand, true},
      {Code::OpLogicalOr, Op::kIor, true},
      {Code::OpLogicalEqual, Op::kIeq, true},
      {Code::OpLogicalNotEqual, Op::kIne, true},
      {Code::OpSConvert, Op::kI2i},
      {Code::OpUConvert, Op::kU2u},
      {Code::OpConvertSToF, Op::kI2f},
      {Code::OpConvertUToF, Op::kU2f},
      {Code::OpConvertFToS, Op::kF2i},
      {Code::OpConvertFToU, Op::kF2u},
      {Code::OpDPdx, Op::kDdx},
      {Code::OpDPdy, Op::kDdy},
      {Code::OpDPdxFine, Op::kDdxFine},
      {Code::OpDPdyFine, Op::kDdyFine},
      {Code::OpDPdxCoarse, Op::kDdxCoarse},
      {Code::OpDPdyCoarse, Op::kDdyCoarse},
  };
  return kTwins;
}

std::span<const Twin> subgroup_twins() {
  static constexpr Twin kTwins[] = {
      {Code::OpGroupNonUniformElect, Op::kElect},
      {Code::OpGroupNonUniformAll, Op::kVoteAll},
      {Code::OpGroupNonUniformAny, Op::kVoteAny},
      {Code::OpGroupNonUniformAllEqual, Op::kVoteIeq},
      {Code::OpGroupNonUniformAllEqual, Op::kVoteFeq},
      {Code::OpGroupNonUniformBallot, Op::kBallot},
      {Code::OpGroupNonUniformBroadcastFirst, Op::kReadFirst},
      {Code::OpGroupNonUniformBroadcast, Op::kReadInvocation},
      {Code::OpGroupNonUniformShuffle, Op::kShuffle},
      {Code::OpGroupNonUniformShuffleUp, Op::kShuffleUp},
      {Code::OpGroupNonUniformShuffleDown, Op::kShuffleDown},
      {Code::OpGroupNonUniformShuffleXor, Op::kShuffleXor},
      {Code::OpGroupNonUniformRotateKHR, Op::kRotate},
      {Code::OpGroupNonUniformQuadBroadcast, Op::kQuadBroadcast},
  };
  return kTwins;
}

std::span<const Twin> reduction_twins() {
  static constexpr Twin kTwins[] = {
      {Code::OpGroupNonUniformIAdd, Op::kIadd},           {Code::OpGroupNonUniformFAdd, Op::kFadd},
      {Code::OpGroupNonUniformIMul, Op::kImul},           {Code::OpGroupNonUniformFMul, Op::kFmul},
      {Code::OpGroupNonUniformSMin, Op::kImin},           {Code::OpGroupNonUniformUMin, Op::kUmin},
      {Code::OpGroupNonUniformFMin, Op::kFmin},           {Code::OpGroupNonUniformSMax, Op::kImax},
      {Code::OpGroupNonUniformUMax, Op::kUmax},           {Code::OpGroupNonUniformFMax, Op::kFmax},
      {Code::OpGroupNonUniformBitwiseAnd, Op::kIand},     {Code::OpGroupNonUniformBitwiseOr, Op::kIor},
      {Code::OpGroupNonUniformBitwiseXor, Op::kIxor},     {Code::OpGroupNonUniformLogicalAnd, Op::kIand, true},
      {Code::OpGroupNonUniformLogicalOr, Op::kIor, true}, {Code::OpGroupNonUniformLogicalXor, Op::kIxor, true},
  };
  return kTwins;
}

std::span<const Twin> atomic_twins() {
  static constexpr Twin kTwins[] = {
      {Code::OpAtomicExchange, Op::kMov}, {Code::OpAtomicIAdd, Op::kIadd},    {Code::OpAtomicISub, Op::kIsub},
      {Code::OpAtomicSMin, Op::kImin},    {Code::OpAtomicUMin, Op::kUmin},    {Code::OpAtomicSMax, Op::kImax},
      {Code::OpAtomicUMax, Op::kUmax},    {Code::OpAtomicAnd, Op::kIand},     {Code::OpAtomicOr, Op::kIor},
      {Code::OpAtomicXor, Op::kIxor},     {Code::OpAtomicFAddEXT, Op::kFadd}, {Code::OpAtomicFMinEXT, Op::kFmin},
      {Code::OpAtomicFMaxEXT, Op::kFmax},
  };
  return kTwins;
}

std::span<const ExtendedTwin> extended_twins() {
  static constexpr ExtendedTwin kTwins[] = {
      {GLSLstd450Round, Op::kFround},      {GLSLstd450RoundEven, Op::kFroundEven},
      {GLSLstd450Trunc, Op::kFtrunc},      {GLSLstd450FAbs, Op::kFabs},
      {GLSLstd450SAbs, Op::kIabs},         {GLSLstd450FSign, Op::kFsign},
      {GLSLstd450SSign, Op::kIsign},       {GLSLstd450Floor, Op::kFfloor},
      {GLSLstd450Ceil, Op::kFceil},        {GLSLstd450Fract, Op::kFfract},
      {GLSLstd450Sin, Op::kFsin},          {GLSLstd450Cos, Op::kFcos},
      {GLSLstd450Tan, Op::kFtan},          {GLSLstd450Asin, Op::kFasin},
      {GLSLstd450Acos, Op::kFacos},        {GLSLstd450Atan, Op::kFatan},
      {GLSLstd450Atan2, Op::kFatan2},      {GLSLstd450Pow, Op::kFpow},
      {GLSLstd450Exp, Op::kFexp},          {GLSLstd450Log, Op::kFlog},
      {GLSLstd450Exp2, Op::kFexp2},        {GLSLstd450Log2, Op::kFlog2},
      {GLSLstd450Sqrt, Op::kFsqrt},        {GLSLstd450InverseSqrt, Op::kFrsq},
      {GLSLstd450FMin, Op::kFmin, true},   {GLSLstd450FMax, Op::kFmax, true},
      {GLSLstd450NMin, Op::kFmin},         {GLSLstd450NMax, Op::kFmax},
      {GLSLstd450UMin, Op::kUmin},         {GLSLstd450UMax, Op::kUmax},
      {GLSLstd450SMin, Op::kImin},         {GLSLstd450SMax, Op::kImax},
      {GLSLstd450Fma, Op::kFfma},          {GLSLstd450Ldexp, Op::kLdexp},
      {GLSLstd450FindILsb, Op::kFindLsb},  {GLSLstd450FindSMsb, Op::kIfindMsb},
      {GLSLstd450FindUMsb, Op::kUfindMsb},
  };
  return kTwins;
}

std::span<const LaneTwin> lane_twins() {
  static constexpr LaneTwin kTwins[] = {
      {spv::BuiltIn::SubgroupLocalInvocationId, Op::kLaneId},
      {spv::BuiltIn::SubgroupSize, Op::kSubgroupSize},
      {spv::BuiltIn::SubgroupEqMask, Op::kMaskEq},
      {spv::BuiltIn::SubgroupLtMask, Op::kMaskLt},
      {spv::BuiltIn::SubgroupLeMask, Op::kMaskLe},
      {spv::BuiltIn::SubgroupGtMask, Op::kMaskGt},
      {spv::BuiltIn::SubgroupGeMask, Op::kMaskGe},
  };
  return kTwins;
}

const Twin* find_twin(std::span<const Twin> twins, Code code) {
  const auto found = std::ranges::find(twins, code, &Twin::code);
  return found == twins.end() ? nullptr : &*found;
}

const Twin* find_twin(std::span<const Twin> twins, Op op, bool on_bools) {
  const auto found = std::ranges::find_if(twins, [&](const Twin& t) { return t.op == op && t.on_bools == on_bools; });
  return found == twins.end() ? nullptr : &*found;
}

const Interpolation* interpolation_of(const Instr& instr) {
  if (instr.op != Op::kCall || instr.callee->has_body() || instr.num_srcs() < 2) return nullptr;
  const auto* found = std::ranges::find_if(
      kInterpolations, [&](const auto& each) { return instr.callee->name.starts_with(each.prefix); });
  return found == std::end(kInterpolations) ? nullptr : found;
}

std::span<const spv::ExecutionModel> execution_models() {
  using enum spv::ExecutionModel;
  static constexpr spv::ExecutionModel kModels[] = {
      GLCompute, Vertex,           Fragment,        TessellationControl, TessellationEvaluation, Geometry, TaskEXT,
      MeshEXT,   RayGenerationKHR, IntersectionKHR, AnyHitKHR,           ClosestHitKHR,          MissKHR,  CallableKHR};
  return kModels;
}

std::span<const Twin> pipeline_twins() {
  static constexpr Twin kTwins[] = {
      {Code::OpEmitVertex, Op::kEmitVertex},
      {Code::OpEndPrimitive, Op::kEndPrimitive},
      {Code::OpEmitStreamVertex, Op::kEmitVertex},
      {Code::OpEndStreamPrimitive, Op::kEndPrimitive},
      {Code::OpSetMeshOutputsEXT, Op::kSetMeshOutputs},
      {Code::OpEmitMeshTasksEXT, Op::kEmitMeshTasks},
      {Code::OpTraceRayKHR, Op::kTraceRay},
      {Code::OpTraceNV, Op::kTraceRay},
      {Code::OpExecuteCallableKHR, Op::kExecuteCallable},
      {Code::OpExecuteCallableNV, Op::kExecuteCallable},
      {Code::OpReportIntersectionKHR, Op::kReportIntersection},
      {Code::OpIgnoreIntersectionKHR, Op::kIgnoreIntersection},
      {Code::OpTerminateRayKHR, Op::kTerminateRay},
      {Code::OpBeginInvocationInterlockEXT, Op::kBeginInterlock},
      {Code::OpEndInvocationInterlockEXT, Op::kEndInterlock},
  };
  return kTwins;
}

std::span<const spv::Dim> dimensions() {
  using enum spv::Dim;
  static constexpr spv::Dim kDimensions[] = {Dim1D, Dim2D, Dim3D, Cube, Rect, Buffer, SubpassData};
  return kDimensions;
}

std::span<const Carried> carried_decorations() {
  static const std::vector<Carried> kCarried = [] {
    std::vector<Carried> all;
    for (uint32_t value = 0; value < kEnumerantsEnd; ++value) {
      const std::string_view name = spv::DecorationToString(static_cast<Decoration>(value));
      const Treatment treatment =
          name == "Unknown" ? Treatment::kUnsupported : treatment_of(WordKind::kDecoration, name);
      if (is_carried(treatment))
        all.push_back({static_cast<Decoration>(value), cat(treatment == Treatment::kPromise ? "spirv." : "", name)});
    }
    return all;
  }();
  return kCarried;
}

std::string untreated(WordKind kind, uint32_t value) {
  const auto name = [&]<typename Enum>(const char* (*to_text)(Enum)) -> std::string {
    const std::string_view text = to_text(static_cast<Enum>(value));
    // The headers' name for a value that they lack is also that of an image format.
    const bool is_named = text != "Unknown" || (kind == WordKind::kImageFormat && value == 0);
    if (is_named && treatment_of(kind, text) != Treatment::kUnsupported) return "";
    return kind == WordKind::kOpcode ? std::string(text) : cat(to_string(kind), ' ', is_named ? cat(text) : cat(value));
  };
  // clang-format off
  switch (kind) {
    case WordKind::kOpcode: return name(spv::OpToString);
    case WordKind::kModel: return name(spv::ExecutionModelToString);
    case WordKind::kAddressing: return name(spv::AddressingModelToString);
    case WordKind::kMemoryModel: return name(spv::MemoryModelToString);
    case WordKind::kMode: return name(spv::ExecutionModeToString);
    case WordKind::kCapability: return name(spv::CapabilityToString);
    case WordKind::kStorageClass: return name(spv::StorageClassToString);
    case WordKind::kDim: return name(spv::DimToString);
    case WordKind::kImageFormat: return name(spv::ImageFormatToString);
    case WordKind::kDecoration: return name(spv::DecorationToString);
    case WordKind::kBuiltIn: return name(spv::BuiltInToString);
    case WordKind::kGroupOperation: return name(spv::GroupOperationToString);
    case WordKind::kPackedVectorFormat: return name(spv::PackedVectorFormatToString);
    case WordKind::kExtended: break;
    default: {
      const uint32_t rest = value & ~treated_bits(kind);
      return rest == 0 ? "" : cat(to_string(kind), ' ', hex(rest));
    }
  }
  // clang-format on
  const bool exists = value != GLSLstd450Bad && value != GLSLstd450IMix && value < GLSLstd450Count;
  return exists ? "" : cat("instruction ", value, " of GLSL.std.450");
}

bool computes_floats(const Instr& instr) {
  return instr.info().has(kArithmetic) || info(instr.reduction).has(kArithmetic);
}

FloatWidths float_widths(const Instr& instr) {
  FloatWidths widths;
  const auto note = [&](Type type) {
    if (!type.is_float()) return;
    if (widths.narrowest == 0 || type.bits < widths.narrowest) widths.narrowest = type.bits;
    widths.widest = std::max<int>(widths.widest, type.bits);
  };
  note(instr.type);
  for (const Operand& source : instr.srcs()) note(source.type());
  return widths;
}

bool may_be_relaxed(Op op) {
  const OpInfo& entry = info(op);
  if (entry.op_class == OpClass::kAlu) return !entry.has(kHighp) && op != Op::kF2i && op != Op::kF2u;
  return entry.op_class == OpClass::kDerivative || op == Op::kVec || op == Op::kPhi || op == Op::kLoad ||
         op == Op::kTexture || op == Op::kCall || op == Op::kParam;
}

bool is_arrayed_by_vertex(Stage stage, const Variable& variable) {
  constexpr std::array<std::string_view, 5> kOfVertex = {"", "Position", "PointSize", "ClipDistance", "CullDistance"};
  if (variable.type.shape != DataType::Shape::kArray || has_attribute(variable.attributes, "Patch")) return false;
  if (stage == Stage::kMesh) return variable.storage != Storage::kInput;
  if (stage == Stage::kFragment) {
    return has_attribute(variable.attributes, "PerVertexKHR") ||
           std::ranges::any_of(variable.type.parts[0].parts,
                               [](const DataType& field) { return has_attribute(field.attributes, "PerVertexKHR"); });
  }
  const bool takes_primitives = stage == Stage::kTessEvaluation || stage == Stage::kGeometry;
  return std::ranges::contains(kOfVertex, variable.builtin) &&
         (stage == Stage::kTessControl || (takes_primitives && variable.storage == Storage::kInput));
}

}  // namespace lockstep::spirv
