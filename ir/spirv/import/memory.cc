// Pointers, loads, stores, atomics and barriers. An aggregate is loaded or stored one leaf at a time.
#include <algorithm>

#include "ir/access.h"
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
bool may_round(const Pointer& pointer, const Instr& access) {
  if (pointer.relaxed) return true;
  if (pointer.variable->storage == Storage::kLocal) return false;
  const Result<Access> resolved = resolve_access(access);
  return resolved && is_relaxed(resolved->precision);
}

void step_into(Context& c, Pointer& pointer, Operand index) {
  const bool is_struct = c.module.def(pointer.pointee).code == Code::OpTypeStruct;
  const uint64_t member = is_struct ? index.constant_bits()[0] : 0;
  pointer.pointee = c.types.part(pointer.pointee, member);
  if (pointer.variable == nullptr && is_struct) {
    pointer.variable = c.interface.global(pointer.root, static_cast<uint32_t>(member));
  } else {
    pointer.indices.push_back(index);
  }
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

Pointer access_chain(Context& c, const Inst& inst) {
  Pointer pointer = c.pointer(inst[0]);
  for (const Id index : inst.args.subspan(1)) {
    const Operand value = c.to_i32(c.leaf(index), true);
    const bool is_struct = c.module.def(pointer.pointee).code == Code::OpTypeStruct;
    if (is_struct && !value.def->is_const()) refuse("a member chosen by what is not a constant");
    pointer.non_uniform_index |= c.module.has(index, Decoration::NonUniform);
    step_into(c, pointer, value);
  }
  return pointer;
}

void check_memory_operands(const Inst& inst, size_t first, const Pointer& pointer) {
  using enum spv::MemoryAccessMask;
  if (inst.args.size() <= first) return;
  uint32_t harmless = static_cast<uint32_t>(Aligned | Nontemporal);
  if (pointer.variable == nullptr || pointer.variable->is_volatile) harmless |= static_cast<uint32_t>(Volatile);
  const uint32_t rest = inst[first] & ~harmless;
  if (rest != 0) refuse("memory operand Volatile");
  const size_t words = (inst[first] & static_cast<uint32_t>(Aligned)) != 0 ? 2 : 1;
  check_memory_operands(inst, first + words, pointer);
}

void import_load(Context& c, const Inst& inst) {
  const Pointer& pointer = c.pointer(inst[0]);
  check_memory_operands(inst, 1, pointer);
  if (c.types.is_handle(inst.type)) return c.define(c.load_handle(inst[0]));
  c.define(load(c, pointer));
}

void import_store(Context& c, const Inst& inst) {
  const bool copies = inst.code == Code::OpCopyMemory;
  check_memory_operands(inst, 2, c.pointer(inst[0]));
  if (c.types.is_handle(c.module.type_of(inst[0])[1])) {
    return c.store_handle(inst[0], copies ? c.load_handle(inst[1]) : c.value(inst[1]));
  }
  store(c, c.pointer(inst[0]), copies ? load(c, c.pointer(inst[1])) : c.leaves(inst[1]));
}

InstrData with_ordering(Context& c, InstrData data, Id scope, Id semantics) {
  data.scope = static_cast<uint8_t>(c.module.constant(scope, "a scope"));
  data.pattern = c.module.constant(semantics, "memory semantics");
  return data;
}

void import_atomic(Context& c, const Inst& inst, Op op, Leaves values, Op reduction = Op::kMov) {
  const Pointer& pointer = c.pointer(inst[0]);
  const Type type = op == Op::kAtomicStore ? kVoid : c.result_type();
  InstrData data = with_ordering(c, access_data(op, pointer, type), inst[1], inst[2]);
  make_writable(*data.variable);
  data.reduction = reduction;
  values.insert(values.begin(), pointer.indices.begin(), pointer.indices.end());
  Instr* result = c.emit(data, values);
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
    if (c.module.constant(inst[3], "memory semantics") != 0) {
      refuse("OpAtomicCompareExchange that orders memory when it fails");
    }
    import_atomic(c, inst, Op::kAtomicCompare, {c.leaf(inst[5]), c.leaf(inst[4])});
  } else {
    return false;
  }
  return true;
}

void import_array_length(Context& c, const Inst& inst) {
  Pointer array = c.pointer(inst[0]);
  step_into(c, array, c.b.i32(inst[1]));
  const Operand length = c.emit(access_data(Op::kArrayLength, array, kI32), array.indices);
  c.define(c.result_type() == kI32 ? length : c.op(Op::kU2u, {length}, c.result_type()));
}

}  // namespace

Leaves load(Context& c, const Pointer& pointer) {
  Leaves leaves;
  for_each_leaf(c, pointer, [&](const Pointer& leaf) {
    if (leaf.variable == nullptr) return leaves.push_back(load_lane_value(c, leaf));
    Instr* loaded = c.emit(access_data(Op::kLoad, leaf, c.types.leaf(leaf.pointee)), leaf.indices);
    leaves.push_back(may_round(leaf, *loaded) ? Context::relax_result(loaded, c.types.is_unsigned(leaf.pointee))
                                              : loaded);
  });
  return leaves;
}

void store(Context& c, const Pointer& pointer, const Leaves& leaves) {
  size_t next = 0;
  for_each_leaf(c, pointer, [&](const Pointer& leaf) {
    const InstrData data = access_data(Op::kStore, leaf);
    make_writable(*leaf.variable);
    Leaves sources = leaf.indices;
    sources.push_back(leaves[next++]);
    Instr* stored = c.emit(data, sources);
    // A store to a relaxed output rounds by the IR's own rule.
    if (!may_round(leaf, *stored) || (leaf.variable->storage == Storage::kOutput && !leaf.relaxed)) return;
    Region& region = c.b.region();
    c.b.move_to(region, stored);
    stored->set_src(sources.size() - 1, c.relaxed(sources.back(), c.types.is_unsigned(leaf.pointee)));
    c.b.move_to(region);
  });
}

bool import_memory(Context& c, const Inst& inst) {
  switch (inst.code) {
    case Code::OpAccessChain:
    case Code::OpInBoundsAccessChain:
      c.define(Value{.pointer = access_chain(c, inst)});
      return true;
    case Code::OpLoad:
      import_load(c, inst);
      return true;
    case Code::OpStore:
    case Code::OpCopyMemory:
      import_store(c, inst);
      return true;
    case Code::OpArrayLength:
      import_array_length(c, inst);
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
