// Instructions that make pointers. A typed logical one gains indices. A physical or an untyped one is by bytes: the
// layout of the type that it walks through turns each index into arithmetic on its address.
#include <algorithm>
#include <bit>
#include <numeric>

#include "ir/coherence.h"
#include "ir/spirv/import/context.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

Operand wide(Context& c, Operand index) {
  if (index.def->is_const()) return c.b.integer(kI64, to_signed(index.constant_bits()[0], index.type().bits));
  return index.type() == kI64 ? index : c.b.op(Op::kI2i, {index}, kI64);
}

void advance(Context& c, Pointer& pointer, Operand index, uint64_t stride) {
  index = wide(c, index);
  if (!index.def->is_const()) {
    pointer.address = c.b.iadd(pointer.address, c.b.imul(index, c.b.integer(kI64, stride)));
  } else if (const uint64_t bytes = index.constant_bits()[0] * stride; bytes != 0) {
    pointer.address = c.b.iadd(pointer.address, c.b.integer(kI64, bytes));
  }
}

void enter_member(Context& c, Pointer& pointer, uint32_t member) {
  const auto has = [&](Decoration decoration) { return c.module.has(pointer.pointee, decoration, member); };
  Qualifiers& own = pointer.qualifiers;
  own.matrix_stride = c.module.find(pointer.pointee, Decoration::MatrixStride, member).value_or(0);
  own.row_major = has(Decoration::RowMajor);
  own.is_coherent |= has(Decoration::Coherent);
  own.is_volatile |= has(Decoration::Volatile);
  own.read_only |= has(Decoration::NonWritable);
  own.write_only |= has(Decoration::NonReadable);
  pointer.relaxed |= has(Decoration::RelaxedPrecision);
  advance(c, pointer, c.b.i32(1), c.module.find(pointer.pointee, Decoration::Offset, member).value_or(0));
}

uint32_t stride_of_parts(Context& c, const Pointer& pointer) {
  const Inst& type = c.module.def(pointer.pointee);
  if (type.code == Code::OpTypeVector) return component_stride(pointer, c.types.leaf(type.result));
  if (type.code != Code::OpTypeMatrix) return c.module.find(type.result, Decoration::ArrayStride).value_or(0);
  return pointer.qualifiers.row_major ? c.types.leaf(type[0]).scalar_bytes() : pointer.qualifiers.matrix_stride;
}

// Only the index of a logical pointer has to lie within its array.
void step_by_bytes(Context& c, Pointer& pointer, Operand index) {
  const uint32_t stride = stride_of_parts(c, pointer);
  if (stride == 0) refuse("an address into an array or a matrix without a stride");
  if (pointer.variable != nullptr && c.module.def(pointer.pointee).code != Code::OpTypeRuntimeArray) {
    const uint32_t length = c.types.part_count(pointer.pointee);
    if (!index.def->is_const() || index.constant_bits()[0] >= length)
      c.require(c.b.op(Op::kUlt, {wide(c, index), c.b.integer(kI64, length)}));
  }
  advance(c, pointer, index, stride);
}

// OpPtrAccessChain takes its base for an element of an array.
void step_aside(Context& c, Pointer& pointer, Operand element, Id pointer_type) {
  if (element.def->is_const() && element.constant_bits()[0] == 0) return;
  const std::optional<uint32_t> stride = c.module.find(pointer_type, Decoration::ArrayStride);
  if (pointer.is_by_bytes() && stride) return advance(c, pointer, element, *stride);
  const DataType* array = pointer.variable != nullptr && !pointer.indices.empty() ? &pointer.variable->type : nullptr;
  for (size_t i = 0; array != nullptr && i + 1 < pointer.indices.size(); ++i)
    array = &array->parts[array->shape == DataType::Shape::kStruct ? pointer.indices[i].constant_bits()[0] : 0];
  if (pointer.is_by_bytes() || array == nullptr || array->shape != DataType::Shape::kArray ||
      array->stride == kDescriptorStride || (pointer.variable->storage != Storage::kShared && stride != array->stride))
    refuse("OpPtrAccessChain from what is not an element of an array with that stride");
  pointer.indices.back() = c.b.iadd(pointer.indices.back(), c.to_i32(element, true));
}

Pointer access_chain(Context& c, const Inst& inst, bool is_untyped, bool has_element) {
  size_t next = is_untyped ? 1 : 0;
  const Id base = inst[next++];
  Pointer pointer = c.pointer(base);
  if (is_untyped) pointer = by_bytes(c, pointer, inst[0]);
  for (const Id index : inst.args.subspan(next))
    pointer.non_uniform_index |= c.module.has(index, Decoration::NonUniform);
  if (has_element) step_aside(c, pointer, c.leaf(inst[next++]), c.module.def(base).type);
  for (const Id index : inst.args.subspan(next)) step_into(c, pointer, c.leaf(index));
  return pointer;
}

