#include "ir/spirv/import/types.h"

#include <algorithm>
#include <array>

#include "ir/semantics/evaluate.h"
#include "ir/spirv/import/size_formula.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

constexpr size_t kMaxLeaves = 1 << 16;
constexpr int kMaxTypeDepth = 32;

void check_depth(int depth) {
  if (depth > kMaxTypeDepth) refuse(cat("a type or a size nested deeper than ", kMaxTypeDepth));
}

}  // namespace

bool Types::is_leaf(Id type) const {
  const Code code = module_.def(type).code;
  return code == Code::OpTypeBool || code == Code::OpTypeInt || code == Code::OpTypeFloat ||
         code == Code::OpTypeVector || is_handle(type) || is_address(type) || is_opaque(type);
}

bool Types::is_address(Id type) const {
  const Inst& inst = module_.def(type);
  return (inst.code == Code::OpTypePointer || inst.code == Code::OpTypeUntypedPointerKHR) &&
         static_cast<StorageClass>(inst[0]) == StorageClass::PhysicalStorageBuffer;
}

bool Types::is_handle(Id type) const {
  constexpr std::array kHandles = {Code::OpTypeImage, Code::OpTypeSampler, Code::OpTypeSampledImage,
                                   Code::OpTypePointer, Code::OpTypeUntypedPointerKHR};
  return std::ranges::contains(kHandles, module_.def(type).code) && !is_address(type);
}

bool Types::is_opaque(Id type) const {
  constexpr std::array kOpaque = {Code::OpTypeCooperativeMatrixKHR, Code::OpTypeAccelerationStructureKHR,
                                  Code::OpTypeTensorARM, Code::OpTypeTensorLayoutNV, Code::OpTypeTensorViewNV};
  return std::ranges::contains(kOpaque, module_.def(type).code);
}

bool Types::is_encoded(Id type) const {
  const Inst& inst = module_.def(type);
  return inst.code == Code::OpTypeVector ? is_encoded(inst[0]) : inst.code == Code::OpTypeFloat && inst.args.size() > 1;
}

bool Types::is_object(Id type) const {
  const Code code = module_.def(type).code;
  return code == Code::OpTypeRayQueryKHR || code == Code::OpTypeHitObjectNV;
}

Id Types::without_arrays(Id type) const {
  while (module_.def(type).code == Code::OpTypeArray || module_.def(type).code == Code::OpTypeRuntimeArray)
    type = module_.def(type)[0];
  return type;
}

Type Types::leaf(Id type) const {
  const Inst& inst = module_.def(type);
  if (inst.code == Code::OpTypeBool) return kBool;
  if (inst.code == Code::OpTypeInt) return kI32.with_bits(static_cast<int>(inst[0]));
  if (inst.code == Code::OpTypeFloat) return (is_encoded(type) ? kI32 : kF32).with_bits(static_cast<int>(inst[0]));
  if (is_handle(type)) return kHandleType;
  if (is_address(type) || is_opaque(type)) return kI64;
  if (inst.code != Code::OpTypeVector || inst[1] > kMaxComponents) refuse(cat("a value of ", inst.name()));
  return leaf(inst[0]).with_components(static_cast<int>(inst[1]));
}

bool Types::is_unsigned(Id type) const {
  const Inst& inst = module_.def(type);
  if (inst.code == Code::OpTypeVector) return is_unsigned(inst[0]);
  return inst.code == Code::OpTypeInt ? inst[1] == 0 : is_leaf(type) && leaf(type).is_int();
}

uint32_t Types::part_count(Id type) {
  const Inst& inst = module_.def(type);
  if (inst.code == Code::OpTypeStruct) return static_cast<uint32_t>(inst.args.size());
  if (inst.code == Code::OpTypeVector || inst.code == Code::OpTypeMatrix) return inst[1];
  if (inst.code != Code::OpTypeArray) refuse(cat("a variable or a value of ", inst.name()));
  std::string formula;
  const uint32_t length = array_length(inst[1], formula);
  has_unrolled |= !formula.empty();
  return length;
}

