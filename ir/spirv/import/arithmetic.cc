// Core instructions on scalars and vectors, and those that take composites apart and put them together.
#include <algorithm>

#include "ir/spirv/import/context.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

// The comparisons that are an opcode with its sources swapped, its result inverted, or both.
struct Comparison {
  Code code;
  Op op;
  bool swapped;
  bool inverted;
};

constexpr Comparison kComparisons[] = {
    {Code::OpFOrdGreaterThan, Op::kFlt, true, false},    {Code::OpFOrdLessThanEqual, Op::kFge, true, false},
    {Code::OpFUnordLessThan, Op::kFge, false, true},     {Code::OpFUnordGreaterThan, Op::kFge, true, true},
    {Code::OpFUnordLessThanEqual, Op::kFlt, true, true}, {Code::OpFUnordGreaterThanEqual, Op::kFlt, false, true},
    {Code::OpSGreaterThan, Op::kIlt, true, false},       {Code::OpSLessThanEqual, Op::kIge, true, false},
    {Code::OpUGreaterThan, Op::kUlt, true, false},       {Code::OpULessThanEqual, Op::kUge, true, false},
};

Operand compare(Context& c, const Comparison& comparison) {
  Leaves sources = c.arguments();
  if (comparison.swapped) std::ranges::reverse(sources);
  const Operand result = c.op(comparison.op, std::move(sources));
  return comparison.inverted ? c.op(Op::kInot, {result}) : result;
}

Operand ordered_and_unequal(Context& c) {
  const Leaves x = c.arguments();
  return c.op(Op::kIor, {c.op(Op::kFlt, {x[0], x[1]}), c.op(Op::kFlt, {x[1], x[0]})});
}

Operand width(Context& c, Op along_x, Op along_y) {
  const Operand x = c.op(Op::kFabs, {c.op(along_x, c.arguments())});
  return c.add(x, c.op(Op::kFabs, {c.op(along_y, c.arguments())}));
}

Leaves both(Context& c, Op low, Op high) { return {c.op(low, c.arguments()), c.op(high, c.operands(high))}; }

Leaves select(Context& c, const Inst& inst) {
  Leaves chosen = c.leaves(inst[1]);
  const Leaves& otherwise = c.leaves(inst[2]);
  for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = c.select(c.leaf(inst[0]), chosen[i], otherwise[i]);
  return chosen;
}

Operand convert_float(Context& c, const Inst& inst) {
  const int bits = c.result_type().bits;
  if (const auto given = c.module.find(inst.result, Decoration::FPRoundingMode)) {
    const auto mode = static_cast<spv::FPRoundingMode>(*given);
    const bool is_nearest =
        mode == spv::FPRoundingMode::RTE && !has_attribute(c.shader.attributes, cat(kTowardZeroAttribute, 16));
    if (bits != 16 || (!is_nearest && mode != spv::FPRoundingMode::RTZ))
      refuse(cat("FPRoundingMode ", spv::FPRoundingModeToString(mode), " on this conversion to ", bits, " bits"));
    return c.op(is_nearest ? Op::kF2f16Rtne : Op::kF2f16Rtz, c.operands(Op::kF2f16));
  }
  return c.op(bits == 16 ? Op::kF2f16 : bits == 32 ? Op::kF2f32 : Op::kF2f64, c.operands(Op::kF2f16));
}

