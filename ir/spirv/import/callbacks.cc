// The functions that SPV_NV_cooperative_matrix2 calls for the elements of a matrix, as ir/foreign.h describes them.
#include <algorithm>

#include "ir/foreign.h"
#include "ir/spirv/import/context.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

struct Extent {
  uint64_t bytes = 0;
  uint64_t scalar_alignment = 1;
  uint64_t vector_alignment = 1;
};

void measure(const DataType& type, uint64_t start, Extent& extent) {
  if (type.shape == DataType::Shape::kValue) {
    const uint64_t scalar = type.value.scalar_bytes();
    extent.bytes = std::max(extent.bytes, start + (scalar * type.value.components));
    extent.scalar_alignment = std::max(extent.scalar_alignment, scalar);
    extent.vector_alignment = std::max(extent.vector_alignment, std::bit_ceil(scalar * type.value.components));
  } else if (type.shape == DataType::Shape::kStruct) {
    for (const DataType& field : type.parts) measure(field, start + field.offset, extent);
  } else {
    if (type.length == 0 || type.shape == DataType::Shape::kMatrix) refuse("a decoded block of no plain size");
    measure(type.parts[0], start + ((type.length - 1) * type.stride), extent);
  }
}

// The instruction steps through memory by the size of what a pointer parameter points to.
Spelling spell_parameter(Context& c, Id type) {
  if (!c.types.is_address(type)) return c.types.spelling(type);
  Variable scratch;
  Extent extent;
  const DataType block = c.types.data_type(c.module.def(type)[1], scratch);
  if (const DataType* only = block.parts.size() == 1 ? block.parts.data() : nullptr;
      only != nullptr && only->shape == DataType::Shape::kArray && only->length == 0 && only->offset == 0)
    return {"OpTypePointer", {{"0"}, {cat(only->stride)}}};
  measure(block, 0, extent);
  const auto padded = [&](uint64_t alignment) { return (extent.bytes + alignment - 1) / alignment * alignment; };
  if (padded(extent.scalar_alignment) != padded(extent.vector_alignment) || !scratch.attributes.empty())
    refuse("a decoded block of no plain size");
  return {"OpTypePointer", {{cat(padded(extent.scalar_alignment))}}};
}

Instr* step(Context& c, std::string_view name, Type result, const Leaves& arguments = {}) {
  Spelling spelling{std::string(name), {result.is_void() ? Spelling{"void"} : spell({result})}};
  for (const Operand& argument : arguments) spelling.parts.push_back(spell({argument.type()}));
  return c.b.emit({.op = Op::kForeign, .type = result, .callee = foreign_function(c, spelling, result, arguments)},
                  arguments);
}

}  // namespace

Id callback_of(const Module& module, const Inst& inst) {
  if (inst.code != Code::OpCooperativeMatrixLoadTensorNV && inst.code != Code::OpCooperativeMatrixReduceNV &&
      inst.code != Code::OpCooperativeMatrixPerElementOpNV)
    return 0;
  for (size_t at = 0; at < std::min<size_t>(inst.args.size(), 64); ++at) {
    if (((inst.ids >> at) & 1) != 0 && module.def(inst[at]).code == Code::OpFunction) return inst[at];
  }
  return 0;
}

Spelling spell_callback(Context& c, Id function) {
  const Routine& routine = c.module.routine(function);
  Spelling signature{"^", {c.types.spelling(routine.declaration->type)}};
  for (const Inst* parameter : routine.params) signature.parts.push_back(spell_parameter(c, parameter->type));
  return signature;
}

void import_callback(Context& c, Id function, const std::function<Leaves(const std::vector<Value>&)>& inline_call) {
  const auto call_once = [&] {
    std::vector<Value> arguments;
    for (const Inst* parameter : c.module.routine(function).params) {
      Leaves& leaves = arguments.emplace_back().leaves;
      for (const Type type : c.types.leaves(parameter->type)) leaves.emplace_back(step(c, kCallbackArgument, type));
    }
    step(c, kCallbackResult, kVoid, inline_call(arguments));
  };
  c.repeat_while([&] { return step(c, kCallbackAgain, kBool); }, call_once);
}

}  // namespace lockstep::spirv
