#include "ir/spirv/export/variables.h"

#include <algorithm>

#include "ir/access.h"
#include "ir/sizes.h"

namespace lockstep::spirv {
namespace {

using Shape = DataType::Shape;

bool is_varying(const Variable& variable) { return variable.is_varying() && !variable.is_stage_data(); }
// An acceleration structure, or the like.
bool is_foreign_descriptor(const Variable& variable) {
  return variable.storage == Storage::kUniform && has_attribute(variable.attributes, kForeignAttribute);
}
bool is_buffer(const Variable& variable) {
  return (variable.storage == Storage::kUniform || variable.storage == Storage::kBuffer) &&
         !is_foreign_descriptor(variable);
}
const DataType& of_one(const Variable& variable) {
  return variable.is_per_vertex() ? variable.type.parts[0] : element_of(variable);
}

bool is_handle(const Variable& variable) {
  return variable.storage == Storage::kTexture || variable.storage == Storage::kSampler ||
         variable.storage == Storage::kImage;
}

bool is_uniform_block(const Variable& variable) { return has_attribute(variable.attributes, kUniformBlockAttribute); }

// Other matrices are written as arrays.
bool is_matrix(const DataType& type) {
  if (type.shape != Shape::kMatrix || type.length < 2 || type.length > kMaxComponents) return false;
  return type.parts[0].value.is_float() && type.parts[0].value.components > 1;
}

bool places_fields_itself(const Variable& variable) {
  DataType usual = of_one(variable);
  lay_out(usual, variable.storage);
  const bool is_block = has_attribute(variable.attributes, kBlockAttribute);
  return usual.shape == Shape::kStruct && (is_block || usual != of_one(variable));
}

template <typename Decorate>
void decorate_carried(std::span<const Attribute> attributes, const Decorate& decorate) {
  for (const Carried& carried : carried_decorations()) {
    if (const std::string* value = find_attribute(attributes, carried.attribute)) {
      decorate(carried.decoration, value->empty() ? Words{} : Words{number_in(*value)});
    }
  }
}

void require_for_builtin(Writer& w, spv::BuiltIn builtin) {
  using enum spv::BuiltIn;
  if (builtin == ClipDistance) w.require(Capability::ClipDistance);
  if (builtin == CullDistance) w.require(Capability::CullDistance);
  if (builtin == SampleId || builtin == SamplePosition) w.require(Capability::SampleRateShading);
  if (builtin == SubgroupId || builtin == NumSubgroups) w.require(Capability::GroupNonUniform);
  if (builtin == ViewIndex) w.require(Capability::MultiView, "SPV_KHR_multiview", 3);
  if (builtin == BaseVertex || builtin == BaseInstance || builtin == DrawIndex) {
    w.require(Capability::DrawParameters, "SPV_KHR_shader_draw_parameters", 3);
  }
}

void require_for_narrow(Writer& w, const Variable& variable, int bits) {
  using enum Capability;
  const bool is_byte = bits == 8;
  const auto require = [&](Capability for_bytes, Capability for_halves) {
    is_byte ? w.require(for_bytes, "SPV_KHR_8bit_storage", 5) : w.require(for_halves, "SPV_KHR_16bit_storage", 3);
  };
  if (variable.storage == Storage::kPush) require(StoragePushConstant8, StoragePushConstant16);
  if (is_uniform_block(variable)) require(UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess);
  if (is_buffer(variable)) require(StorageBuffer8BitAccess, StorageBuffer16BitAccess);
  if (variable.storage == Storage::kMemory) require(StorageBuffer8BitAccess, StorageBuffer16BitAccess);
  if (variable.storage == Storage::kShared && variable.aliased)
    w.require(is_byte ? WorkgroupMemoryExplicitLayout8BitAccessKHR : WorkgroupMemoryExplicitLayout16BitAccessKHR);
  if (is_varying(variable) && is_byte) refuse("an 8-bit input or output");
  if (is_varying(variable)) require(Shader, StorageInputOutput16);
}

void require_for_image(Writer& w, const Variable& image) {
  using enum Capability;
  const bool stored = image.storage == Storage::kImage;
  if (image.dimension == Dimension::k1D) w.require(stored ? Image1D : Sampled1D);
  if (image.dimension == Dimension::kRect) w.require(stored ? ImageRect : SampledRect);
  if (image.dimension == Dimension::kBuffer) w.require(stored ? ImageBuffer : SampledBuffer);
  if (image.dimension == Dimension::kCube && image.arrayed) w.require(stored ? ImageCubeArray : SampledCubeArray);
  if (image.dimension == Dimension::kSubpass) w.require(InputAttachment);
  if (stored && image.multisampled) w.require(StorageImageMultisample);
  if (stored && image.multisampled && image.arrayed) w.require(ImageMSArray);
}

}  // namespace

Variables::Variables(const Shader& shader, Writer& writer)
    : shader_(shader), w_(writer), declared_(shader.variables().size()) {
  std::vector<const Function*> users(declared_.size());
  std::vector<bool> is_shared(declared_.size());
  for (const auto& variable : shader.variables()) {
    declared_[variable->id].is_decorated_volatile = variable->is_volatile && variable->storage != Storage::kMemory &&
                                                    !has_attribute(shader.attributes, kMemoryModelAttribute);
  }
  for (const auto& function : shader.functions()) {
    for (const Instr* instr : function->instructions()) {
      if (instr->variable == nullptr) continue;
      if (instr->has(kPlain)) declared_[instr->variable->id].is_decorated_volatile = false;
      const Function* earlier = std::exchange(users[instr->variable->id], function.get());
      if (earlier != nullptr && earlier != function.get()) is_shared[instr->variable->id] = true;
    }
  }
  for (const auto& variable : shader.variables()) {
    if (variable->storage == Storage::kSpec) declare_spec(*variable);
  }
  for (const auto& variable : shader.variables()) {
    const Function* user = users[variable->id];
    const bool is_by_offset = element_of(*variable).length == kEveryOffset;
    const bool is_optional =
        variable->storage == Storage::kLocal || is_by_offset || has_attribute(variable->attributes, kImplicitAttribute);
    if (variable->storage == Storage::kSpec || (is_optional && user == nullptr)) continue;
    // Its elements overlap, and a driver would try to allocate all of them.
    if (is_by_offset) refuse(cat("memory that is addressed by byte offsets ('", variable->name, "')"));
    if (variable->storage == Storage::kMemory) {
      declare_memory(*variable);
      continue;
    }
    // A local lives for the whole run, and a Function variable for one call.
    const bool fits_one_call = user == &shader.entry() || has_attribute(variable->attributes, kTemporaryAttribute);
    declare(*variable,
            variable->storage == Storage::kLocal && fits_one_call && !is_shared[variable->id] ? user : nullptr);
  }
}

void Variables::declare_spec(const Variable& variable) {
  const Type type = variable.type.value;
  const Id type_id = w_.type(type, is_signed(variable.type));
  const Code as_bool = variable.default_value != 0 ? Code::OpSpecConstantTrue : Code::OpSpecConstantFalse;
  const Id id = type.is_bool() ? w_.declare(as_bool, type_id, {})
                               : w_.declare(Code::OpSpecConstant, type_id,
                                            literal(type, variable.default_value, is_signed(variable.type)));
  w_.decorate(id, Decoration::SpecId, {variable.location});
  if (is_relaxed(variable.precision)) w_.decorate(id, Decoration::RelaxedPrecision);
  w_.name(id, variable.name);
  declared_[variable.id].id = id;
}

Id Variables::size(std::string_view formula) {
  const std::optional<std::vector<SizeStep>> steps = parse_size(formula, shader_);
  if (!steps) refuse(cat("the size '", formula, "'"));
  Words stack;
  Type last;
  for (const SizeStep& step : *steps) {
    if (step.arity() == 0) {
      stack.push_back(step.op == Op::kLoad ? declared_[step.constant->id].id : w_.constant(step.type, {step.number}));
    } else {
      const Twin* twin = find_twin(plain_twins(), step.op, last.is_bool());
      if (twin == nullptr && step.op != Op::kBcsel) refuse(cat("a size computed by ", info(step.op).name));
      Words operands = {word(twin != nullptr ? twin->code : Code::OpSelect)};
      operands.append_range(std::span(stack).last(step.arity()));
      stack.resize(stack.size() - step.arity());
      stack.push_back(w_.shared(Code::OpSpecConstantOp, w_.type(step.type), operands));
    }
    last = step.type;
  }
  return stack[0];
}

Id Variables::foreign_type(const Spelling& type) {
  const std::string& head = type.head;
  if (const std::optional<SignedType> plain = plain_type(type)) return w_.type(plain->type, plain->is_signed);
  if (head == "void") return w_.type(kVoid);
  if (head == "true" || head == "false") return w_.constant(kBool, {head == "true"});
  if (head.contains(':')) return size(head.substr(head.find(':') + 1));
  if (!head.starts_with("Op")) return w_.u32(number_in(head));
  if (head == kMatrixType) w_.require(Capability::CooperativeMatrixKHR, "SPV_KHR_cooperative_matrix");
  if (head == "OpTypeRayQueryKHR" || (head == kAccelerationStructureType && !is_ray_tracing(shader_.stage)))
    w_.require(Capability::RayQueryKHR, "SPV_KHR_ray_query");
  Words operands;
  for (const Spelling& part : type.parts)
    operands.push_back(part.head.starts_with('=') ? part.number(1) : foreign_type(part));
  return w_.shared(named(head, spv::OpToString, "type"), 0, operands);
}

Id Variables::scratch(Id type, uint32_t number) {
  Id& id = scratch_[{type, number}];
  if (id != 0) return id;
  id = w_.declare(Code::OpVariable, w_.pointer(StorageClass::Private, type), {word(StorageClass::Private)});
  if (w_.minor_version() >= 4) interface_.push_back(id);
  return id;
}

StorageClass Variables::storage_of(const Variable& variable, const Function* owner) {
  if (is_handle(variable) || is_foreign_descriptor(variable)) return StorageClass::UniformConstant;
  if (variable.is_stage_data()) return named(variable.builtin, spv::StorageClassToString, "storage class of a payload");
  if (is_varying(variable)) return variable.storage == Storage::kInput ? StorageClass::Input : StorageClass::Output;
  if (variable.storage == Storage::kLocal) return owner != nullptr ? StorageClass::Function : StorageClass::Private;
  if (variable.storage == Storage::kShared) return StorageClass::Workgroup;
  if (variable.storage == Storage::kPush) return StorageClass::PushConstant;
  const bool has_class = w_.minor_version() >= 3 || w_.has("SPV_KHR_storage_buffer_storage_class");
  return is_uniform_block(variable) || !has_class ? StorageClass::Uniform : StorageClass::StorageBuffer;
}

// An address becomes a pointer to a block whose only member is the view, with its decorations.
void Variables::declare_memory(const Variable& variable) {
  w_.require(Capability::PhysicalStorageBufferAddresses, "SPV_KHR_physical_storage_buffer", 5);
  Declared& declared = declared_[variable.id];
  declared.storage = StorageClass::PhysicalStorageBuffer;
  DataType member = variable.type;
  member.attributes = variable.attributes;
  Walk walk{variable, false, true};
  declared.element = convert_block(member, walk, declared);
  declared.pointer_type = w_.pointer(declared.storage, declared.element);
}

void Variables::declare(const Variable& variable, const Function* owner) {
  if (is_varying(variable) && variable.is_per_vertex() != is_arrayed_by_vertex(shader_.stage, variable)) {
    refuse(variable.is_per_vertex() ? "an array of vertices where this stage has none"
                                    : "an array of locations where this stage has one of vertices");
  }
  Declared& declared = declared_[variable.id];
  declared.storage = storage_of(variable, owner);
  declared.owner = owner;
  const bool is_shared_block = variable.storage == Storage::kShared && variable.aliased;
  if (is_shared_block)
    w_.require(Capability::WorkgroupMemoryExplicitLayoutKHR, "SPV_KHR_workgroup_memory_explicit_layout");
  const bool has_layout =
      is_buffer(variable) || variable.storage == Storage::kPush || is_shared_block || variable.builtin == kShaderRecord;
  declared.holds_bools = !has_layout && (!is_varying(variable) || !variable.builtin.empty());
  Walk walk{variable, declared.holds_bools, has_layout};

  const bool is_array = variable.is_descriptor_array() || variable.is_per_vertex();
  const Id length = is_array ? length_of(variable.type, walk) : 0;
  const DataType& element = of_one(variable);
  declared.element = is_handle(variable) ? convert_handle(element, variable, declared)
                     : has_layout        ? convert_block(element, walk, declared)
                                         : convert(element, walk);
  Id type = declared.element;
  if (is_array) {
    if (length == 0) w_.require(Capability::RuntimeDescriptorArray, "SPV_EXT_descriptor_indexing", 5);
    type = array_of(type, length, 0);
  }
  declared.pointer_type = w_.pointer(declared.storage, type);
  Words operands = {word(declared.storage)};
  if (variable.zeroed) operands.push_back(w_.shared(Code::OpConstantNull, type, {}));
  declared.id = owner != nullptr ? w_.new_id() : w_.declare(Code::OpVariable, declared.pointer_type, operands);
  if (owner == nullptr && (is_varying(variable) || w_.minor_version() >= 4)) interface_.push_back(declared.id);
  decorate(variable, declared.id);
  if (is_varying(variable) && variable.builtin.empty()) locate_fields(variable, declared);
}

// In SPIR-V the decoration lets stores round too, which in the IR those that other lanes see do not.
bool Variables::may_relax(const Variable& variable) const {
  return shader_.vulkan_rules || !variable.is_writable() || variable.storage == Storage::kLocal ||
         variable.storage == Storage::kOutput;
}

bool Variables::needs_flat(const Variable& variable, const DataType& type,
                           std::span<const Attribute> attributes) const {
  return shader_.stage == Stage::kFragment && variable.storage == Storage::kInput && is_always_flat(type) &&
         !variable.is_per_vertex() && !has_attribute(attributes, "Flat") &&
         !(type.value.is_bool() && !variable.builtin.empty());
}

void Variables::decorate(const Variable& variable, Id id) {
  w_.name(id, variable.name);
  decorate_carried(variable.attributes,
                   [&](Decoration what, const Words& operands) { w_.decorate(id, what, operands); });
  if (is_relaxed(variable.precision) && may_relax(variable)) w_.decorate(id, Decoration::RelaxedPrecision);
  if (variable.aliased) w_.decorate(id, Decoration::Aliased);
  if (declared_[variable.id].is_decorated_volatile) w_.decorate(id, Decoration::Volatile);
  if (has_attribute(variable.attributes, "PerVertexKHR") || variable.builtin == "BaryCoordKHR" ||
      variable.builtin == "BaryCoordNoPerspKHR")
    w_.require(Capability::FragmentBarycentricKHR,
               w_.has("SPV_NV_fragment_shader_barycentric") ? "" : "SPV_KHR_fragment_shader_barycentric");
  // NVIDIA's instructions find a payload by this.
  if (variable.builtin == kRayPayload || variable.builtin == kCallableData)
    w_.decorate(id, Decoration::Location, {variable.id});
  if (needs_flat(variable, variable.type, variable.attributes)) w_.decorate(id, Decoration::Flat);
  if (has_attribute(variable.attributes, "Sample")) w_.require(Capability::SampleRateShading);
  if (is_buffer(variable) || is_handle(variable) || is_foreign_descriptor(variable)) {
    w_.decorate(id, Decoration::DescriptorSet, {variable.set});
    w_.decorate(id, Decoration::Binding, {variable.binding});
  }
  if (is_varying(variable) && !variable.builtin.empty()) {
    const spv::BuiltIn builtin = named(variable.builtin, spv::BuiltInToString, "built-in");
    require_for_builtin(w_, builtin);
    w_.decorate(id, Decoration::BuiltIn, {word(builtin)});
  }
}

void Variables::locate_fields(const Variable& variable, const Declared& declared) {
  if (!places_fields_itself(variable)) {
    w_.decorate(declared.id, Decoration::Location, {variable.location});
    if (variable.component != 0) w_.decorate(declared.id, Decoration::Component, {variable.component});
    return;
  }
  w_.decorate(declared.element, Decoration::Block);
  for (uint32_t member = 0; member < of_one(variable).parts.size(); ++member) {
    const auto address = static_cast<uint32_t>(variable.base_address() + of_one(variable).parts[member].offset);
    w_.decorate_member(declared.element, member, Decoration::Location, {address / kLocationBytes});
    const uint32_t component = address % kLocationBytes / 4;
    if (component != 0) w_.decorate_member(declared.element, member, Decoration::Component, {component});
  }
}

// 0 for an array without a length.
Id Variables::length_of(const DataType& array, Walk& walk) {
  if (array.shape == Shape::kArray) {
    const std::string* formula = find_attribute(walk.variable.attributes, cat(kLengthAttribute, walk.arrays++));
    if (formula != nullptr) return size(*formula);
  }
  return array.length == 0 ? 0 : w_.u32(array.length);
}

Id Variables::array_of(Id element, Id length, uint64_t stride) {
  const Id id = length == 0 ? w_.declare(Code::OpTypeRuntimeArray, 0, {element})
                            : w_.declare(Code::OpTypeArray, 0, {element, length});
  if (stride != 0) w_.decorate(id, Decoration::ArrayStride, {static_cast<uint32_t>(stride)});
  return id;
}

Id Variables::convert_value(const DataType& type, const Walk& walk) {
  if (walk.foreign != nullptr) return foreign_type(spelling_in(*walk.foreign));
  if (type.value.bits == 8 || type.value.bits == 16) require_for_narrow(w_, walk.variable, type.value.bits);
  if (type.value.is_bool() && !walk.holds_bools) return w_.type(kI32.with_components(type.value.components));
  return w_.type(type.value, is_signed(type));
}

Id Variables::convert(const DataType& type, Walk& walk) {
  if (type.shape == Shape::kStruct) return convert_struct(type, walk);
  if (is_matrix(type)) return w_.shared(Code::OpTypeMatrix, 0, {convert_value(type.parts[0], walk), type.length});
  if (type.shape != Shape::kValue) {
    const Id length = length_of(type, walk);
    return array_of(convert(type.parts[0], walk), length, walk.has_layout ? type.stride : 0);
  }
  if (walk.has_layout && type.value.components > 1 && std::cmp_not_equal(type.stride, type.value.scalar_bytes())) {
    refuse("a vector with gaps between its components");
  }
  return convert_value(type, walk);
}

Id Variables::convert_struct(const DataType& type, Walk& walk) {
  Words fields;
  for (const DataType& field : type.parts) {
    walk.foreign = find_attribute(field.attributes, kForeignAttribute);
    fields.push_back(convert(field, walk));
  }
  const Id id = w_.declare(Code::OpTypeStruct, 0, fields);
  for (uint32_t member = 0; member < fields.size(); ++member) decorate_field(id, member, type.parts[member], walk);
  return id;
}

void Variables::decorate_field(Id id, uint32_t member, const DataType& field, const Walk& walk) {
  const auto decorate = [&](Decoration what, const Words& operands = {}) {
    w_.decorate_member(id, member, what, operands);
  };
  w_.name_member(id, member, field.name);
  decorate_carried(field.attributes, decorate);
  if (is_relaxed(field.precision) && may_relax(walk.variable)) decorate(Decoration::RelaxedPrecision);
  if (needs_flat(walk.variable, field, field.attributes)) decorate(Decoration::Flat);
  if (!walk.has_layout) return;
  decorate(Decoration::Offset, {field.offset});
  const DataType* inner = &field;
  while (inner->shape == Shape::kArray) inner = inner->parts.data();
  if (!is_matrix(*inner)) return;
  const DataType& column = inner->parts[0];
  const bool row_major = std::cmp_not_equal(column.stride, column.value.scalar_bytes());
  decorate(row_major ? Decoration::RowMajor : Decoration::ColMajor);
  decorate(Decoration::MatrixStride, {static_cast<uint32_t>(row_major ? column.stride : inner->stride)});
}

Id Variables::convert_block(const DataType& type, Walk& walk, Declared& declared) {
  const Variable& variable = walk.variable;
  declared.is_wrapped = type.shape != Shape::kStruct;
  const DataType block = declared.is_wrapped ? DataType::structure({type}) : type;
  const Id id = convert_struct(block, walk);
  const bool is_storage = is_buffer(variable) && !is_uniform_block(variable);
  w_.decorate(id,
              is_storage && declared.storage == StorageClass::Uniform ? Decoration::BufferBlock : Decoration::Block);
  for (uint32_t member = 0; is_storage && variable.storage == Storage::kUniform && member < block.parts.size();
       ++member) {
    if (!has_attribute(block.parts[member].attributes, "spirv.NonWritable"))
      w_.decorate_member(id, member, Decoration::NonWritable);
  }
  return id;
}

Id Variables::convert_handle(const DataType& texel, const Variable& variable, Declared& declared) {
  if (variable.storage == Storage::kSampler) return w_.shared(Code::OpTypeSampler, 0, {});
  require_for_image(w_, variable);
  const std::string* depth = find_attribute(variable.attributes, kDepthAttribute);
  const std::string* format = find_attribute(variable.attributes, kFormatAttribute);
  const bool is_sampled = variable.storage == Storage::kTexture && variable.dimension != Dimension::kSubpass;
  declared.image = w_.shared(
      Code::OpTypeImage, 0,
      {w_.type(texel.value.scalar(), is_signed(texel)), word(dimensions()[static_cast<size_t>(variable.dimension)]),
       depth != nullptr ? number_in(*depth) : 0, variable.arrayed, variable.multisampled, is_sampled ? 1U : 2U,
       format != nullptr ? word(named(*format, spv::ImageFormatToString, "image format")) : 0});
  const bool is_combined =
      is_sampled && !has_attribute(variable.attributes, kSeparateAttribute) && variable.dimension != Dimension::kBuffer;
  return is_combined ? w_.shared(Code::OpTypeSampledImage, 0, {declared.image}) : declared.image;
}

Id Variables::lane_builtin(Op op, Type type) {
  Id& id = lane_builtins_[op];
  if (id != 0) return id;
  w_.require(type == kI32 ? Capability::GroupNonUniform : Capability::GroupNonUniformBallot);
  id = w_.declare(Code::OpVariable, w_.pointer(StorageClass::Input, w_.type(type)), {word(StorageClass::Input)});
  w_.decorate(id, Decoration::BuiltIn, {word(std::ranges::find(lane_twins(), op, &LaneTwin::op)->builtin)});
  if (shader_.stage == Stage::kFragment) w_.decorate(id, Decoration::Flat);
  interface_.push_back(id);
  return id;
}

}  // namespace lockstep::spirv
