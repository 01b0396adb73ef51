#include "ir/spirv/export/modes.h"

#include <algorithm>

#include "ir/coherence.h"
#include "ir/sampler.h"
#include "ir/semantics/evaluate.h"
#include "ir/semantics/float_rules.h"
#include "ir/sizes.h"

namespace lockstep::spirv {
namespace {

constexpr std::array<uint32_t, 3> kWidths = {16, 32, 64};

std::vector<const Instr*> instructions_of(const Shader& shader) {
  std::vector<const Instr*> all;
  for (const auto& function : shader.functions()) all.append_range(function->instructions());
  return all;
}

std::vector<std::string_view> words_of(const Shader& shader, std::string_view attribute) {
  const std::string* text = find_attribute(shader.attributes, attribute);
  return text != nullptr && !text->empty() ? split(*text, ' ') : std::vector<std::string_view>();
}

void add_mode(Writer& w, Id entry, ExecutionMode mode, Words operands = {}) {
  operands.insert(operands.begin(), {entry, word(mode)});
  append(w.entry_point, Code::OpExecutionMode, operands);
}

bool takes_derivatives(const Instr* instr) {
  return instr->is(OpClass::kDerivative) || (instr->op == Op::kTexture && info(instr->message).implicit_lod);
}

void declare_workgroup(const Shader& shader, Writer& w, Variables& variables, Id entry) {
  add_mode(w, entry, ExecutionMode::LocalSize, Words(shader.workgroup_size.begin(), shader.workgroup_size.end()));
  if (std::ranges::any_of(instructions_of(shader), takes_derivatives) &&
      !has_attribute(shader.attributes, spv::ExecutionModeToString(ExecutionMode::DerivativeGroupQuadsKHR))) {
    w.require(Capability::ComputeDerivativeGroupLinearKHR,
              w.has("SPV_NV_compute_shader_derivatives") ? "" : "SPV_KHR_compute_shader_derivatives");
    add_mode(w, entry, ExecutionMode::DerivativeGroupLinearKHR);
  }
  if (std::ranges::none_of(shader.attributes, [](const Attribute& a) { return a.name.starts_with(kSizeAttribute); }))
    return;
  Words sizes;
  for (size_t axis = 0; axis < 3; ++axis) {
    const std::string* formula = find_attribute(shader.attributes, cat(kSizeAttribute, axis));
    sizes.push_back(formula != nullptr ? variables.size(*formula) : w.u32(shader.workgroup_size[axis]));
  }
  const Id size = w.declare(Code::OpSpecConstantComposite, w.type(kI32.with_components(3)), sizes);
  w.decorate(size, Decoration::BuiltIn, {word(spv::BuiltIn::WorkgroupSize)});
}

void declare_carried(const Shader& shader, Writer& w, Id entry) {
  for (const Attribute& attribute : shader.attributes) {
    const std::vector<std::string_view> parts = split(attribute.name, '.');
    // FloatModes declares DenormPreserve.
    if (parts.empty() || !is_carried(treatment_of(WordKind::kMode, parts[0])) ||
        attribute.name.starts_with(kDenormalsAttribute))
      continue;
    if (parts[0].starts_with("RoundingMode"))
      w.require(named(parts[0], spv::CapabilityToString, "mode"), "SPV_KHR_float_controls", 4);
    if (const size_t at = parts[0].find("Interlock"); at != std::string_view::npos) {
      w.require(named(cat("FragmentShader", parts[0].substr(0, at), "InterlockEXT"), spv::CapabilityToString, "mode"),
                "SPV_EXT_fragment_shader_interlock");
    }
    add_mode(w, entry, named(parts[0], spv::ExecutionModeToString, "mode"),
             parts.size() > 1 ? Words{number_in(parts[1])} : Words{});
  }
}

void require_for_stage(Writer& w, Stage stage) {
  if (stage == Stage::kTessControl || stage == Stage::kTessEvaluation) w.require(Capability::Tessellation);
  if (stage == Stage::kGeometry) w.require(Capability::Geometry);
  if (stage == Stage::kTask || stage == Stage::kMesh) w.require(Capability::MeshShadingEXT, "SPV_EXT_mesh_shader");
  if (is_ray_tracing(stage) && !w.has(Capability::RayTracingNV))
    w.require(Capability::RayTracingKHR, "SPV_KHR_ray_tracing");
}

}  // namespace

void legalize_for_modes(Shader& shader) {
  const auto add = [&](std::string name) {
    if (!has_attribute(shader.attributes, name)) shader.attributes.push_back({std::move(name)});
  };
  if (shader.stage == Stage::kTessControl && !has_attribute(shader.attributes, kVersionAttribute))
    add(cat("OutputVertices.", shader.workgroup_size[0]));
  if (std::ranges::contains(instructions_of(shader), Op::kF2f16Rtne, &Instr::op)) add(cat(kRoundingAttribute, 16));
  for (const auto& function : shader.functions()) {
    for (Instr* instr : function->instructions()) {
      if (instr->op == Op::kStore && instr->variable->storage == Storage::kLocal && has_sized_array(*instr->variable) &&
          instr->srcs().back().def->op == Op::kUndef)
        function->erase(instr);
    }
  }
}

uint32_t choose_minor_version(const Shader& shader) {
  constexpr uint32_t kNewest = 6;
  const std::string* imported = find_attribute(shader.attributes, kVersionAttribute);
  uint32_t minor = imported != nullptr ? std::min(number_in(*imported), kNewest) : 3;
  for (const Instr* instr : instructions_of(shader)) {
    if (instr->is(OpClass::kSubgroup) || instr->is(OpClass::kLane)) minor = std::max(minor, 3U);
    const bool broadcasts = instr->op == Op::kReadInvocation || instr->op == Op::kQuadBroadcast;
    if (broadcasts && !instr->src(1).def->is_const()) minor = std::max(minor, 5U);
    if (imported == nullptr &&
        (instr->op == Op::kForeign ||
         (instr->variable != nullptr && instr->variable->storage == Storage::kShared && instr->variable->aliased)))
      minor = std::max(minor, 4U);
  }
  if (imported == nullptr && shader.stage >= Stage::kTask) minor = std::max(minor, 4U);
  return minor;
}

void require_as_imported(const Shader& shader, Writer& writer) {
  for (const std::string_view name : words_of(shader, kCapabilitiesAttribute)) {
    writer.require(named(name, spv::CapabilityToString, "capability"));
  }
  for (const std::string_view name : words_of(shader, kExtensionsAttribute)) writer.require(name);
}

FloatModes::FloatModes(const Shader& shader) : shader_(shader) {
  std::vector<const Instr*> arithmetic = instructions_of(shader);
  std::erase_if(arithmetic, [](const Instr* instr) { return !computes_floats(*instr); });
  uint32_t unflushed = 0;
  uint32_t unpreserved = 0;
  for (const Instr* instr : arithmetic) {
    const auto [narrowest, widest] = float_widths(*instr);
    used_ |= narrowest | widest;
    (instr->has(kFlush) ? flushed_ : unflushed) |= narrowest;
    (instr->has(kPreserve) ? preserved_ : unpreserved) |= narrowest | widest;
  }
  // The halves that a sampler message takes or gives are converted as it is written.
  for (const Instr* tex : instructions_of(shader_)) {
    const auto is_half = [](const Operand& source) { return source.type().scalar() == kF16; };
    if (tex->op == Op::kTexture && (tex->type.scalar() == kF16 || std::ranges::any_of(tex->srcs(), is_half)))
      unflushed |= 16;
    if (tex->op == Op::kTexture && tex->type.scalar() == kF16 &&
        has_attribute(shader.attributes, cat(kTowardZeroAttribute, 16)))
      refuse("a 16-bit texel under RoundingModeRTZ");
  }
  if ((flushed_ & unflushed) != 0) refuse("flushing denormals in only some instructions of one width");
  for (const uint32_t width : kWidths)
    preserved_ |= has_attribute(shader.attributes, cat(kPreserveAttribute, width)) ? width : 0;
  const uint32_t wanted = std::exchange(preserved_, preserved_ & ~unpreserved);
  uses_masks_ =
      (shader.vulkan_rules && wanted != preserved_) || std::ranges::any_of(arithmetic, [&](const Instr* instr) {
        const auto [narrowest, widest] = float_widths(*instr);
        return mask_of(instr->fast_math) != 0 || (instr->has(kPreserve) && (preserved_ & (narrowest | widest)) == 0);
      });
  for (const Attribute& attribute : shader.attributes)
    uses_masks_ |= attribute.name.starts_with(kFastMathAttribute) || attribute.name.starts_with(kDefaultMaskAttribute);
}

void FloatModes::decorate(Writer& writer, const Instr& instr, Id id) const {
  if (!computes_floats(instr)) return;
  if (uses_masks_) {
    const std::string* own =
        find_attribute(shader_.attributes, cat(kFastMathAttribute, instr.flags & (kExact | kPreserve)));
    writer.require(Capability::FloatControls2, "SPV_KHR_float_controls2");
    // SPIR-V has AllowTransform only together with these two.
    Permissions permitted = permissions_of(instr);
    if (!permits(permitted, kMayContract | kMayReassociate)) permitted &= ~kMayTransform;
    writer.decorate(id, Decoration::FPFastMathMode, {own != nullptr ? number_in(*own) : mask_of(permitted)});
  } else if (instr.has(kExact)) {
    writer.decorate(id, Decoration::NoContraction);
  }
}

// Arithmetic has masks of its own, so these are for the moves. Once there is one, a width without one preserves all.
void FloatModes::declare_defaults(Writer& writer, Id entry) const {
  const FloatRules rules(shader_, shader_.vulkan_rules);
  const auto is_loose = [&](uint32_t width) { return rules.of_moves(static_cast<int>(width)) == kMayIgnoreSpecials; };
  if (!rules.has_masks() && std::ranges::all_of(kWidths, is_loose)) return;
  for (const uint32_t width : kWidths) {
    const std::string* own = find_attribute(shader_.attributes, cat(kDefaultMaskAttribute, width));
    if (own == nullptr && (rules.has_masks() || (is_loose(width) && (used_ & width) == 0))) continue;
    const auto bits = static_cast<int>(width);
    writer.require(Capability::FloatControls2, "SPV_KHR_float_controls2");
    append(writer.entry_point, Code::OpExecutionModeId,
           {entry, word(ExecutionMode::FPFastMathDefault), writer.type(kF32.with_bits(bits)),
            writer.u32(own != nullptr ? number_in(*own) : mask_of(rules.of_moves(bits)))});
  }
}

void FloatModes::declare(Writer& writer, Id entry) const {
  const auto declare = [&](uint32_t widths, ExecutionMode mode, Capability capability) {
    for (const uint32_t width : kWidths) {
      if ((widths & width) == 0) continue;
      writer.require(capability, "SPV_KHR_float_controls", 4);
      add_mode(writer, entry, mode, {width});
    }
  };
  declare(flushed_, ExecutionMode::DenormFlushToZero, Capability::DenormFlushToZero);
  if (!uses_masks_) declare(preserved_, ExecutionMode::SignedZeroInfNanPreserve, Capability::SignedZeroInfNanPreserve);
  if (uses_masks_) declare_defaults(writer, entry);
  uint32_t kept = shader_.open_denormals ? 0 : (used_ == 0 && !shader_.vulkan_rules ? 32 : used_);
  for (const uint32_t width : kWidths)
    kept |= has_attribute(shader_.attributes, cat(kDenormalsAttribute, width)) ? width : 0;
  declare(kept & ~flushed_, ExecutionMode::DenormPreserve, Capability::DenormPreserve);
}

void declare_entry(const Shader& shader, Writer& writer, Variables& variables, Id entry) {
  if (shader.stage != Stage::kFragment && !has_workgroup(shader.stage) &&
      std::ranges::any_of(instructions_of(shader), takes_derivatives))
    refuse("a derivative, or an implicit level of detail, in a stage without quads");
  using enum spv::ExecutionModel;
  const bool is_vulkan = has_attribute(shader.attributes, kMemoryModelAttribute);
  if (is_vulkan) writer.require(Capability::VulkanMemoryModel, "SPV_KHR_vulkan_memory_model", 5);
  if (is_vulkan && std::ranges::contains(instructions_of(shader), kDeviceScope, &Instr::scope))
    writer.require(Capability::VulkanMemoryModelDeviceScope);
  const bool has_addresses = writer.has(Capability::PhysicalStorageBufferAddresses);
  append(writer.entry_point, Code::OpMemoryModel,
         {word(has_addresses ? spv::AddressingModel::PhysicalStorageBuffer64 : spv::AddressingModel::Logical),
          word(is_vulkan ? spv::MemoryModel::Vulkan : spv::MemoryModel::GLSL450)});
  const spv::ExecutionModel model = execution_models()[static_cast<size_t>(shader.stage)];
  require_for_stage(writer, shader.stage);
  const std::string* name = find_attribute(shader.attributes, kEntryAttribute);
  Words operands = with_text({word(model), entry}, name != nullptr ? *name : "main");
  operands.append_range(variables.interface());
  append(writer.entry_point, Code::OpEntryPoint, operands);

  if (has_workgroup(shader.stage)) declare_workgroup(shader, writer, variables, entry);
  if (model == Fragment && !has_attribute(shader.attributes, "OriginLowerLeft"))
    add_mode(writer, entry, ExecutionMode::OriginUpperLeft);
  if (!shader.open_reconvergence) {
    writer.require("SPV_KHR_maximal_reconvergence");
    add_mode(writer, entry, ExecutionMode::MaximallyReconvergesKHR);
  }
  declare_carried(shader, writer, entry);
}

}  // namespace lockstep::spirv