Operand array_length(Context& c, const Pointer& array, uint64_t offset, uint64_t stride) {
  if (array.variable == nullptr) refuse("the length of an array at an address");
  const auto length_of = [&](const Pointer& of) {
    return c.emit({.op = Op::kArrayLength, .type = kI32, .flags = of.flags(), .variable = of.variable}, of.indices);
  };
  if (!array.is_by_bytes()) return length_of(array);
  // Counted in the largest words that both its start and its stride are made of.
  const uint64_t word = std::gcd(std::gcd(offset, stride), 4);
  Pointer words = view_of(c, array, kI32.with_bits(8 * static_cast<int>(word)));
  words.indices.pop_back();
  const Operand before = c.b.i32(offset / word);
  return c.b.op(Op::kUdiv,
                {c.b.op(Op::kIsub, {c.b.op(Op::kUmax, {length_of(words), before}), before}), c.b.i32(stride / word)});
}

void import_array_length(Context& c, const Inst& inst) {
  const bool is_untyped = inst.code == Code::OpUntypedArrayLengthKHR;
  Pointer array = c.pointer(inst[is_untyped ? 1 : 0]);
  if (is_untyped && array.is_by_bytes() && !array.address.def->is_const())
    refuse("the length of an array within a buffer's block");
  if (is_untyped) array = by_bytes(c, array, inst[0]);
  const uint32_t member = inst[is_untyped ? 2 : 1];
  const uint64_t offset = c.module.find(array.pointee, Decoration::Offset, member).value_or(0);
  step_into(c, array, c.b.i32(member));
  const Operand length = array_length(c, array, offset, std::max(stride_of_parts(c, array), 1U));
  c.define(c.result_type() == kI32 ? length : c.op(Op::kU2u, {length}, c.result_type()));
}

// Pointers into different buffers are unequal, as far as they can be compared at all.
Operand compare(Context& c, const Inst& inst) {
  const Pointer left = c.pointer(inst[0]);
  const Pointer right = c.pointer(inst[1]);
  const bool subtracts = inst.code == Code::OpPtrDiff;
  if (left.variable == nullptr || right.variable == nullptr) refuse(cat(inst.name(), " of built-ins"));
  if (left.variable != right.variable) {
    if (left.variable->space() == right.variable->space() || (left.variable->aliased && right.variable->aliased))
      refuse(cat(inst.name(), " of pointers into variables that may overlap"));
    return subtracts ? c.b.function().undef(c.result_type()) : c.b.boolean(inst.code == Code::OpPtrNotEqual);
  }
  const Pointer a = by_bytes(c, left, left.pointee);
  const Pointer b = by_bytes(c, right, right.pointee);
  Operand gap = c.b.op(Op::kIsub, {a.address, b.address});
  if (!a.indices.empty() && !b.indices.empty()) {
    const Operand apart = c.b.op(Op::kI2i, {c.b.op(Op::kIsub, {a.indices[0], b.indices[0]})}, kI64);
    gap = c.b.iadd(gap, c.b.imul(apart, c.b.integer(kI64, kDescriptorStride)));
  }
  if (!subtracts) return c.b.op(inst.code == Code::OpPtrEqual ? Op::kIeq : Op::kIne, {gap, c.b.integer(kI64, 0)});
  std::optional<uint32_t> stride = c.module.find(c.module.def(inst[0]).type, Decoration::ArrayStride);
  if (left.variable->storage == Storage::kShared && !left.variable->aliased) {
    Variable scratch;
    DataType element = DataType::array(c.types.data_type(left.pointee, scratch), 1);
    stride = lay_out(element, Storage::kShared);
  }
  if (!stride || *stride == 0) refuse("OpPtrDiff of pointers without a stride");
  return c.b.op(Op::kI2i, {c.b.op(Op::kIdiv, {gap, c.b.integer(kI64, *stride)})}, c.result_type());
}

bool is_null(const Context& c, Id id) { return c.module.def(id).code == Code::OpConstantNull; }

void import_comparison(Context& c, const Inst& inst) {
  if (inst.code == Code::OpPtrDiff || (!is_null(c, inst[0]) && !is_null(c, inst[1]))) {
    // Only to use a null pointer is undefined behaviour, and not to compare one.
    if (std::ranges::any_of(c.module.globals(Code::OpConstantNull),
                            [&](const Inst* null) { return null->type == c.module.def(inst[0]).type; }) &&
        inst.code != Code::OpPtrDiff)
      refuse(cat(inst.name(), " of two pointers that may be null"));
    return c.define(compare(c, inst));
  }
  c.define(c.b.op(inst.code == Code::OpPtrEqual ? Op::kIeq : Op::kIne,
                  {c.leaf(inst[0]).component(0), c.leaf(inst[1]).component(0)}));
}

}  // namespace

uint32_t component_stride(const Pointer& pointer, Type type) {
  return pointer.qualifiers.row_major ? pointer.qualifiers.matrix_stride : type.scalar_bytes();
}

