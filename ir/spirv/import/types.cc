#include "ir/spirv/import/types.h"

#include <algorithm>

#include "support/strings.h"

namespace lockstep::spirv {
namespace {

constexpr size_t kMaxLeaves = 1 << 16;
constexpr int kMaxTypeDepth = 32;

void check_depth(int depth) {
  if (depth > kMaxTypeDepth) refuse(cat("a type or a size nested deeper than ", kMaxTypeDepth));
}

uint32_t fold(Code code, uint32_t a, uint32_t b) {
  constexpr uint32_t kLargest = 0x7fffffff;  // Up to here signed and unsigned operations agree.
  if (code == Code::OpIAdd) return a + b;
  if (code == Code::OpISub) return a - b;
  if (code == Code::OpIMul) return a * b;
  if (code == Code::OpBitwiseAnd) return a & b;
  if (code == Code::OpBitwiseOr) return a | b;
  if (a <= kLargest && b <= kLargest) {
    if ((code == Code::OpUDiv || code == Code::OpSDiv) && b != 0) return a / b;
    if ((code == Code::OpUMod || code == Code::OpSMod || code == Code::OpSRem) && b != 0) return a % b;
    if (code == Code::OpShiftLeftLogical && b < 32) return a << b;
    if ((code == Code::OpShiftRightLogical || code == Code::OpShiftRightArithmetic) && b < 32) return a >> b;
  }
  refuse(cat("a size computed by ", spv::OpToString(code)));
}

}  // namespace

bool Types::is_leaf(Id type) const {
  const Code code = module_.def(type).code;
  return code == Code::OpTypeBool || code == Code::OpTypeInt || code == Code::OpTypeFloat || code == Code::OpTypeVector;
}

bool Types::is_handle(Id type) const {
  const Code code = module_.def(type).code;
  return code == Code::OpTypeImage || code == Code::OpTypeSampler || code == Code::OpTypeSampledImage ||
         code == Code::OpTypePointer;
}

Type Types::leaf(Id type) const {
  const Inst& inst = module_.def(type);
  if (inst.code == Code::OpTypeBool) return kBool;
  if (inst.code == Code::OpTypeInt) return kI32.with_bits(static_cast<int>(inst[0]));
  if (inst.code == Code::OpTypeFloat && inst.args.size() == 1) return kF32.with_bits(static_cast<int>(inst[0]));
  if (inst.code != Code::OpTypeVector || inst[1] > kMaxComponents) refuse(cat("a value of ", inst.name()));
  return leaf(inst[0]).with_components(static_cast<int>(inst[1]));
}

bool Types::is_unsigned(Id type) const {
  const Inst& inst = module_.def(type);
  if (inst.code == Code::OpTypeVector) return is_unsigned(inst[0]);
  return inst.code == Code::OpTypeInt && inst[1] == 0;
}

uint32_t Types::part_count(Id type) {
  const Inst& inst = module_.def(type);
  if (inst.code == Code::OpTypeStruct) return static_cast<uint32_t>(inst.args.size());
  if (inst.code == Code::OpTypeVector || inst.code == Code::OpTypeMatrix) return inst[1];
  if (inst.code != Code::OpTypeArray) refuse(cat("a variable or a value of ", inst.name()));
  std::string formula;
  const uint32_t length = size(inst[1], formula);
  has_unrolled_ |= !formula.empty();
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

std::vector<Type> Types::leaves(Id type) {
  std::vector<Type> all;
  all.reserve(leaf_count(type));
  add_leaves(type, all);
  return all;
}

void Types::add_leaves(Id type, std::vector<Type>& out) {
  if (is_leaf(type)) return out.push_back(leaf(type));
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
  if (module_.has(type, Decoration::RelaxedPrecision, member)) field.precision = Precision::kMedium;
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
    const uint32_t length = inst.code == Code::OpTypeArray ? size(inst[1], formula) : 0;
    if (!formula.empty()) walk.variable.attributes.push_back({cat(kLengthAttribute, walk.arrays), formula});
    ++walk.arrays;
    result = DataType::array(convert(inst[0], layout, walk, depth + 1), length);
    result.stride = module_.find(type, Decoration::ArrayStride).value_or(0);
  } else {
    // An image is known by its texel, and a sampler has no type.
    const Inst& image = inst.code == Code::OpTypeSampledImage ? module_.def(inst[0]) : inst;
    const bool is_image = image.code == Code::OpTypeImage;
    if ((is_image || inst.code == Code::OpTypeSampler) && walk.variable.storage != Storage::kTexture) {
      refuse("an image or a sampler held in a variable");
    }
    if (inst.code == Code::OpTypeSampler) return result;
    result = DataType::of(is_image ? leaf(image[0]).with_components(4) : leaf(type));
    result.is_unsigned = is_unsigned(is_image ? image[0] : type);
  }
  return result;
}

uint32_t Types::size(Id constant, std::string& formula) {
  const uint32_t value = evaluate(constant, formula, 0);
  formula = formula.contains('s') ? std::string(trim(formula)) : "";
  if (value == 0 || value > low_bits(31)) refuse(cat("a size of ", value));
  return value;
}

// A formula's words are a number, "s" and the id of a specialisation constant, or "o" and a binary opcode.
// Where constants share an id, all but the first add a dot and their number among the variables.
uint32_t Types::evaluate(Id constant, std::string& formula, int depth) {
  constexpr size_t kMaxFormula = 4096;
  check_depth(depth);
  if (formula.size() > kMaxFormula) refuse("a size with a very long formula");
  const Inst& inst = module_.def(constant);
  if (inst.code == Code::OpSpecConstantOp) {
    const auto code = static_cast<Code>(inst[0]);
    if (code == Code::OpCompositeExtract && module_.def(inst[1]).code == Code::OpSpecConstantComposite &&
        inst.args.size() == 3) {
      return evaluate(module_.def(inst[1])[inst[2]], formula, depth + 1);
    }
    if (inst.args.size() != 3 || code == Code::OpCompositeExtract || leaf(inst.type) != kI32) {
      refuse(cat("a size computed by ", spv::OpToString(code)));
    }
    const uint32_t a = evaluate(inst[1], formula, depth + 1);
    const uint32_t b = evaluate(inst[2], formula, depth + 1);
    formula += cat(" o", inst[0]);
    return fold(code, a, b);
  }
  const uint64_t value = module_.bits_of(inst);
  if (value > low_bits(32)) refuse("a size beyond 32 bits");
  const auto spec = specs_.find(constant);
  if (spec != specs_.end()) spec->second->pinned = true;
  formula += spec != specs_.end() ? cat(" s", spec->second->location) : cat(' ', value);
  const auto shares_id = [&](const auto& other) {
    return other.second->location == spec->second->location && other.second->id < spec->second->id;
  };
  if (spec != specs_.end() && std::ranges::any_of(specs_, shares_id)) formula += cat('.', spec->second->id);
  return static_cast<uint32_t>(value);
}

}  // namespace lockstep::spirv