Id Types::part(Id type, uint64_t index) const {
  const Inst& inst = module_.def(type);
  return inst[inst.code == Code::OpTypeStruct ? index : 0];
}

size_t Types::leaf_count(Id type) { return count_leaves(type, 0); }

size_t Types::count_leaves(Id type, int depth) {
  if (is_leaf(type)) return 1;
  if (const auto known = leaf_counts_.find(type); known != leaf_counts_.end()) return known->second;
  check_depth(depth);
  const uint32_t parts = part_count(type);
  size_t count = 0;
  if (module_.def(type).code == Code::OpTypeStruct) {
    for (uint32_t i = 0; i < parts; ++i) count += count_leaves(part(type, i), depth + 1);
  } else {
    count = parts * count_leaves(part(type, 0), depth + 1);
  }
  if (count == 0) refuse("a value of an empty struct");
  if (count > kMaxLeaves) refuse(cat("a value of more than ", kMaxLeaves, " scalars and vectors"));
  return leaf_counts_[type] = count;
}

size_t Types::leaves_before(Id type, uint32_t index) {
  if (index >= part_count(type)) refuse("a literal index beyond its composite");
  if (module_.def(type).code != Code::OpTypeStruct) return index * leaf_count(part(type, 0));
  size_t count = 0;
  for (uint32_t i = 0; i < index; ++i) count += leaf_count(part(type, i));
  return count;
}

std::vector<Id> Types::leaf_types(Id type) {
  std::vector<Id> all;
  all.reserve(leaf_count(type));
  add_leaves(type, all);
  return all;
}

std::vector<Type> Types::leaves(Id type) {
  std::vector<Type> all;
  for (const Id each : leaf_types(type)) all.push_back(leaf(each));
  return all;
}

void Types::add_leaves(Id type, std::vector<Id>& out) {
  if (is_leaf(type)) return out.push_back(type);
  for (uint32_t i = 0, parts = part_count(type); i < parts; ++i) add_leaves(part(type, i), out);
}

std::vector<Attribute> Types::attributes(Id id, uint32_t member) const {
  std::vector<Attribute> found;
  for (const Carried& carried : carried_decorations()) {
    const auto all = module_.decorations(id, member);
    const auto at = std::ranges::find(all, carried.decoration, &Decorated::decoration);
    if (at == all.end() || (carried.decoration == Decoration::Index && at->args[0] == 0)) continue;
    found.push_back({std::string(carried.attribute), at->args.empty() ? "" : cat(at->args[0])});
  }
  return found;
}

DataType Types::data_type(Id type, Variable& variable) {
  Walk walk{variable};
  note_opaque(type, variable.attributes);
  return convert(type, {}, walk, 0);
}

DataType Types::convert_field(Id type, uint32_t member, Walk& walk, int depth) {
  const MatrixLayout layout{module_.find(type, Decoration::MatrixStride, member).value_or(0),
                            module_.has(type, Decoration::RowMajor, member)};
  DataType field = convert(part(type, member), layout, walk, depth + 1);
  field.name = module_.name_of(type, member);
  if (field.name.empty()) field.name = cat("m", member);
  field.offset = module_.find(type, Decoration::Offset, member).value_or(0);
  field.attributes = attributes(type, member);
  note_opaque(part(type, member), field.attributes);
  if (module_.has(type, Decoration::RelaxedPrecision, member) && !is_handle(without_arrays(part(type, member))))
    field.precision = Precision::kMedium;
  walk.variable.is_volatile |= module_.has(type, Decoration::Volatile, member);
  walk.variable.aliased |= module_.has(type, Decoration::Aliased, member);
  return field;
}

