// Loads, stores, atomics and barriers. An aggregate is loaded or stored one leaf at a time.
#include <algorithm>
#include <utility>

#include "ir/access.h"
#include "ir/coherence.h"
#include "ir/spirv/import/context.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

InstrData access_data(Op op, const Pointer& pointer, Type type = kVoid) {
  if (pointer.variable == nullptr) refuse("a write or an atomic on a built-in input");
  return {.op = op, .type = type, .flags = pointer.flags(), .variable = pointer.variable};
}

// A storage buffer that is written in spite of NonWritable breaks a promise, which is for the checker to say.
void make_writable(Variable& variable) {
  if (variable.storage == Storage::kUniform && !has_attribute(variable.attributes, kUniformBlockAttribute))
    variable.storage = Storage::kBuffer;
  if (!variable.is_writable()) refuse("a write to a read-only variable");
}

// "When applied to a variable, function parameter, or structure member, all loads and stores from the decorated object
// may be treated as though they were decorated with RelaxedPrecision." Promoting a local sees to its own.
bool may_round(const Context& c, const Pointer& pointer, const Instr& access) {
  if (c.types.is_handle(pointer.pointee)) return false;
  if (pointer.relaxed) return true;
  if (access.variable->storage == Storage::kLocal) return false;
  const Result<Access> resolved = resolve_access(access);
  return resolved && is_relaxed(resolved->precision);
}

bool is_descriptor(const Pointer& pointer) {
  const Storage storage = pointer.variable != nullptr ? pointer.variable->storage : Storage::kLocal;
  return storage == Storage::kTexture || storage == Storage::kSampler || storage == Storage::kImage;
}

// Calls `visit` with a pointer to each leaf, in order.
template <typename Visit>
void for_each_leaf(Context& c, const Pointer& pointer, const Visit& visit) {
  if (c.types.is_leaf(pointer.pointee)) return visit(pointer);
  c.types.leaf_count(pointer.pointee);  // Refuses what is too large.
  for (uint32_t i = 0, parts = c.types.part_count(pointer.pointee); i < parts; ++i) {
    Pointer part = pointer;
    step_into(c, part, c.b.i32(i));
    for_each_leaf(c, part, visit);
  }
}

// The parts of one leaf that the IR reaches by one access each: the whole, or its components.
std::vector<Pointer> pieces_of(Context& c, const Pointer& leaf) {
  const Type type = c.types.leaf(leaf.pointee);
  const bool is_contiguous =
      leaf.variable == nullptr && std::cmp_equal(component_stride(leaf, type), type.scalar_bytes());
  if (!leaf.is_by_bytes() || type.components == 1 || is_contiguous) return {leaf};
  std::vector<Pointer> pieces(type.components, leaf);
  for (uint32_t i = 0; i < type.components; ++i) step_into(c, pieces[i], c.b.i32(i));
  return pieces;
}

// How far a part lies from the whole, both by bytes: step_into() has added constants to the address.
uint64_t offset_from(const Pointer& whole, const Pointer& part) {
  uint64_t offset = 0;
  for (Operand at = part.address; at != whole.address; at = at.def->src(0)) offset += at.def->src(1).constant_bits()[0];
  return offset;
}

// One access to a scalar or vector that is part of what `whole` points to.
Instr* access(Context& c, Op op, const Pointer& whole, Pointer piece, MemoryOperands operands, Operand value = {}) {
  const Type type = c.types.leaf(piece.pointee);
  if (piece.is_by_bytes()) {
    if (op == Op::kStore ? piece.qualifiers.read_only : piece.qualifiers.write_only) c.require(c.b.boolean(false));
    const uint64_t known = operands.alignment | offset_from(whole, piece);
    operands.alignment = operands.alignment != 0 ? static_cast<uint32_t>(known & -known) : 0;
    piece.qualifiers.is_volatile |= std::exchange(operands.is_volatile, false);
    piece = view_of(c, piece, type);
  }
  const InstrData data = access_data(op, piece, op == Op::kLoad ? type : kVoid);
  if (op == Op::kStore) {
    make_writable(*piece.variable);
    piece.indices.push_back(value);
  }
  return c.emit_access(data, operands, piece.indices);
}

Operand load_lane_value(Context& c, const Pointer& pointer) {
  const Operand whole =
      c.emit({.op = *lane_op(c.module, pointer.root), .type = c.types.leaf(c.module.type_of(pointer.root)[1])});
  if (pointer.indices.empty()) return whole;
  const Operand index = pointer.indices[0];
  if (index.def->is_const() && index.constant_bits()[0] < whole.components) {
    return whole.component(static_cast<int>(index.constant_bits()[0]));
  }
  return pick_component(c, whole, index);
}

