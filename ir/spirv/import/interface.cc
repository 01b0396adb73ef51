#include "ir/spirv/import/interface.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "ir/coherence.h"
#include "ir/sizes.h"
#include "ir/spirv/import/features.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

uint64_t binding_of(const Module& module, Id id) {
  return uint64_t{module.find(id, Decoration::DescriptorSet).value_or(0)} << 32 |
         module.find(id, Decoration::Binding).value_or(0);
}

// As lay_out() would measure it if nothing could overflow.
double rough_size(const DataType& type) {
  double size = type.shape == DataType::Shape::kValue ? 32 : 0;
  for (const DataType& part : type.parts) size += rough_size(part);
  return size * std::max(type.length, 1U);
}

void lay_out_own(Variable& variable) {
  if (rough_size(variable.type) > 0x1p31) refuse("a variable of more than 2 GiB");
  lay_out(variable.type, variable.storage);
}

// The first byte beyond it.
uint64_t end_of(const DataType& type) {
  if (type.shape == DataType::Shape::kValue)
    return ((type.value.components - 1) * type.stride) + type.value.scalar_bytes();
  uint64_t end = 0;
  for (const DataType& part : type.parts) end = std::max(end, part.offset + end_of(part));
  return end + ((std::max(type.length, 1U) - 1) * type.stride);
}

void drop_implied_flat(const DataType& type, std::vector<Attribute>& attributes) {
  if (is_always_flat(type)) std::erase(attributes, Attribute{"Flat"});
}

}  // namespace

std::optional<Op> lane_op(const Module& module, Id variable) {
  const auto builtin = module.find(variable, Decoration::BuiltIn);
  if (!builtin) return std::nullopt;
  for (const LaneTwin& twin : lane_twins()) {
    if (twin.builtin == static_cast<spv::BuiltIn>(*builtin)) return twin.op;
  }
  const bool is_helper = static_cast<spv::BuiltIn>(*builtin) == spv::BuiltIn::HelperInvocation;
  return is_helper && module.has(variable, Decoration::Volatile) ? std::optional(Op::kIsHelper) : std::nullopt;
}

Interface::Interface(const Module& module, const Inst& entry, Shader& shader)
    : module_(module),
      shader_(shader),
      has_precisions_(module.uses(Decoration::RelaxedPrecision)),
      types_(module, shader, specs_) {
  for (const Inst& inst : module.globals()) {
    if (inst.result != 0 && module.has(inst.result, Decoration::SpecId)) declare_spec(inst);
  }
  std::vector<const Inst*> variables = module.globals(Code::OpVariable);
  variables.append_range(module.globals(Code::OpUntypedVariableKHR));
  for (const Inst* inst : variables) {
    if (storage_of(inst->result) == Storage::kBuffer && !is_read_only(inst->result)) {
      written_bindings_.insert(binding_of(module, inst->result));
    }
  }
  // Before SPIR-V 1.4 an entry point lists only its inputs and outputs.
  listed_.insert_range(entry.args.subspan(3 + (entry.text(2).size() / 4)));
  const bool is_alone = module.globals(Code::OpEntryPoint).size() == 1;
  for (const Inst* inst : variables) {
    const Id id = inst->result;
    const Storage storage = storage_of(inst->result);
    if (storage == Storage::kLocal || is_builtin_block(id) || lane_op(module, id)) continue;
    if (listed_.contains(id) || (is_alone && is_own(id))) global(id);
  }
  if (has_workgroup(shader.stage)) read_workgroup_size(entry);
}

Storage Interface::storage_of(Id id) const {
  const auto storage = static_cast<StorageClass>(module_.def(id)[0]);
  const Stage stage = shader_.stage;
  switch (storage) {
    case StorageClass::Input:
    case StorageClass::ShaderRecordBufferKHR:
      return Storage::kInput;
    case StorageClass::Output:
      return stage == Stage::kTessControl || stage == Stage::kMesh ? Storage::kGroupOutput : Storage::kOutput;
    case StorageClass::TaskPayloadWorkgroupEXT:
      return stage == Stage::kTask ? Storage::kGroupOutput : Storage::kInput;
    case StorageClass::HitAttributeKHR:
      return stage == Stage::kIntersection ? Storage::kPayload : Storage::kInput;
    case StorageClass::RayPayloadKHR:
    case StorageClass::IncomingRayPayloadKHR:
    case StorageClass::CallableDataKHR:
    case StorageClass::IncomingCallableDataKHR:
      return Storage::kPayload;
    case StorageClass::Private:
      return Storage::kLocal;
    case StorageClass::Workgroup:
      return Storage::kShared;
    case StorageClass::PushConstant:
      return Storage::kPush;
    case StorageClass::Uniform:
    case StorageClass::StorageBuffer:
      return Storage::kBuffer;
    case StorageClass::UniformConstant:
      return Storage::kTexture;
    default:
      refuse(cat("storage class ", spv::StorageClassToString(storage)));
  }
}