DataType Types::convert(Id type, MatrixLayout layout, Walk& walk, int depth) {
  check_depth(depth);
  if (++walk.parts > kMaxLeaves) refuse(cat("a type of more than ", kMaxLeaves, " parts"));
  const Inst& inst = module_.def(type);
  DataType result;
  if (inst.code == Code::OpTypeStruct) {
    result.shape = DataType::Shape::kStruct;
    for (uint32_t i = 0; i < inst.args.size(); ++i) {
      DataType field = convert_field(type, i, walk, depth);
      if (std::ranges::contains(result.parts, field.name, &DataType::name)) field.name += cat('_', i);
      result.parts.push_back(std::move(field));
    }
  } else if (inst.code == Code::OpTypeMatrix) {
    result = DataType::matrix(leaf(inst[0]), inst[1]);
    result.stride = layout.stride;
    if (layout.row_major) std::swap(result.stride, result.parts[0].stride);
  } else if (inst.code == Code::OpTypeArray || inst.code == Code::OpTypeRuntimeArray) {
    std::string formula;
    const uint32_t length = inst.code == Code::OpTypeArray ? array_length(inst[1], formula) : 0;
    if (!formula.empty()) walk.variable.attributes.push_back({cat(kLengthAttribute, walk.arrays), formula});
    ++walk.arrays;
    result = DataType::array(convert(inst[0], layout, walk, depth + 1), length);
    result.stride = module_.find(type, Decoration::ArrayStride).value_or(0);
  } else {
    // An image is known by its texel, and a sampler has no type.
    const Inst& image = inst.code == Code::OpTypeSampledImage ? module_.def(inst[0]) : inst;
    const bool is_descriptor = walk.variable.storage == Storage::kTexture;
    const bool is_image = is_descriptor && image.code == Code::OpTypeImage;
    if (is_descriptor && inst.code == Code::OpTypeSampler) return result;
    result = DataType::of(is_image ? leaf(image[0]).with_components(4) : leaf(type));
    result.is_unsigned = is_unsigned(is_image ? image[0] : type);
  }
  return result;
}

uint32_t Types::size(Id constant, std::string& formula) {
  const uint64_t value = evaluate(constant, formula);
  if (value == 0 || value > low_bits(31)) refuse(cat("a size of ", value));
  return static_cast<uint32_t>(value);
}

// One that comes to 0 is read as 1, so that specialise() can see what it depends on.
uint32_t Types::array_length(Id constant, std::string& formula) {
  return evaluate(constant, formula) == 0 && !formula.empty() ? 1 : size(constant, formula);
}

uint64_t Types::evaluate(Id constant, std::string& formula) {
  formula = size_formula(module_, *this, specs_, constant);
  const std::optional<std::vector<SizeStep>> steps = parse_size(formula, shader_);
  const std::optional<uint64_t> value = steps ? default_size(*steps) : std::nullopt;
  if (!value) refuse(cat("the size '", formula, "', which has no value"));
  if (!std::ranges::contains(*steps, Op::kLoad, &SizeStep::op)) formula.clear();
  return *value;
}

Spelling Types::spelling(Id type) {
  const Inst& inst = module_.def(type);
  if (inst.code == Code::OpTypeVoid) return {"void"};
  if (inst.code == Code::OpConstantTrue || inst.code == Code::OpConstantFalse)
    return {module_.bits_of(inst) != 0 ? "true" : "false"};
  if (inst.type != 0) {
    std::string formula;
    const uint64_t value = evaluate(type, formula);
    return {cat(value, formula.empty() ? "" : ":", formula)};
  }
  if (is_handle(type) || is_address(type) || inst.code == Code::OpTypeStruct)
    refuse(cat("a foreign instruction on ", inst.name()));
  if (is_leaf(type) && !is_opaque(type) && !is_encoded(type))
    return spell({leaf(type), leaf(type).is_int() && !is_unsigned(type)});
  Spelling spelt{inst.name()};
  for (size_t i = 0; i < inst.args.size(); ++i)
    spelt.parts.push_back(((inst.ids >> i) & 1) != 0 ? spelling(inst[i]) : Spelling{cat('=', inst[i])});
  return spelt;
}

void Types::note_opaque(Id type, std::vector<Attribute>& attributes) {
  if (is_opaque(without_arrays(type)))
    attributes.push_back({std::string(kForeignAttribute), to_string(spelling(without_arrays(type)))});
}

}  // namespace lockstep::spirv