// What a pointer that has no type of its own is used as.
Pointer pointing_to(Context& c, Id id, Id type) {
  Pointer pointer = c.pointer(id);
  if (c.module.type_of(id).code == Code::OpTypeUntypedPointerKHR) pointer = by_bytes(c, pointer, type);
  return pointer;
}

void import_load(Context& c, const Inst& inst) {
  const Pointer pointer = pointing_to(c, inst[0], inst.type);
  size_t at = 1;
  const MemoryOperands operands = read_memory_operands(c, inst, at, false);
  if (is_descriptor(pointer)) return c.define(Value{.pointer = pointer});
  if (!is_copied_in_loops(c, inst.type)) return c.define(load(c, pointer, operands));
  const Pointer held{inst.result, c.interface.local(inst.type, inst.result), {}, inst.type};
  copy(c, held, pointer, {}, operands);
  c.define(Value{.held = held});
}

// OpCopyMemory has one set of operands for both, or one for its target and then one for its source.
void import_store(Context& c, const Inst& inst) {
  const bool copies = inst.code == Code::OpCopyMemory;
  const bool has_type = c.module.type_of(inst[0]).code == Code::OpTypePointer;
  const Id type = copies ? c.module.type_of(inst[has_type ? 0 : 1])[1] : c.module.def(inst[1]).type;
  const Pointer target = pointing_to(c, inst[0], type);
  size_t at = 2;
  const MemoryOperands writing = read_memory_operands(c, inst, at, true);
  if (!copies && c.value(inst[1]).held.variable != nullptr) return copy(c, target, c.value(inst[1]).held, writing, {});
  if (!copies) return store(c, target, c.leaves(inst[1]), writing);
  const Pointer source = pointing_to(c, inst[1], type);
  if (at == inst.args.size()) at = 2;
  const MemoryOperands reading = read_memory_operands(c, inst, at, false);
  if (is_descriptor(source)) return store(c, target, {c.choices.encode(c, type, {.pointer = source})}, writing);
  copy(c, target, source, writing, reading);
}

InstrData with_ordering(Context& c, InstrData data, Id scope, Id semantics) {
  data.scope = static_cast<uint8_t>(c.module.constant(scope, "a scope"));
  data.pattern = c.module.constant(semantics, "memory semantics");
  return data;
}

void import_atomic(Context& c, const Inst& inst, Op op, Leaves values, Op reduction = Op::kMov) {
  constexpr uint32_t kVolatileSemantics = 0x8000;
  const Id held = op == Op::kAtomicStore ? c.module.def(inst[3]).type : inst.type;
  Pointer pointer = pointing_to(c, inst[0], held);
  if (pointer.is_by_bytes()) pointer = view_of(c, pointer, c.types.leaf(held));
  const Type type = op == Op::kAtomicStore ? kVoid : c.result_type();
  InstrData data = with_ordering(c, access_data(op, pointer, type), inst[1], inst[2]);
  make_writable(*data.variable);
  data.reduction = reduction;
  values.insert(values.begin(), pointer.indices.begin(), pointer.indices.end());
  Instr* result = c.emit_access(data, {.is_volatile = (data.pattern & kVolatileSemantics) != 0}, values);
  if (!type.is_void()) c.define(result);
}

bool import_any_atomic(Context& c, const Inst& inst) {
  if (const Twin* twin = find_twin(atomic_twins(), inst.code)) {
    import_atomic(c, inst, Op::kAtomic, c.arguments(3), twin->op);
  } else if (inst.code == Code::OpAtomicIIncrement || inst.code == Code::OpAtomicIDecrement) {
    const uint64_t step = inst.code == Code::OpAtomicIIncrement ? 1 : ~uint64_t{0};
    import_atomic(c, inst, Op::kAtomic, {c.b.integer(c.result_type(), step)}, Op::kIadd);
  } else if (inst.code == Code::OpAtomicLoad || inst.code == Code::OpAtomicStore) {
    import_atomic(c, inst, inst.code == Code::OpAtomicLoad ? Op::kAtomicLoad : Op::kAtomicStore, c.arguments(3));
  } else if (inst.code == Code::OpAtomicCompareExchange) {
    if ((c.module.constant(inst[3], "memory semantics") & kOrderingBits) != 0) {
      refuse("OpAtomicCompareExchange that orders memory when it fails");
    }
    import_atomic(c, inst, Op::kAtomicCompare, {c.leaf(inst[5]), c.leaf(inst[4])});
  } else {
    return false;
  }
  return true;
}

}  // namespace