Id Interface::pointee(Id id) const {
  const Inst& variable = module_.def(id);
  return variable.code == Code::OpUntypedVariableKHR ? variable[1] : module_.type_of(id)[1];
}

void Interface::declare_spec(const Inst& constant) {
  Variable variable{.name = module_.name_of(constant.result),
                    .storage = Storage::kSpec,
                    .precision = precision_of(constant.result),
                    .location = *module_.find(constant.result, Decoration::SpecId),
                    .default_value = module_.bits_of(constant)};
  variable.type = types_.data_type(constant.type, variable);
  if (variable.name.empty()) variable.name = cat("spec", variable.location);
  // glslang declares a workgroup size and a named constant with one id apart. They are one value once it is given, but
  // until then each has its own default, so a proof takes those.
  for (const auto& [id, other] : specs_) {
    if (other->location != variable.location) continue;
    if (other->type.value != variable.type.value) refuse("specialisation constants of two types with one SpecId");
    if (other->default_value != variable.default_value) other->pinned = true;
    if (!std::ranges::equal(module_.def(id).args, constant.args) &&
        !has_attribute(other->attributes, kTwoDefaultsAttribute))
      other->attributes.push_back({std::string(kTwoDefaultsAttribute)});
    if (other->default_value != variable.default_value || other->type != variable.type) continue;
    specs_[constant.result] = other;
    return;
  }
  specs_[constant.result] = shader_.add_variable(std::move(variable));
}

void Interface::read_workgroup_size(const Inst& entry) {
  std::span<const uint32_t> constants;
  for (const Inst* mode : modes_of(module_, entry)) {
    if (static_cast<ExecutionMode>((*mode)[1]) == ExecutionMode::LocalSize) {
      shader_.workgroup_size = {(*mode)[2], (*mode)[3], (*mode)[4]};
    }
    if (static_cast<ExecutionMode>((*mode)[1]) == ExecutionMode::LocalSizeId) constants = mode->args.subspan(2);
  }
  for (const Inst& inst : module_.globals()) {
    const bool is_composite = inst.code == Code::OpConstantComposite || inst.code == Code::OpSpecConstantComposite;
    if (is_composite && module_.has(inst.result, Decoration::BuiltIn)) constants = inst.args;
  }
  for (size_t axis = 0; axis < std::min<size_t>(constants.size(), 3); ++axis) {
    std::string formula;
    shader_.workgroup_size[axis] = types_.size(constants[axis], formula);
    if (!formula.empty()) shader_.attributes.push_back({cat(kSizeAttribute, axis), formula});
  }
}

Variable* Interface::spec(Id constant) const {
  const auto found = specs_.find(constant);
  return found == specs_.end() ? nullptr : found->second;
}

Precision Interface::precision_of(Id id, uint32_t member) const {
  if (module_.has(id, Decoration::RelaxedPrecision, member)) return Precision::kMedium;
  return has_precisions_ ? Precision::kHigh : Precision::kNone;
}

bool Interface::is_builtin_block(Id id) const {
  return module_.has(without_arrays(pointee(id)), Decoration::BuiltIn, 0);
}

bool Interface::is_own(Id id) const {
  const auto storage = static_cast<StorageClass>(module_.def(id)[0]);
  return listed_.contains(id) || (storage != StorageClass::Input && storage != StorageClass::Output);
}

bool Interface::is_read_only(Id id) const {
  const Id block = without_arrays(pointee(id));
  const bool is_uniform = static_cast<StorageClass>(module_.def(id)[0]) == StorageClass::Uniform;
  if (is_uniform && !module_.has(block, Decoration::BufferBlock)) return true;
  if (module_.has(id, Decoration::NonWritable)) return true;
  for (uint32_t member = 0; member < module_.def(block).args.size(); ++member) {
    if (!module_.has(block, Decoration::NonWritable, member)) return false;
  }
  return true;
}

Variable* Interface::global(Id id, uint32_t member) {
  Variable*& variable = globals_[{id, member}];
  if (variable == nullptr) variable = shader_.add_variable(describe(id, member));
  return variable;
}

