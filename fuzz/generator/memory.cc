// The interface of generated shaders, and their loads, stores and other effects. No access is out of bounds, no local
// is read before it is written, and no two lanes write the same place.
#include <algorithm>

#include "fuzz/generator/idioms.h"
#include "fuzz/generator/traits.h"
#include "ir/sizes.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

using Shape = DataType::Shape;

DataType leaf_type(Writer& w, Type type) {
  DataType leaf = DataType::of(type);
  leaf.is_unsigned = type.is_int() && w.chance(35);
  return leaf;
}

DataType block_of(std::vector<DataType> fields) {
  for (size_t i = 0; i < fields.size(); ++i) fields[i].name = cat(static_cast<char>('a' + i));
  return DataType::structure(std::move(fields));
}

DataType aggregate(Writer& w, Type type, int depth) {
  if (depth == 0 || w.chance(40)) return leaf_type(w, type);
  if (type.is_float() && type.components > 1 && w.chance(30)) return DataType::matrix(type, 2);
  if (w.chance(60)) return DataType::array(aggregate(w, type, depth - 1), 2 + w.random.below(3));
  std::vector<DataType> fields = {aggregate(w, type, depth - 1), leaf_type(w, type)};
  for (DataType& field : fields) field.precision = w.variable_precision(type);
  return block_of(std::move(fields));
}

// The type of all the scalars and vectors in `type`, or void if they differ.
Type element_of(const DataType& type) {
  if (type.shape == Shape::kValue) return type.value;
  if (type.parts.empty()) return kVoid;
  const Type first = element_of(type.parts[0]);
  return std::ranges::all_of(type.parts, [&](const DataType& part) { return element_of(part) == first; }) ? first
                                                                                                          : kVoid;
}

template <typename Fits>
Variable* find_variable(Writer& w, const Fits& fits) {
  std::vector<Variable*> fitting;
  for (const auto& variable : w.shader.variables()) {
    if (fits(*variable)) fitting.push_back(variable.get());
  }
  return fitting.empty() ? nullptr : w.random.pick(fitting);
}

Variable* declare_lane_buffer(Writer& w, std::string name, Type type) {
  return w.declare({.name = std::move(name),
                    .storage = Storage::kBuffer,
                    .type = block_of({DataType::array(leaf_type(w, type), 0)}),
                    .precision = w.variable_precision(type)});
}

Variable* declare_input(Writer& w, Type type, bool is_uniform) {
  if (!is_uniform && !w.has_plain_inputs()) return declare_lane_buffer(w, "in", type);
  Variable variable{.name = is_uniform ? "u" : "in", .precision = w.variable_precision(type)};
  variable.storage = is_uniform ? Storage::kUniform : Storage::kInput;
  variable.type = aggregate(w, type, !w.mix.portable && w.chance(12) ? 2 : 0);
  if (is_uniform && !w.mix.portable && variable.type.shape == Shape::kValue && type.components == 1 && w.chance(8)) {
    variable.storage = Storage::kSpec;
  } else if (is_uniform) {
    variable.type = block_of({variable.type});
    const bool may_push = !w.mix.portable && variable.type.parts[0].shape == Shape::kValue && w.chance(8);
    if (may_push && find_variable(w, [](const Variable& at) { return at.storage == Storage::kPush; }) == nullptr)
      variable.storage = Storage::kPush;
  }
  return w.declare(std::move(variable));
}

void initialize(Writer& w, Builder& b, Variable* local, const DataType& type, std::vector<Operand> path) {
  if (type.shape == Shape::kValue) {
    b.store(local, path,
            w.chance(50) ? b.integer(type.value, 0) : b.integer(type.value, w.constant(type.value)->bits[0]));
    return;
  }
  const bool is_struct = type.shape == Shape::kStruct;
  path.emplace_back();
  for (uint32_t i = 0; i < (is_struct ? type.parts.size() : type.length); ++i) {
    path.back() = b.i32(i);
    initialize(w, b, local, type.parts[is_struct ? i : 0], path);
  }
}

// An element for each lane, which is 0 at the start.
Variable* declare_shared(Writer& w) {
  const Type type = w.type('A');
  Variable* shared = w.declare({.name = "data",
                                .storage = Storage::kShared,
                                .type = DataType::array(leaf_type(w, type), kMaxLanes),
                                .zeroed = w.chance(35)});
  if (shared->zeroed) return shared;
  Region& start = w.b.function().body();
  Builder b(start, start.first());
  b.store(shared, {guard(b.op(Op::kLaneId, {}))}, b.integer(type, 0));
  return shared;
}