void step_into(Context& c, Pointer& pointer, Operand index) {
  const Id type = pointer.pointee;
  const bool is_struct = c.module.def(type).code == Code::OpTypeStruct;
  if (is_struct && !index.def->is_const()) refuse("a member chosen by what is not a constant");
  if (c.types.is_matrix(type)) {
    pointer.element = c.to_i32(index, true);
    return;
  }
  const auto member = static_cast<uint32_t>(is_struct ? index.constant_bits()[0] : 0);
  const bool picks_descriptor =
      pointer.variable != nullptr && pointer.variable->is_descriptor_array() && pointer.indices.empty();
  if (pointer.is_by_bytes() && !picks_descriptor) {
    is_struct ? enter_member(c, pointer, member) : step_by_bytes(c, pointer, index);
  } else if (pointer.variable == nullptr && is_struct) {
    pointer.variable = c.interface.global(pointer.root, pointer.member = member);
  } else {
    pointer.indices.push_back(c.to_i32(index, true));
  }
  pointer.pointee = c.types.part(type, member);
}

Pointer by_bytes(Context& c, Pointer pointer, Id pointee) {
  pointer.pointee = pointee;
  if (pointer.is_by_bytes()) return pointer;
  if (pointer.variable == nullptr) refuse("an untyped pointer to a built-in");
  const Leaves indices = std::exchange(pointer.indices, {});
  pointer.address = c.b.integer(kI64, 0);
  const DataType* type = &pointer.variable->type;
  for (const Operand& index : indices) {
    const bool is_struct = type->shape == DataType::Shape::kStruct;
    const DataType* part = type->parts.empty() ? type : &type->parts[is_struct ? index.constant_bits()[0] : 0];
    if (type->stride == kDescriptorStride) {
      pointer.indices.push_back(index);
    } else {
      is_struct ? advance(c, pointer, c.b.i32(1), part->offset) : advance(c, pointer, index, type->stride);
    }
    pointer.qualifiers.is_coherent |= has_attribute(part->attributes, "Coherent");
    type = part;
  }
  return pointer;
}

// An offset that is no multiple of the scalar's size is undefined behaviour, but no valid layout leads to one.
Pointer view_of(Context& c, const Pointer& pointer, Type type) {
  if (type.is_bool()) refuse("a bool at an address");
  const Qualifiers& own = pointer.qualifiers;
  Pointer view = pointer;
  view.address = {};
  if (pointer.variable == nullptr) {
    view.variable = c.interface.memory_view(type, own.is_coherent, own.is_volatile);
    view.indices = {pointer.address};
    view.non_uniform = view.non_uniform_index = false;
    return view;
  }
  if (pointer.variable->storage == Storage::kShared
          ? !pointer.variable->aliased
          : semantics_of(*pointer.variable) != kBufferMemory && pointer.variable->storage != Storage::kPush)
    refuse("an untyped pointer to memory without a layout");
  view.variable = c.interface.byte_view(*pointer.variable, type, own.is_coherent, own.is_volatile);
  const Precision precision = std::exchange(c.b.precision, Precision::kHigh);
  const Operand cell = c.b.op(Op::kIshr, {pointer.address, c.b.i32(std::countr_zero<uint32_t>(type.scalar_bytes()))});
  view.indices.insert(view.indices.end(), {c.b.i32(0), c.to_i32(cell, true)});
  c.b.precision = precision;
  return view;
}

bool import_pointer(Context& c, const Inst& inst) {
  using enum spv::Op;
  switch (inst.code) {
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpPtrAccessChain:
      c.define(Value{.pointer = access_chain(c, inst, false, inst.code == OpPtrAccessChain)});
      return true;
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR:
      c.define(Value{.pointer = access_chain(c, inst, true, false)});
      return true;
    case OpUntypedPtrAccessChainKHR:
    case OpUntypedInBoundsPtrAccessChainKHR:
      c.define(Value{.pointer = access_chain(c, inst, true, true)});
      return true;
    case OpArrayLength:
    case OpUntypedArrayLengthKHR:
      import_array_length(c, inst);
      return true;
    case OpPtrEqual:
    case OpPtrNotEqual:
    case OpPtrDiff:
      import_comparison(c, inst);
      return true;
    case OpConvertUToPtr:
    case OpConvertPtrToU:
      c.define(c.leaf(inst[0]).type() == c.result_type()
                   ? c.leaf(inst[0])
                   : c.op(lockstep::Op::kU2u, {c.leaf(inst[0])}, c.result_type()));
      return true;
    case OpConvertUToAccelerationStructureKHR:
      c.define(c.bitcast(c.leaf(inst[0]), kI64));
      return true;
    case OpBitcast:
      if (!c.types.is_handle(inst.type)) return false;
      c.define(
          Value{.pointer = by_bytes(c, c.pointer(inst[0]),
                                    c.module.def(inst.type).code == OpTypePointer ? c.module.def(inst.type)[1] : 0)});
      return true;
    default:
      return false;
  }
}

}  // namespace lockstep::spirv