Variable Interface::describe(Id id, uint32_t member) {
  const bool is_whole = member == Module::kWhole;
  const Id decorated = is_whole ? id : without_arrays(pointee(id));
  const Id type = is_whole ? pointee(id) : types_.part(decorated, member);
  const auto storage_class = static_cast<StorageClass>(module_.def(id)[0]);
  Variable variable{.name = module_.name_of(decorated, member),
                    .storage = storage_of(id),
                    .precision = precision_of(decorated, member),
                    .set = module_.find(id, Decoration::DescriptorSet).value_or(0),
                    .binding = module_.find(id, Decoration::Binding).value_or(0),
                    .aliased = module_.has(id, Decoration::Aliased),
                    .is_volatile = module_.has(decorated, Decoration::Volatile, member),
                    .attributes = types_.attributes(decorated, member)};
  if (variable.storage == Storage::kLocal && types_.is_handle(without_arrays(type)))
    variable.precision = precision_of(0);
  variable.type = types_.data_type(type, variable);
  if (variable.name.empty()) variable.name = module_.name_of(without_arrays(type));
  if (const auto builtin = module_.find(decorated, Decoration::BuiltIn, member)) {
    if (const std::string name = untreated(WordKind::kBuiltIn, *builtin); !name.empty()) refuse(name);
    variable.builtin = spv::BuiltInToString(static_cast<spv::BuiltIn>(*builtin));
    if (variable.name.empty()) variable.name = variable.builtin;
    // It changes with each intersection that is accepted.
    variable.is_volatile |= variable.builtin == "RayTmaxKHR" && shader_.stage == Stage::kIntersection;
  }
  if (!is_whole && decorated != pointee(id)) {
    types_.has_unrolled |= has_sized_array(variable);
    std::erase_if(variable.attributes, [](const Attribute& each) { return each.name.starts_with(kLengthAttribute); });
    variable.type = DataType::array(std::move(variable.type), types_.part_count(pointee(id)));
    if (module_.has(id, Decoration::PerPrimitiveEXT) && !has_attribute(variable.attributes, "PerPrimitiveEXT"))
      variable.attributes.push_back({"PerPrimitiveEXT"});
  }

  if (storage_class == StorageClass::Input || storage_class == StorageClass::Output) {
    describe_varying(id, type, variable);
  } else if (variable.is_varying() || variable.storage == Storage::kPayload) {
    variable.builtin = spv::StorageClassToString(storage_class);
    variable.set = variable.binding = 0;
    if (storage_class != StorageClass::ShaderRecordBufferKHR) lay_out_own(variable);
  } else if (variable.storage == Storage::kLocal || variable.storage == Storage::kShared) {
    // SPV_KHR_workgroup_memory_explicit_layout: all blocks start at the same address.
    variable.aliased = variable.storage == Storage::kShared && module_.has(type, Decoration::Block);
    variable.zeroed = variable.storage == Storage::kShared &&
                      module_.def(id).args.size() > (module_.def(id).code == Code::OpVariable ? 1 : 2);
    if (variable.aliased && variable.zeroed) refuse("a block of shared memory with an initial value");
    if (!variable.aliased) lay_out_own(variable);
    return variable;
  } else if (variable.storage != Storage::kPush) {
    if (variable.type.shape == DataType::Shape::kArray) {
      if (variable.type.parts[0].shape == DataType::Shape::kArray) refuse("an array of arrays of descriptors");
      variable.type.stride = kDescriptorStride;
    }
    variable.storage == Storage::kBuffer ? describe_buffer(id, without_arrays(type), variable)
                                         : describe_handle(without_arrays(type), variable);
  }
  if (variable.aliased && variable.storage != Storage::kBuffer) refuse("decoration Aliased on what is not a buffer");
  return variable;
}

void Interface::describe_varying(Id id, Id type, Variable& variable) const {
  // glslang puts this on the members of a block.
  DataType* block = &variable.type;
  while (block->shape == DataType::Shape::kArray) block = block->parts.data();
  for (DataType& field : block->parts) {
    if (std::erase(field.attributes, Attribute{"Patch"}) != 0 && !has_attribute(variable.attributes, "Patch"))
      variable.attributes.push_back({"Patch"});
  }
  if (is_arrayed_by_vertex(shader_.stage, variable)) variable.type.stride = kVertexStride;
  lay_out_own(variable);
  if (shader_.stage == Stage::kFragment && variable.storage == Storage::kInput) {
    drop_implied_flat(variable.type, variable.attributes);
    for (DataType& field : variable.type.parts) drop_implied_flat(field, field.attributes);
  }
  if (variable.builtin.empty()) locate_fields(id, variable.is_per_vertex() ? types_.part(type, 0) : type, variable);
}