Leaves expand(Context& c, const Inst& inst) {
  switch (inst.code) {
    case Code::OpFOrdNotEqual:
      return {ordered_and_unequal(c)};
    case Code::OpFUnordEqual:
      return {c.op(Op::kInot, {ordered_and_unequal(c)})};
    case Code::OpFConvert:
      return {convert_float(c, inst)};
    case Code::OpBitcast:
      return {c.bitcast(c.operand(Op::kBitcast, inst[0]), c.result_type())};
    case Code::OpSelect:
      return select(c, inst);
    case Code::OpAny:
      return {c.fold(Op::kIor, c.leaf(inst[0]))};
    case Code::OpAll:
      return {c.fold(Op::kIand, c.leaf(inst[0]))};
    case Code::OpVectorTimesScalar:
      return {c.op(Op::kFmul, c.arguments())};
    case Code::OpDot:
      return {c.dot(c.leaf(inst[0]), c.leaf(inst[1]))};
    case Code::OpSDot:
    case Code::OpUDot:
    case Code::OpSUDot:
    case Code::OpSDotAccSat:
    case Code::OpUDotAccSat:
    case Code::OpSUDotAccSat:
      return {integer_dot(c, inst)};
    case Code::OpIAddCarry:
      return both(c, Op::kIadd, Op::kUaddCarry);
    case Code::OpISubBorrow:
      return both(c, Op::kIsub, Op::kUsubBorrow);
    case Code::OpUMulExtended:
      return both(c, Op::kImul, Op::kUmulHigh);
    case Code::OpSMulExtended:
      return both(c, Op::kImul, Op::kImulHigh);
    case Code::OpFwidth:
      return {width(c, Op::kDdx, Op::kDdy)};
    case Code::OpFwidthFine:
      return {width(c, Op::kDdxFine, Op::kDdyFine)};
    case Code::OpFwidthCoarse:
      return {width(c, Op::kDdxCoarse, Op::kDdyCoarse)};
    default:
      return {};
  }
}

// Where literal indices lead within a composite.
struct Part {
  size_t first = 0;
  size_t count = 1;
  int component = -1;  // Or whole leaves.
  Id matrix = 0;       // The type of the cooperative matrix that it is a component of, if it is.
};

Part find_part(Context& c, Id composite, std::span<const uint32_t> indices) {
  Part part;
  Id type = c.module.def(composite).type;
  for (const uint32_t index : indices) {
    if (c.types.is_matrix(type)) {
      part.matrix = type;
    } else if (c.types.is_leaf(type)) {
      if (index >= c.types.leaf(type).components) refuse("a literal index beyond its composite");
      part.component = static_cast<int>(index);
    } else {
      part.first += c.types.leaves_before(type, index);
    }
    type = c.types.part(type, index);
  }
  part.count = c.types.leaf_count(type);
  return part;
}

Leaves extract(Context& c, const Inst& inst) {
  const Part part = find_part(c, inst[0], inst.args.subspan(1));
  const auto leaves = std::span(c.leaves(inst[0])).subspan(part.first, part.count);
  if (part.matrix != 0) return {matrix_element(c, part.matrix, leaves[0], c.b.i32(inst.args.back()))};
  return part.component >= 0 ? Leaves{leaves[0].component(part.component)} : Leaves(leaves.begin(), leaves.end());
}

Leaves insert(Context& c, const Inst& inst) {
  const Part part = find_part(c, inst[1], inst.args.subspan(2));
  Leaves all = c.leaves(inst[1]);
  if (part.matrix != 0) {
    all[part.first] = with_matrix_element(c, part.matrix, all[part.first], c.b.i32(inst.args.back()), c.leaf(inst[0]));
    return all;
  }
  if (part.component < 0) {
    std::ranges::copy(c.leaves(inst[0]), all.begin() + static_cast<ptrdiff_t>(part.first));
    return all;
  }
  Leaves scalars = components_of(all[part.first]);
  scalars[part.component] = c.leaf(inst[0]);
  all[part.first] = c.compose(scalars);
  return all;
}

Leaves construct(Context& c, const Inst& inst) {
  if (c.types.is_matrix(inst.type)) return {matrix_of(c, inst.type, c.leaf(inst[0]))};
  const bool is_vector = c.types.is_leaf(inst.type);
  Leaves all;
  all.reserve(c.types.leaf_count(inst.type));
  const bool replicates =
      inst.code == Code::OpCompositeConstructReplicateEXT || inst.code == Code::OpSpecConstantCompositeReplicateEXT;
  const std::vector<Id> parts = replicates ? std::vector<Id>(c.types.part_count(inst.type), inst[0])
                                           : std::vector<Id>(inst.args.begin(), inst.args.end());
  for (const Id part : parts) all.append_range(is_vector ? components_of(c.leaf(part)) : c.leaves(part));
  return is_vector ? Leaves{c.compose(all)} : all;
}