MemoryOperands read_memory_operands(Context& c, const Inst& inst, size_t& at, bool writes) {
  using enum spv::MemoryAccessMask;
  MemoryOperands operands;
  const uint32_t mask = at < inst.args.size() ? inst[at++] : 0;
  const auto has = [&](spv::MemoryAccessMask bit) { return (mask & static_cast<uint32_t>(bit)) != 0; };
  operands.is_volatile = has(Volatile);
  if (has(Aligned)) operands.alignment = inst[at++];
  if (has(NonPrivatePointer)) operands.flags |= kNonPrivate;
  for (const spv::MemoryAccessMask bit : {MakePointerAvailable, MakePointerVisible}) {
    if (!has(bit)) continue;
    const uint32_t scope = c.module.constant(inst[at++], "a scope");
    if (writes != (bit == MakePointerAvailable)) continue;
    operands.flags |= kCoherent;
    operands.scope = static_cast<uint8_t>(scope);
  }
  return operands;
}

Leaves load(Context& c, const Pointer& pointer, const MemoryOperands& operands) {
  if (pointer.element.def != nullptr) {
    Pointer whole = pointer;
    whole.element = {};
    return {matrix_element(c, pointer.pointee, load(c, whole, operands)[0], pointer.element)};
  }
  if (operands.is_volatile && pointer.variable != nullptr && pointer.variable->builtin == "HelperInvocation")
    return {c.emit({.op = Op::kIsHelper, .type = kBool})};
  Leaves leaves;
  for_each_leaf(c, pointer, [&](const Pointer& leaf) {
    if (leaf.variable == nullptr && !leaf.is_by_bytes()) return leaves.push_back(load_lane_value(c, leaf));
    Leaves values;
    for (const Pointer& piece : pieces_of(c, leaf)) {
      Instr* loaded = access(c, Op::kLoad, pointer, piece, operands);
      values.push_back(may_round(c, leaf, *loaded) ? Context::relax_result(loaded, c.types.is_unsigned(leaf.pointee))
                                                   : loaded);
    }
    leaves.push_back(values.size() == 1 ? values[0] : c.compose(values));
  });
  return leaves;
}

void store(Context& c, const Pointer& pointer, const Leaves& leaves, const MemoryOperands& operands) {
  if (pointer.element.def != nullptr) {
    Pointer whole = pointer;
    whole.element = {};
    return store(c, whole, {with_matrix_element(c, pointer.pointee, load(c, whole)[0], pointer.element, leaves[0])},
                 operands);
  }
  size_t next = 0;
  for_each_leaf(c, pointer, [&](const Pointer& leaf) {
    const Operand value = leaves[next++];
    const std::vector<Pointer> pieces = pieces_of(c, leaf);
    for (int i = 0; const Pointer& piece : pieces) {
      Instr* stored =
          access(c, Op::kStore, pointer, piece, operands, pieces.size() == 1 ? value : value.component(i++));
      // A store to a relaxed output rounds by the IR's own rule.
      if (!may_round(c, leaf, *stored) || (stored->variable->storage == Storage::kOutput && !leaf.relaxed)) continue;
      Region& region = c.b.region();
      c.b.move_to(region, stored);
      stored->set_src(stored->num_srcs() - 1, c.relaxed(stored->srcs().back(), c.types.is_unsigned(leaf.pointee)));
      c.b.move_to(region);
    }
  });
}

bool import_memory(Context& c, const Inst& inst) {
  switch (inst.code) {
    case Code::OpLoad:
      import_load(c, inst);
      return true;
    case Code::OpStore:
    case Code::OpCopyMemory:
      import_store(c, inst);
      return true;
    case Code::OpControlBarrier: {
      const auto waits_for = static_cast<uint8_t>(c.module.constant(inst[0], "a scope"));
      c.emit(with_ordering(c, {.op = Op::kBarrier, .execution_scope = waits_for}, inst[1], inst[2]));
      return true;
    }
    case Code::OpMemoryBarrier:
      c.emit(with_ordering(c, {.op = Op::kMemoryBarrier}, inst[0], inst[1]));
      return true;
    case Code::OpDemoteToHelperInvocation:
      c.emit({.op = Op::kDemote});
      return true;
    case Code::OpIsHelperInvocationEXT:
      c.define(c.emit({.op = Op::kIsHelper, .type = kBool}));
      return true;
    default:
      return import_any_atomic(c, inst);
  }
}

}  // namespace lockstep::spirv