void Interface::locate_fields(Id id, Id type, Variable& variable) const {
  DataType& element = variable.is_per_vertex() ? variable.type.parts[0] : variable.type;
  const Id inner = without_arrays(type);
  if (module_.has(inner, Decoration::Block)) variable.attributes.push_back({std::string(kBlockAttribute)});
  const std::optional<uint32_t> location = module_.find(id, Decoration::Location);
  variable.location = location.value_or(0);
  variable.component = module_.find(id, Decoration::Component).value_or(0);

  // A member without a location of its own follows the one before it.
  const bool is_struct = module_.def(inner).code == Code::OpTypeStruct;
  std::vector<uint64_t> addresses;
  uint64_t next = uint64_t{variable.location} * kLocationBytes;
  for (uint32_t member = 0; is_struct && member < module_.def(inner).args.size(); ++member) {
    const std::optional<uint32_t> own = module_.find(inner, Decoration::Location, member);
    if (own && inner != type) refuse("an array of blocks whose members have locations");
    if (inner != type) continue;
    if (own) next = uint64_t{*own} * kLocationBytes;
    addresses.push_back(next + (uint64_t{4} * module_.find(inner, Decoration::Component, member).value_or(0)));
    DataType field = element.parts[member];
    next += lay_out(field, variable.storage);
  }
  if (!location && !module_.has(inner, Decoration::Location, 0)) refuse("an input or output without a location");
  if (addresses.empty()) return;
  variable.location = static_cast<uint32_t>(std::ranges::min(addresses) / kLocationBytes);
  for (size_t i = 0; i < addresses.size(); ++i) {
    element.parts[i].offset = static_cast<uint32_t>(addresses[i] - variable.base_address());
  }
}

void Interface::describe_buffer(Id id, Id block, Variable& variable) const {
  if (module_.def(block).code != Code::OpTypeStruct) refuse("a buffer that is not a block");
  if (static_cast<StorageClass>(module_.def(id)[0]) == StorageClass::Uniform && module_.has(block, Decoration::Block)) {
    variable.attributes.push_back({std::string(kUniformBlockAttribute)});
  }
  // glslang repeats a block's qualifiers on each member.
  for (DataType& field : (variable.is_descriptor_array() ? variable.type.parts[0] : variable.type).parts) {
    std::erase_if(field.attributes, [&](const Attribute& each) {
      return each.name.starts_with("spirv.") && std::ranges::contains(variable.attributes, each);
    });
  }
  const bool is_coherent = !has_attribute(variable.attributes, kUniformBlockAttribute) &&
                           (has_attribute(variable.attributes, "Coherent") ||
                            std::ranges::any_of(element_of(variable).parts, [](const DataType& field) {
                              return has_attribute(field.attributes, "Coherent");
                            }));
  const bool may_change =
      variable.aliased || variable.is_volatile || is_coherent || written_bindings_.contains(binding_of(module_, id));
  if (!may_change) variable.storage = Storage::kUniform;
}

void Interface::describe_handle(Id type, Variable& variable) const {
  const Inst& inst = module_.def(type);
  if (inst.code == Code::OpTypeSampler || types_.is_opaque(type)) {
    variable.storage = types_.is_opaque(type) ? Storage::kUniform : Storage::kSampler;
    return;
  }
  const Inst& image = inst.code == Code::OpTypeSampledImage ? module_.def(inst[0]) : inst;
  if (image.code != Code::OpTypeImage) refuse("a uniform outside a block");
  const auto dimension = std::ranges::find(dimensions(), static_cast<spv::Dim>(image[1]));
  if (dimension == dimensions().end())
    refuse(cat("image dimension ", spv::DimToString(static_cast<spv::Dim>(image[1]))));
  variable.dimension = static_cast<Dimension>(dimension - dimensions().begin());
  variable.arrayed = image[3] != 0;
  variable.multisampled = image[4] != 0;
  if (image[5] == 0) refuse("an image that is neither sampled nor storage");
  if (image[5] == 2 && variable.dimension != Dimension::kSubpass) {
    variable.storage = Storage::kImage;
  } else if (inst.code == Code::OpTypeImage) {
    variable.attributes.push_back({std::string(kSeparateAttribute)});
  }
  if (image[2] != 0) variable.attributes.push_back({std::string(kDepthAttribute), cat(image[2])});
  if (image[6] != 0) {
    variable.attributes.push_back(
        {std::string(kFormatAttribute), spv::ImageFormatToString(static_cast<spv::ImageFormat>(image[6]))});
  }
}

