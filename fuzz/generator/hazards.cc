// The same question asked twice, around something that may change its answer: a write by any route, or lanes leaving.
#include "fuzz/generator/idioms.h"
#include "fuzz/generator/traits.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

using enum Op;

// One integer of a variable for each lane.
struct Cell {
  Variable* read;
  Variable* written;  // The same, or another that may overlap it.

  Operands path(Builder& b, uint32_t neighbour = 0) const {
    if (read->storage == Storage::kLocal || read->storage == Storage::kOutput) return {};
    Instr* lane = guard(b.op(kLaneId, {}));
    if (neighbour != 0) lane = guard(b.op(kIxor, {lane, b.i32(neighbour)}));
    if (read->storage == Storage::kImage) return {b.i32(0), lane, b.i32(0), b.i32(0), b.i32(0)};
    return read->storage == Storage::kShared ? Operands{lane} : Operands{b.i32(0), lane};
  }
  Type type() const { return read->storage == Storage::kImage ? kI32.with_components(4) : kI32; }
};

Cell declare_cell(Writer& w) {
  const Storage common = w.has_plain_shared() ? Storage::kShared : Storage::kBuffer;
  const Storage own = w.has_plain_outputs() ? Storage::kOutput : Storage::kLocal;
  const Storage storage =
      w.one_of({Storage::kLocal, Storage::kLocal, own, Storage::kBuffer, Storage::kBuffer, Storage::kImage, common});
  Variable variable{.name = "cell", .storage = storage, .type = DataType::of(kI32)};
  if (storage == Storage::kImage) variable.type = DataType::of(kI32.with_components(4));
  if (storage == Storage::kShared) variable.type = DataType::array(variable.type, kMaxLanes);
  if (storage == Storage::kBuffer) {
    DataType field = DataType::array(variable.type, 0);
    field.name = "a";
    variable.type = DataType::structure({field});
    variable.aliased = w.chance(35) && may_alias(w.shader, 4);
    variable.is_volatile = w.chance(10);
  }
  Variable* read = w.declare(variable);
  const bool has_twin = variable.aliased || (storage == Storage::kOutput && w.chance(25));
  Variable* written = has_twin ? w.declare(variable) : read;
  if (storage == Storage::kOutput) written->location = read->location;
  return {read, written};
}

// Runs `effect` here, or in a new function that is called here. It gets a value that differs between lanes.
void here_or_in_call(Writer& w, const std::function<void(Builder&, Operand)>& effect) {
  const Operand value = w.value(kI32);
  if (w.chance(60)) return effect(w.b, value);
  Function& callee = w.shader.add_function(cat("effect", w.shader.functions().size()));
  callee.return_type = kI32;
  Instr* param = callee.add_param(kI32);
  Builder b(callee.body());
  effect(b, param);
  b.emit({.op = kReturn}, {param});
  w.add(w.b.call(&callee, {value}), w.chance(50) ? kPublic : w.new_owner());
}

void overwrite(Writer& w, const Cell& cell) {
  const bool may_be_atomic = cell.read->storage != Storage::kLocal && cell.read->storage != Storage::kOutput;
  const Op op = may_be_atomic ? w.one_of({kStore, kStore, kAtomic, kAtomicCompare, kAtomicStore}) : kStore;
  here_or_in_call(w, [&](Builder& b, Operand value) {
    Operands sources = cell.path(b);
    if (op == kAtomicCompare) sources.push_back(b.i32(1));
    sources.push_back(op == kStore ? value.splat(0, cell.type().components) : value);
    b.emit({.op = op,
            .type = op == kAtomic || op == kAtomicCompare ? kI32 : kVoid,
            .reduction = op == kAtomic ? kIadd : kMov,
            .scope = static_cast<uint8_t>(op == kStore ? 0 : 1),
            .variable = cell.written},
           sources);
  });
}

// Calls `step` before, within and after a construct, or just twice.
void around_construct(Writer& w, const std::function<void()>& step) {
  step();
  if (w.may_nest() && w.chance(60)) w.construct(w.chance(60) ? kLoop : kIf, {.inside = step});
  step();
}

void reload(Writer& w) {
  const Cell cell = declare_cell(w);
  const Operands path = cell.path(w.b);
  w.b.store(cell.read, path, w.chance(50) ? w.b.integer(cell.type(), 1) : w.value(cell.type()));
  around_construct(w, [&] {
    if (w.chance(80)) w.publish(w.b.load(cell.read, path));
    if (w.chance(60)) overwrite(w, cell);
  });
}

// Lanes read what their neighbours wrote. Only the barriers keep that from being a race.
void exchange(Writer& w) {
  Variable* shared =
      w.declare({.name = "cell", .storage = Storage::kShared, .type = DataType::array(DataType::of(kI32), kMaxLanes)});
  const Cell cell{shared, shared};
  const Operands neighbour = cell.path(w.b, 1);
  const auto barrier = [&] { w.b.emit({.op = kBarrier, .scope = 2, .execution_scope = 2, .pattern = 0x108}); };
  for (int round = 0; round < 2; ++round) {
    w.b.store(shared, cell.path(w.b), w.value(kI32));
    barrier();
    w.publish(w.b.load(shared, neighbour));
    barrier();
  }
}

void demote_odd(Builder& b, Operand value) {
  Instr* branch = b.make_if(b.op(kI2b, {b.iand(value, b.i32(1))}));
  Builder(*branch->regions()[0]).emit({.op = kDemote});
  for (Region* arm : branch->regions()) Builder(*arm).break_to(branch);
}

void recount(Writer& w) {
  const bool is_fragment = w.shader.stage == Stage::kFragment;
  const Op question = is_fragment && w.chance(50) ? kIsHelper : w.one_of({kBallot, kElect});
  // A lane that is demoted writes no output, so what it sees shows only in the others.
  const auto ask = [&] {
    const Operand answer = question == kBallot ? w.b.boolean(true) : w.b.op(question, {});
    w.publish(w.b.ballot(answer, kI32.with_components(4)));
  };
  around_construct(w, [&] {
    ask();
    if (is_fragment && w.chance(50)) here_or_in_call(w, demote_odd);
    if (!is_fragment || w.chance(50)) w.statements(1);
  });
}

}  // namespace

void write_hazard(Writer& w) {
  if (w.b.function().is_builtin) return;
  const bool may_wait = w.has_plain_shared() && w.in_entry() && w.b.region().construct() == nullptr && w.mix.jumps == 0;
  if (may_wait && w.chance(15)) return exchange(w);
  w.chance(75) ? reload(w) : recount(w);
}

}  // namespace lockstep::fuzz