Operand shuffle(Context& c, const Inst& inst) {
  Leaves from = components_of(c.leaf(inst[0]));
  from.append_range(components_of(c.leaf(inst[1])));
  Leaves picked;
  for (const uint32_t index : inst.args.subspan(2)) {
    picked.push_back(index < from.size() ? from[index] : c.b.function().undef(c.result_type().scalar()));
  }
  return c.compose(picked);
}

// An index beyond the vector is undefined behaviour.
void require_within(Context& c, Operand index, Operand vector) {
  if (!index.def->is_const() || index.constant_bits()[0] >= vector.components)
    c.require(c.op(Op::kUlt, {index, c.integer(index, vector.components)}));
}

Operand insert_dynamic(Context& c, const Inst& inst) {
  const Operand vector = c.leaf(inst[0]);
  const Operand index = c.leaf(inst[2]);
  const Operand places = c.b.function().constant(index.type().with_components(vector.components), {0, 1, 2, 3});
  require_within(c, index, vector);
  return c.select(c.op(Op::kIeq, {index, places}), c.leaf(inst[1]), vector);
}

Leaves rearrange(Context& c, const Inst& inst) {
  switch (inst.code) {
    case Code::OpUndef:
      return c.filled(inst.type, true);
    case Code::OpCopyObject:
    case Code::OpCopyLogical:
    case Code::OpExpectKHR:
      return c.leaves(inst[0]);
    case Code::OpCompositeExtract:
      return extract(c, inst);
    case Code::OpCompositeInsert:
      return insert(c, inst);
    case Code::OpCompositeConstruct:
    case Code::OpSpecConstantComposite:
    case Code::OpCompositeConstructReplicateEXT:
    case Code::OpSpecConstantCompositeReplicateEXT:
      return construct(c, inst);
    case Code::OpVectorShuffle:
      return {shuffle(c, inst)};
    case Code::OpVectorExtractDynamic:
      require_within(c, c.leaf(inst[1]), c.leaf(inst[0]));
      return {pick_component(c, c.leaf(inst[0]), c.leaf(inst[1]))};
    case Code::OpVectorInsertDynamic:
      return {insert_dynamic(c, inst)};
    default:
      return {};
  }
}

}  // namespace

Operand pick_component(Context& c, Operand vector, Operand index) {
  Operand result = c.b.function().undef(vector.type().scalar());
  for (int i = vector.components; i-- > 0;) {
    result = c.select(c.op(Op::kIeq, {index, c.integer(index, i)}), vector.component(i), result);
  }
  return result;
}

bool import_arithmetic(Context& c, const Inst& inst) {
  if (const Twin* twin = find_twin(plain_twins(), inst.code)) {
    forbid_wrapping(c, inst, twin->op, c.arguments());
    const Operand result = c.op(twin->op, c.operands(twin->op), c.result_type());
    // A bit count may have any width.
    c.define(result.type() == c.result_type() ? result : c.op(Op::kU2u, {result}, c.result_type()));
    return true;
  }
  if (inst.code == Code::OpAssumeTrueKHR) {
    c.require(c.leaf(inst[0]));
    return true;
  }
  const auto* comparison = std::ranges::find(kComparisons, inst.code, &Comparison::code);
  return c.define_if_any(comparison != std::end(kComparisons) ? Leaves{compare(c, *comparison)} : expand(c, inst));
}

bool import_composite(Context& c, const Inst& inst) {
  if (inst.code == Code::OpCopyObject && c.value(inst[0]).leaves.empty()) {
    c.define(c.value(inst[0]));
    return true;
  }
  return c.define_if_any(rearrange(c, inst));
}

}  // namespace lockstep::spirv
