#include "ir/spirv/import/features.h"

#include <algorithm>

#include "support/strings.h"

namespace lockstep::spirv {
namespace {

// Each only enables types, instructions or decorations, which are then judged one by one.
bool is_known(Capability capability) {
  using enum Capability;
  // clang-format off
  constexpr Capability kKnown[] = {
      Matrix, Shader, Geometry, Tessellation, Float16, Float64, Int8, Int16, Int64, Int64Atomics, Int64ImageEXT,
      ImageGatherExtended, StorageImageMultisample, ImageCubeArray, ImageRect, SampledRect, InputAttachment,
      SparseResidency, MinLod, Sampled1D, Image1D, SampledCubeArray, SampledBuffer, ImageBuffer, ImageMSArray,
      StorageImageExtendedFormats, ImageQuery, StorageImageReadWithoutFormat, StorageImageWriteWithoutFormat,
      ImageGatherBiasLodAMD, DerivativeControl, InterpolationFunction, ClipDistance, CullDistance, SampleRateShading,
      MultiViewport, ShaderLayer, ShaderViewportIndex, ShaderViewportIndexLayerEXT, DrawParameters, MultiView,
      DeviceGroup, FragmentShadingRateKHR, FragmentBarycentricKHR, FragmentDensityEXT, FragmentFullyCoveredEXT,
      StencilExportEXT, SampleMaskPostDepthCoverage, DemoteToHelperInvocation,
      UniformBufferArrayDynamicIndexing, SampledImageArrayDynamicIndexing, StorageBufferArrayDynamicIndexing,
      StorageImageArrayDynamicIndexing, InputAttachmentArrayDynamicIndexing, UniformTexelBufferArrayDynamicIndexing,
      StorageTexelBufferArrayDynamicIndexing, ShaderNonUniform, RuntimeDescriptorArray,
      UniformBufferArrayNonUniformIndexing, SampledImageArrayNonUniformIndexing, StorageBufferArrayNonUniformIndexing,
      StorageImageArrayNonUniformIndexing, InputAttachmentArrayNonUniformIndexing,
      UniformTexelBufferArrayNonUniformIndexing, StorageTexelBufferArrayNonUniformIndexing,
      GroupNonUniform, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformShuffle,
      GroupNonUniformShuffleRelative, GroupNonUniformClustered, GroupNonUniformQuad, GroupNonUniformRotateKHR,
      SubgroupBallotKHR, SubgroupVoteKHR, QuadControlKHR, ComputeDerivativeGroupQuadsKHR,
      ComputeDerivativeGroupLinearKHR,
      StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16,
      StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess, StoragePushConstant8,
      DenormPreserve, DenormFlushToZero, SignedZeroInfNanPreserve, RoundingModeRTE, FloatControls2,
      AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT, AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT,
      AtomicFloat64MinMaxEXT, VulkanMemoryModel, VulkanMemoryModelDeviceScope, VariablePointersStorageBuffer,
      VariablePointers, PhysicalStorageBufferAddresses, DotProduct, DotProductInputAll, DotProductInput4x8Bit,
      DotProductInput4x8BitPacked,
  };
  // clang-format on
  return std::ranges::contains(kKnown, capability);
}

bool is_known(Decoration decoration) {
  using enum Decoration;
  // clang-format off
  constexpr Decoration kKnown[] = {
      RelaxedPrecision, SpecId, Block, BufferBlock, RowMajor, ColMajor, ArrayStride, MatrixStride, BuiltIn, Aliased,
      Volatile, Location, Component, Binding, DescriptorSet, Offset, NoContraction, FPFastMathMode, NonUniform,
      // For reflection only.
      GLSLShared, GLSLPacked, UserSemantic, UserTypeGOOGLE, CounterBuffer,
  };
  // clang-format on
  return std::ranges::contains(kKnown, decoration) ||
         std::ranges::contains(carried_decorations(), decoration, &Carried::decoration);
}

const char* model_name(const Inst& entry) {
  return spv::ExecutionModelToString(static_cast<spv::ExecutionModel>(entry[0]));
}

void import_models(const Module& module, ShaderInfo& info) {
  const Inst& models = *module.globals(Code::OpMemoryModel).at(0);
  const auto addressing = static_cast<spv::AddressingModel>(models[0]);
  const auto memory = static_cast<spv::MemoryModel>(models[1]);
  if (addressing != spv::AddressingModel::Logical) {
    refuse(cat("addressing model ", spv::AddressingModelToString(addressing)));
  }
  if (memory == spv::MemoryModel::Vulkan) {
    info.attributes.push_back({std::string(kMemoryModelAttribute)});
  } else if (memory != spv::MemoryModel::GLSL450 && memory != spv::MemoryModel::Simple) {
    refuse(cat("memory model ", spv::MemoryModelToString(memory)));
  }
}

void import_mode(const Inst& inst, ShaderInfo& info) {
  const auto mode = static_cast<ExecutionMode>(inst[1]);
  const std::string name = spv::ExecutionModeToString(mode);
  switch (mode) {
    case ExecutionMode::OriginUpperLeft:  // The IR's own.
    case ExecutionMode::DerivativeGroupLinearKHR:
    case ExecutionMode::LocalSize:  // See Interface.
    case ExecutionMode::LocalSizeId:
    case ExecutionMode::DenormPreserve:  // See FloatControls.
    case ExecutionMode::DenormFlushToZero:
    case ExecutionMode::SignedZeroInfNanPreserve:
    case ExecutionMode::FPFastMathDefault:
      return;
    case ExecutionMode::MaximallyReconvergesKHR:
      info.open_reconvergence = false;
      return;
    default:
      if (!std::ranges::contains(carried_modes(), mode)) refuse(cat("execution mode ", name));
      info.attributes.push_back({inst.args.size() > 2 ? cat(name, '.', inst[2]) : name});
  }
}

}  // namespace

std::optional<Stage> stage_of(const Inst& entry) {
  const auto model = static_cast<spv::ExecutionModel>(entry[0]);
  if (model == spv::ExecutionModel::Vertex) return Stage::kVertex;
  if (model == spv::ExecutionModel::Fragment) return Stage::kFragment;
  if (model == spv::ExecutionModel::GLCompute) return Stage::kCompute;
  return std::nullopt;
}

std::vector<const Inst*> matching_entries(const Module& module, const ImportOptions& options) {
  std::vector<const Inst*> entries = module.globals(Code::OpEntryPoint);
  std::erase_if(entries, [&](const Inst* entry) {
    return (!options.entry.empty() && options.entry != entry->text(2)) ||
           (options.stage && options.stage != stage_of(*entry));
  });
  return entries;
}

Result<const Inst*> choose_entry(const Module& module, const ImportOptions& options) {
  const std::vector<const Inst*> matches = matching_entries(module, options);
  std::vector<std::string> names;
  for (const Inst* entry : module.globals(Code::OpEntryPoint))
    names.push_back(cat(entry->text(2), " (", model_name(*entry), ')'));
  if (matches.size() == 1) return matches[0];
  if (names.empty()) return unsupported("a module without an entry point");
  const std::string list = join(names, ", ");
  if (!matches.empty())
    return fail(cat(options.name, ": several entry points; choose with --entry or --stage: ", list));
  const std::string wanted = options.entry.empty() ? "of that stage" : cat('\'', options.entry, '\'');
  return fail(cat(options.name, ": no entry point ", wanted, "; it has ", list));
}

std::vector<const Inst*> modes_of(const Module& module, const Inst& entry) {
  std::vector<const Inst*> modes;
  for (const Inst& inst : module.globals()) {
    const bool is_mode = inst.code == Code::OpExecutionMode || inst.code == Code::OpExecutionModeId;
    if (is_mode && inst[0] == entry[1]) modes.push_back(&inst);
  }
  return modes;
}

void import_features(const Module& module, const Inst& entry, ShaderInfo& info) {
  if (!stage_of(entry)) refuse(cat("execution model ", model_name(entry)));
  info.stage = *stage_of(entry);
  info.open_reconvergence = true;
  info.open_reduction_order = true;
  std::vector<std::string> capabilities;
  for (const Inst* inst : module.globals(Code::OpCapability)) {
    const auto capability = static_cast<Capability>((*inst)[0]);
    if (!is_known(capability)) refuse(cat("capability ", spv::CapabilityToString(capability)));
    if (capability != Capability::Shader) capabilities.emplace_back(spv::CapabilityToString(capability));
  }
  import_models(module, info);
  for (const auto& [target, decorations] : module.all_decorations()) {
    for (const Decorated& each : decorations) {
      if (!is_known(each.decoration)) refuse(cat("decoration ", spv::DecorationToString(each.decoration)));
    }
  }
  for (const Inst* mode : modes_of(module, entry)) import_mode(*mode, info);

  std::vector<std::string> extensions;
  for (const Inst* inst : module.globals(Code::OpExtension)) extensions.push_back(inst->text(0));
  const auto note = [&](std::string_view name, std::string value) {
    if (!value.empty()) info.attributes.push_back({std::string(name), std::move(value)});
  };
  note(kVersionAttribute, cat(module.minor_version()));
  note(kEntryAttribute, entry.text(2) == "main" ? "" : entry.text(2));
  note(kCapabilitiesAttribute, join(capabilities, " "));
  note(kExtensionsAttribute, join(extensions, " "));
}

FloatControls::FloatControls(const Module& module, const Inst& entry, ShaderInfo& info) : module_(module), info_(info) {
  for (const Inst* each : modes_of(module, entry)) {
    const Inst& inst = *each;
    const auto mode = static_cast<ExecutionMode>(inst[1]);
    if (mode == ExecutionMode::SignedZeroInfNanPreserve) preserved_ |= inst[2];
    if (mode == ExecutionMode::DenormFlushToZero) flushed_ |= inst[2];
    if (mode == ExecutionMode::DenormPreserve) kept_denormals_ |= inst[2];
    if (mode == ExecutionMode::FPFastMathDefault) {
      default_masks_[static_cast<int>(module.def(inst[2])[0])] = module.constant(inst[3], "an FPFastMathDefault");
    }
  }
}

// Two flags cannot tell all masks apart. One that they only approximate becomes an attribute, so that a module which
// permits more under the same flags is not taken for equal.
uint16_t FloatControls::flags_of_mask(uint32_t mask) {
  const uint16_t flags = fast_math_flags(mask);
  if (flags == 0) return 0;
  const auto [at, is_new] = masks_.try_emplace(flags, mask);
  if (at->second != mask) refuse(cat("FPFastMathMode ", hex(mask), " beside ", hex(at->second)));
  if (is_new && mask != fast_math_mask(flags)) info_.attributes.push_back({cat(kFastMathAttribute, flags), cat(mask)});
  return flags;
}

uint16_t FloatControls::flags(const Instr& instr, Id result) {
  const auto [narrowest, widest] = float_widths(instr);
  used_ |= narrowest | widest;
  // A conversion meets denormals only on its narrower side.
  const uint16_t flush = (flushed_ & narrowest) != 0 ? kFlush : 0;
  if (const auto mask = module_.find(result, Decoration::FPFastMathMode)) return flush | flags_of_mask(*mask);
  if (!default_masks_.empty()) return flush | flags_of_mask(default_masks_[narrowest] | default_masks_[widest]);
  const uint16_t flags = (module_.has(result, Decoration::NoContraction) ? kExact : 0) |
                         ((preserved_ & (narrowest | widest)) != 0 ? kPreserve : 0);
  return flush | flags_of_mask(fast_math_mask(flags));
}

void FloatControls::finish() {
  const uint32_t declared = flushed_ | kept_denormals_;
  info_.open_denormals = declared == 0 || (used_ & ~declared) != 0;
  for (const uint32_t width : {16, 32, 64}) {
    if (info_.open_denormals && (kept_denormals_ & width) != 0)
      info_.attributes.push_back({cat("DenormPreserve.", width)});
  }
}

}  // namespace lockstep::spirv