Variable* declare_scratch(Writer& w) {
  if (!w.mix.portable && w.chance(15)) {
    if (w.has_plain_shared() && w.chance(50)) return declare_shared(w);
    const Type texel = w.one_of({kF32, kI32}).with_components(4);
    return w.declare({.name = "data",
                      .storage = Storage::kImage,
                      .type = DataType::of(texel),
                      .precision = w.variable_precision(texel)});
  }
  if (w.chance(35)) {
    // Aliased buffers have elements of one size, so that where they overlap each lane still keeps to its own.
    const bool aliased = !w.mix.portable && w.chance(30) && may_alias(w.shader, 4);
    Variable* buffer = declare_lane_buffer(w, "data", aliased ? w.one_of({kF32, kI32}) : w.type('A'));
    buffer->aliased = aliased;
    buffer->is_volatile = !w.mix.portable && w.chance(8);
    if (aliased) w.declare(*buffer);
    return buffer;
  }
  const Type type = w.type();
  Variable* local = w.declare(
      {.name = "tmp", .type = aggregate(w, type, w.chance(85) ? 1 : 2), .precision = w.variable_precision(type)});
  Region& start = w.b.function().body();
  Builder b(start, start.first());
  initialize(w, b, local, local->type, {});
  return local;
}

Instr* compare(Writer& w, int components, bool is_uniform) {
  using enum Op;
  const Type type = w.scalar_type('A').with_components(components);
  const Operand left = is_uniform ? w.uniform(type) : w.value(type);
  if (type.is_int() && w.chance(40)) {
    return w.b.op(kIne, {w.b.iand(left, w.b.integer(type, 1 << w.random.below(3))), w.b.integer(type, 0)});
  }
  const Op op = type.is_float() ? w.one_of({kFlt, kFge, kFlt, kFneu}) : w.one_of({kIlt, kUlt, kIge, kUge, kIne});
  return w.decorate(w.b.op(op, {left, is_uniform ? w.uniform(type) : w.value(type)}));
}

void write_atomic(Writer& w) {
  using enum Op;
  Variable* counter = find_variable(w, [](const Variable& at) {
    return at.name.starts_with("counter") && element_of(at.type) == kI32 && at.storage == Storage::kBuffer;
  });
  if (counter == nullptr) {
    counter = w.declare({.name = "counter",
                         .storage = Storage::kBuffer,
                         .type = block_of({DataType::of(kI32)}),
                         .precision = w.variable_precision(kI32)});
  }
  InstrData data{
      .op = w.one_of({kAtomic, kAtomic, kAtomicCompare, kAtomicLoad}), .type = kI32, .scope = 1, .variable = counter};
  std::vector<Operand> sources = w.path(*counter, data.type);
  if (data.op == kAtomic) data.reduction = w.one_of({kIadd, kUmax, kIxor, kMov});
  if (data.op == kAtomicCompare) sources.push_back(w.uniform(kI32));
  if (data.op != kAtomicLoad) sources.push_back(w.chance(50) ? w.uniform(kI32) : w.value(kI32));
  w.add(w.b.emit(data, sources), kLooksUniform);
}

}  // namespace

Variable* Writer::declare(Variable variable) {
  for (const auto& other : shader.variables()) {
    DataType type = other->is_per_vertex() ? other->type.parts[0] : other->type;
    const auto end = static_cast<uint32_t>(other->location +
                                           ((lay_out(type, other->storage) + kLocationBytes - 1) / kLocationBytes));
    const bool located = variable.is_varying() || variable.storage == Storage::kSpec;
    const bool both_are_outputs =
        variable.is_varying() && variable.is_writable() && other->is_varying() && other->is_writable();
    if (located && (other->storage == variable.storage || both_are_outputs) && variable.builtin.empty())
      variable.location = std::max(variable.location, end);
    if (!located && variable.storage != Storage::kLocal && variable.storage != Storage::kMemory &&
        variable.builtin.empty())
      variable.binding = std::max(variable.binding, other->binding + 1);
  }
  variable.name += cat(shader.variables().size());
  lay_out(variable.type, variable.storage);
  return shader.add_variable(std::move(variable));
}

Instr* Writer::load_builtin(std::string_view name, Type type, const Operands& indices) {
  Variable* input =
      find_variable(*this, [&](const Variable& at) { return at.builtin == name && at.type.value == type; });
  if (input == nullptr) {
    DataType declared = DataType::of(type);
    declared.is_unsigned = type.is_int();
    input = declare({.name = "lane", .storage = Storage::kInput, .type = declared, .builtin = std::string(name)});
  }
  return b.load(input, indices);
}

Instr* Writer::lane_index() {
  for (const Entry& entry : scope_) {
    if (entry.value->name.starts_with("guard_lane") && entry.value->type == kI32) return entry.value;
  }
  const bool is_ray = is_ray_tracing(shader.stage);
  const std::string_view builtin = is_ray                                         ? "LaunchIdKHR"
                                   : shader.stage == Stage::kTessControl          ? "InvocationId"
                                   : mix.portable || shader.stage >= Stage::kTask ? "LocalInvocationIndex"
                                                                                  : "";
  Instr* lane = builtin.empty() ? b.op(Op::kLaneId, {})
                : is_ray        ? load_builtin(builtin, kI32.with_components(3), {b.i32(0)})
                                : load_builtin(builtin, kI32);
  lane->name = "guard_lane";
  return add(lane);
}

