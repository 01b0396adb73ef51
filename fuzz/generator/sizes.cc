// Workgroups and arrays whose sizes are specialisation constants. The accesses are in bounds whatever their values.
#include "fuzz/generator/idioms.h"
#include "ir/attributes.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

Variable* declare_size(Writer& w, uint32_t by_default) {
  DataType type = DataType::of(kI32);
  type.is_unsigned = true;
  return w.declare(
      {.name = "size", .storage = Storage::kSpec, .type = type, .default_value = by_default, .pinned = true});
}

// It has `factor` elements for each that `size` counts.
Variable* declare_array(Writer& w, Storage storage, Type element, const Variable& size, uint32_t factor) {
  const std::string formula = cat('s', size.location, factor == 1 ? "" : cat(' ', factor, " imul"));
  return w.declare({.name = "sized",
                    .storage = storage,
                    .type = DataType::array(DataType::of(element), size.default_value * factor),
                    .attributes = {{cat(kLengthAttribute, 0), formula}}});
}

// Shared memory with an element for each invocation.
void size_workgroup(Writer& w, Type element) {
  Variable* size = declare_size(w, w.shader.workgroup_size[0]);
  w.shader.attributes.push_back({cat(kSizeAttribute, 0), cat('s', size->location)});
  Variable* shared = declare_array(w, Storage::kShared, element, *size, 1);
  const Operand own = guard(w.load_builtin("LocalInvocationIndex", kI32));
  w.b.store(shared, {own}, w.value(element));
  w.add(w.b.load(size), kLooksUniform);
  w.statements(1);
  w.publish(w.b.load(shared, {own}));
}

void size_local(Writer& w, Type element) {
  const uint32_t factor = w.one_of({1, 1, 2, 3});
  Variable* size = declare_size(w, 1 + w.random.below(4));
  Variable* local = declare_array(w, Storage::kLocal, element, *size, factor);
  const Operand length = guard(w.b.imul(guard(w.b.load(size)), w.b.i32(factor)));
  const Operand last = guard(w.b.iadd(length, w.b.i32(~0U)));
  const std::array<Operand, 3> places = {w.b.i32(0), last, guard(w.b.op(Op::kUmin, {w.lane_index(), last}))};
  for (const Operand& place : places) w.b.store(local, {place}, w.value(element));
  w.add(w.b.load(size), kLooksUniform);
  w.statements(1);
  w.publish(w.b.load(local, {w.random.pick(places)}));
}

}  // namespace

void write_sized_array(Writer& w) {
  if (!w.in_entry()) return;
  const bool may_size_workgroup = w.has_plain_shared() && !has_attribute(w.shader.attributes, cat(kSizeAttribute, 0));
  (may_size_workgroup && w.chance(50) ? size_workgroup : size_local)(w, w.type('A'));
}

}  // namespace lockstep::fuzz
