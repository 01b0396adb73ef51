#include "ir/spirv/export/variables.h"

#include <algorithm>

namespace lockstep::spirv {
namespace {

using Shape = DataType::Shape;

bool is_varying(const Variable& variable) {
  return variable.storage == Storage::kInput || variable.storage == Storage::kOutput;
}

bool is_buffer(const Variable& variable) {
  return variable.storage == Storage::kUniform || variable.storage == Storage::kBuffer;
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
  DataType usual = variable.type;
  lay_out(usual, variable.storage);
  const bool is_block = has_attribute(variable.attributes, kBlockAttribute);
  return usual.shape == Shape::kStruct && (is_block || usual != variable.type);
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
  for (const auto& function : shader.functions()) {
    for (const Instr* instr : function->instructions()) {
      if (instr->variable == nullptr) continue;
      const Function* earlier = std::exchange(users[instr->variable->id], function.get());
      if (earlier != nullptr && earlier != function.get()) is_shared[instr->variable->id] = true;
    }
  }
  for (const auto& variable : shader.variables()) {
    if (variable->storage == Storage::kSpec) declare_spec(*variable);
  }
  for (const auto& variable : shader.variables()) {
    const Function* user = users[variable->id];
    const bool is_optional =
        variable->storage == Storage::kLocal || has_attribute(variable->attributes, kImplicitAttribute);
    if (variable->storage == Storage::kSpec || (is_optional && user == nullptr)) continue;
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
  Words stack;
  for (const std::string_view item : split(formula, ' ')) {
    if (item.starts_with('o') && stack.size() >= 2) {
      const Words operands = {number_in(item.substr(1)), stack[stack.size() - 2], stack.back()};
      stack.pop_back();
      stack.back() = w_.shared(Code::OpSpecConstantOp, w_.type(kI32), operands);
    } else if (item.starts_with('s')) {
      const std::vector<std::string_view> parts = split(item.substr(1), '.');
      const auto spec = std::ranges::find_if(shader_.variables(), [&](const auto& variable) {
        return variable->storage == Storage::kSpec && variable->location == number_in(parts[0]) &&
               (parts.size() == 1 || variable->id == number_in(parts[1]));
      });
      if (spec == shader_.variables().end()) refuse("a size whose specialisation constant is gone");
      stack.push_back(declared_[(*spec)->id].id);
    } else {
      stack.push_back(w_.u32(number_in(item)));
    }
  }
  if (stack.size() != 1) refuse(cat("the size '", formula, "'"));
  return stack[0];
}

StorageClass Variables::storage_of(const Variable& variable, const Function* owner) {
  if (is_handle(variable)) return StorageClass::UniformConstant;
  if (is_varying(variable)) return variable.storage == Storage::kInput ? StorageClass::Input : StorageClass::Output;
  if (variable.storage == Storage::kLocal) return owner != nullptr ? StorageClass::Function : StorageClass::Private;
  if (variable.storage == Storage::kShared) return StorageClass::Workgroup;
  if (variable.storage == Storage::kPush) return StorageClass::PushConstant;
  const bool has_class = w_.minor_version() >= 3 || w_.has("SPV_KHR_storage_buffer_storage_class");
  return is_uniform_block(variable) || !has_class ? StorageClass::Uniform : StorageClass::StorageBuffer;
}

void Variables::declare(const Variable& variable, const Function* owner) {
  Declared& declared = declared_[variable.id];
  declared.storage = storage_of(variable, owner);
  declared.owner = owner;
  const bool has_layout = is_buffer(variable) || variable.storage == Storage::kPush;
  declared.holds_bools = !has_layout && (!is_varying(variable) || !variable.builtin.empty());
  Walk walk{variable, declared.holds_bools, has_layout};
  const Id descriptors = variable.is_descriptor_array() ? length_of(variable.type, walk) : 0;
  const DataType& element = element_of(variable);
  declared.element = is_handle(variable) ? convert_handle(element, variable, declared)
                     : has_layout        ? convert_block(element, walk, declared)
                                         : convert(element, walk);
  Id type = declared.element;
  if (variable.is_descriptor_array()) {
    if (descriptors == 0) w_.require(Capability::RuntimeDescriptorArray, "SPV_EXT_descriptor_indexing", 5);
    type = array_of(type, descriptors, 0);
  }
  declared.pointer_type = w_.pointer(declared.storage, type);
  declared.id =
      owner != nullptr ? w_.new_id() : w_.declare(Code::OpVariable, declared.pointer_type, {word(declared.storage)});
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
         !has_attribute(attributes, "Flat") && !(type.value.is_bool() && !variable.builtin.empty());
}

void Variables::decorate(const Variable& variable, Id id) {
  w_.name(id, variable.name);
  decorate_carried(variable.attributes,
                   [&](Decoration what, const Words& operands) { w_.decorate(id, what, operands); });
  if (is_relaxed(variable.precision) && may_relax(variable)) w_.decorate(id, Decoration::RelaxedPrecision);
  if (variable.aliased) w_.decorate(id, Decoration::Aliased);
  if (variable.is_volatile) w_.decorate(id, Decoration::Volatile);
  if (needs_flat(variable, variable.type, variable.attributes)) w_.decorate(id, Decoration::Flat);
  if (has_attribute(variable.attributes, "Sample")) w_.require(Capability::SampleRateShading);
  if (is_buffer(variable) || is_handle(variable)) {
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
  for (uint32_t member = 0; member < variable.type.parts.size(); ++member) {
    const auto address = static_cast<uint32_t>(variable.base_address() + variable.type.parts[member].offset);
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
  for (const DataType& field : type.parts) fields.push_back(convert(field, walk));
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