Operand Writer::index_below(uint32_t bound) {
  if (bound <= 1 || chance(55)) return b.i32(random.below(std::max(bound, 1U)));
  const Operand index = find(kI32, kPublic).value_or(Operand());
  const Operand raw = index.def != nullptr ? index : lane_index();
  return guard(std::has_single_bit(bound) ? b.iand(raw, b.i32(bound - 1)) : b.op(Op::kUmin, {raw, b.i32(bound - 1)}));
}

std::vector<Operand> Writer::path(const Variable& variable, Type& reached) {
  std::vector<Operand> indices;
  if (variable.storage == Storage::kImage) indices = {b.i32(0), lane_index(), index_below(2), b.i32(0), b.i32(0)};
  const DataType* type = &variable.type;
  while (!type->parts.empty()) {
    const uint32_t field = type->shape == Shape::kStruct ? random.below(type->parts.size()) : 0;
    const bool by_lane = type->length == 0 || variable.storage == Storage::kShared;
    indices.push_back(type->shape == Shape::kStruct ? b.i32(field)
                      : by_lane                     ? lane_index()
                                                    : index_below(type->length));
    type = &type->parts[field];
  }
  reached = type->value;
  return indices;
}

Instr* Writer::load_input(Type type, bool is_uniform) {
  if (type.is_bool() && (!has_plain_inputs() || chance(50))) return compare(*this, type.components, is_uniform);
  const auto fits = [&](const Variable& at) {
    const bool per_lane =
        at.storage == Storage::kInput || (at.storage == Storage::kBuffer && at.name.starts_with("in"));
    return (is_uniform ? at.storage == Storage::kUniform : per_lane) && at.attributes.empty() &&
           element_of(at.type) == type;
  };
  Variable* variable = chance(25) ? find_variable(*this, fits) : nullptr;
  if (variable == nullptr) variable = declare_input(*this, type, is_uniform);
  return b.load(variable, path(*variable, type));
}

void Writer::observe(Operand operand) {
  Type type = operand.type();
  if (type.is_bool() && !has_plain_outputs()) return observe(b.op(Op::kB2i, {operand}, kI32));
  Variable* variable = nullptr;
  if (!has_plain_outputs() || (!type.is_bool() && chance(6))) {
    variable = declare_lane_buffer(*this, "out", type);
  } else {
    const Precision precision = chance(50) ? variable_precision(type) : Precision::kNone;
    variable =
        declare({.name = "out", .storage = Storage::kOutput, .type = leaf_type(*this, type), .precision = precision});
  }
  b.store(variable, path(*variable, type), operand);
}

void write_output(Writer& w) {
  if (const std::optional<Operand> found = w.find(w.type(), kPublic)) w.observe(*found);
}

// A few accesses to one variable, so that loads and stores meet.
void write_memory(Writer& w) {
  const auto is_scratch = [&](const Variable& at) {
    const bool usable = at.storage == Storage::kLocal ? w.in_entry() && !w.mix.portable && !has_sized_array(at)
                                                      : at.is_writable() && at.name.starts_with("data");
    return (usable || (at.storage == Storage::kLocal && at.name.starts_with("tmp"))) && !element_of(at.type).is_void();
  };
  Variable* variable = w.chance(75) ? find_variable(w, is_scratch) : nullptr;
  if (variable == nullptr) variable = declare_scratch(w);
  for (uint32_t count = 1 + w.random.below(3); count > 0; --count) {
    Type type;
    std::vector<Operand> path = w.path(*variable, type);
    if (type.components > 1 && variable->storage != Storage::kImage && w.chance(25)) {
      path.push_back(w.index_below(type.components));
      type = type.scalar();
    }
    if (w.chance(50)) {
      w.add(w.b.load(variable, path), w.chance(20) ? kLooksUniform : kPublic);
    } else {
      w.b.store(variable, path, w.expression(type, w.chance(50) ? 1 : 0, w.any_value()));
    }
  }
}

void write_effect(Writer& w) {
  if (w.chance(55)) return write_atomic(w);
  if (w.chance(20)) {
    Variable* buffer = declare_lane_buffer(w, "data", w.type('A'));
    w.add(w.b.emit({.op = Op::kArrayLength, .type = kI32, .variable = buffer}, {w.b.i32(0)}), kLooksUniform);
  } else if (w.shader.stage == Stage::kFragment) {
    w.add(w.chance(50) ? w.b.op(Op::kIsHelper, {}) : w.b.emit({.op = Op::kDemote}), kLooksUniform);
  } else if (has_workgroup(w.shader.stage) && w.in_entry() && w.b.region().construct() == nullptr && w.mix.jumps == 0) {
    w.b.emit({.op = Op::kBarrier, .scope = 2, .execution_scope = 2, .pattern = 0x108});
  } else {
    w.b.emit({.op = Op::kMemoryBarrier, .scope = 1, .pattern = 0x48});
  }
}

}  // namespace lockstep::fuzz
