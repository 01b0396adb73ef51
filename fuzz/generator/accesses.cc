// Each opcode that loads, stores or is atomic, on each type and in each kind of memory that it allows.
#include "fuzz/generator/idioms.h"
#include "ir/coherence.h"

namespace lockstep::fuzz {
namespace {

using enum Op;

// Each lane has an element of its own, so that even what an atomic returns is determined.
Variable* declare_cells(Writer& w, Type type, bool is_atomic) {
  Variable cells{.name = "cells", .type = DataType::of(type), .precision = w.variable_precision(type)};
  if (!is_atomic && w.chance(20)) return w.declare(std::move(cells));
  if (w.has_plain_shared() && w.chance(15)) {
    cells.storage = Storage::kShared;
    cells.type = DataType::array(cells.type, kMaxLanes);
    return w.declare(std::move(cells));
  }
  if (type.bits == 32 && w.chance(20)) {
    cells.storage = Storage::kImage;
    cells.type = DataType::of(type.with_components(4));
  } else {
    cells.storage = Storage::kBuffer;
    DataType field = DataType::array(cells.type, 0);
    field.name = "a";
    cells.type = DataType::structure({field});
  }
  if (w.chance(30)) {
    cells.type = DataType::array(cells.type, 2);
    cells.type.stride = kDescriptorStride;
  }
  return w.declare(std::move(cells));
}

Operands own_element(Writer& w, const Variable& cells) {
  Builder& b = w.b;
  if (cells.storage == Storage::kLocal) return {};
  if (cells.storage == Storage::kShared) return {w.lane_index()};
  const Operand descriptor = w.index_below(cells.is_descriptor_array() ? 2 : 1);
  if (cells.storage == Storage::kImage) return {descriptor, w.lane_index(), b.i32(0), b.i32(0), b.i32(0)};
  if (cells.is_descriptor_array()) return {descriptor, b.i32(0), w.lane_index()};
  return {b.i32(0), w.lane_index()};
}

Op random_combination(Writer& w, Type type) {
  while (true) {
    const OpInfo& entry = w.random.pick(all_ops());
    const bool combines = entry.has(kReducible) || entry.op == kIsub || entry.op == kMov;
    if (combines && letter_allows(entry.result_letter(), type)) return entry.op;
  }
}

void access(Writer& w, Op op, Variable* cells, Operands sources, Type type) {
  InstrData data{.op = op, .variable = cells};
  if (cells->is_descriptor_array() && !sources[0].def->is_const()) data.flags = kNonUniform;
  if (op != kLoad && op != kStore) {
    data.scope = cells->storage == Storage::kShared ? kWorkgroupScope : kDeviceScope;
  } else if (cells->storage == Storage::kImage) {
    type = type.with_components(4);
  }
  if (op == kAtomic) data.reduction = random_combination(w, type);
  if (op == kAtomicCompare) sources.push_back(w.value(type));
  if (op != kLoad && op != kAtomicLoad) sources.push_back(w.value(type));
  if (op != kStore && op != kAtomicStore) data.type = type;
  Instr* instr = w.b.emit(data, sources);
  if (w.chance(75)) w.publish(instr);
}

}  // namespace

void write_accesses(Writer& w) {
  if (w.b.function().is_builtin) return;
  const bool is_atomic = w.chance(40);
  const Type type = is_atomic ? w.scalar_type('A') : w.type();
  Variable* cells = declare_cells(w, type, is_atomic);
  const Operands path = own_element(w, *cells);
  if (cells->storage == Storage::kLocal || cells->storage == Storage::kShared) access(w, kStore, cells, path, type);
  for (uint32_t count = 1 + w.random.below(4); count > 0; --count) {
    const Op op = is_atomic && w.chance(65) ? w.one_of({kAtomic, kAtomicCompare, kAtomicLoad, kAtomicStore})
                                            : w.one_of({kLoad, kLoad, kStore});
    access(w, op, cells, path, type);
  }
  if (cells->storage != Storage::kBuffer || w.chance(85)) return;
  Operands to_array = path;
  to_array.pop_back();
  const uint16_t flags = path[0].def->is_const() ? 0 : kNonUniform;
  w.publish(w.b.emit({.op = kArrayLength, .type = kI32, .flags = flags, .variable = cells}, to_array));
}

}  // namespace lockstep::fuzz