Variable* Interface::local(Id type, Id source) {
  Variable variable{.name = module_.name_of(source),
                    .precision = precision_of(types_.is_handle(without_arrays(type)) ? 0 : source),
                    .is_volatile = module_.has(source, Decoration::Volatile)};
  variable.type = types_.data_type(type, variable);
  lay_out_own(variable);
  return shader_.add_variable(std::move(variable));
}

Variable* Interface::frag_coord() {
  for (const auto& variable : shader_.variables()) {
    if (variable->builtin == "FragCoord") return variable.get();
  }
  return shader_.add_variable({.name = "gl_FragCoord",
                               .storage = Storage::kInput,
                               .type = DataType::of(kF32.with_components(4)),
                               .precision = precision_of(0),
                               .builtin = "FragCoord",
                               .attributes = {{std::string(kImplicitAttribute)}}});
}

Variable* Interface::view(Variable variable, bool is_coherent) {
  if (is_coherent && !has_attribute(variable.attributes, "Coherent")) variable.attributes.push_back({"Coherent"});
  Variable*& known = views_[cat(variable.space(), variable.name, int{is_coherent}, int{variable.is_volatile})];
  if (known == nullptr) known = shader_.add_variable(std::move(variable));
  return known;
}

Variable* Interface::memory_view(Type type, bool is_coherent, bool is_volatile) {
  Variable variable{.name = cat("memory_", to_string(type)),
                    .storage = Storage::kMemory,
                    .type = DataType::of(type),
                    .precision = precision_of(0),
                    .is_volatile = is_volatile};
  variable.type.is_unsigned = type.is_int();
  return view(std::move(variable), is_coherent);
}

Variable* Interface::byte_view(const Variable& whole, Type scalar, bool is_coherent, bool is_volatile) {
  Variable variable = whole;
  variable.name += cat("_as_", to_string(scalar));
  variable.is_volatile |= is_volatile;
  std::erase_if(variable.attributes, [](const Attribute& each) { return each.name.starts_with(kLengthAttribute); });
  DataType cells = DataType::array(DataType::of(scalar), 0);
  cells.name = "cells";
  cells.stride = scalar.scalar_bytes();
  cells.parts[0].is_unsigned = scalar.is_int();
  // Only a storage buffer reaches as far as its descriptor does.
  if (semantics_of(whole) != kBufferMemory || has_attribute(whole.attributes, kUniformBlockAttribute)) {
    types_.has_unrolled |= has_sized_array(whole);
    cells.length = std::max<uint32_t>(end_of(element_of(whole)) / cells.stride, 1);
  }
  (whole.is_descriptor_array() ? variable.type.parts[0] : variable.type) = DataType::structure({std::move(cells)});
  return view(std::move(variable), is_coherent);
}

Variable* Interface::find_payload(StorageClass storage, std::optional<uint32_t> location) {
  for (const Inst* inst : module_.globals(Code::OpVariable)) {
    const bool may_be_used = listed_.contains(inst->result) || module_.minor_version() < 4;
    if (static_cast<StorageClass>((*inst)[0]) == storage && may_be_used &&
        (!location || location == module_.find(inst->result, Decoration::Location)))
      return global(inst->result);
  }
  return nullptr;
}

void Interface::finish() {
  std::vector<bool> used(shader_.variables().size());
  for (const Instr* instr : shader_.entry().instructions()) {
    if (instr->variable != nullptr) used[instr->variable->id] = true;
  }
  for (size_t id = used.size(); id-- > 0;) {
    const Variable* variable = shader_.variables()[id].get();
    const bool is_private = variable->storage == Storage::kShared || variable->storage == Storage::kLocal ||
                            variable->storage == Storage::kMemory ||
                            (variable->storage == Storage::kPayload && !variable->is_incoming_payload());
    if (is_private && !used[id]) shader_.remove_variable(variable);
  }
  for (const auto& [id, spec] : specs_) {
    for (const auto& [other_id, other] : specs_) spec->pinned |= other->pinned && other->location == spec->location;
  }
  std::unordered_map<std::string, int> taken;
  for (const auto& variable : shader_.variables()) {
    const std::string stem = variable->name.empty() ? "var" : variable->name;
    variable->name = stem;
    while (!taken.try_emplace(variable->name, 0).second) variable->name = cat(stem, '_', ++taken[stem]);
  }
  if (types_.has_unrolled) shader_.attributes.push_back({std::string(kUnrolledAttribute)});
  std::ranges::sort(shader_.attributes, {}, &Attribute::name);
}

}  // namespace lockstep::spirv
