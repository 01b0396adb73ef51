// The same bytes reached at several widths: through device addresses, views of one buffer, or aliased shared blocks.
// Each lane keeps to a slot of its own.
#include "fuzz/generator/idioms.h"
#include "ir/attributes.h"
#include "ir/coherence.h"

namespace lockstep::fuzz {
namespace {

constexpr uint32_t kSlotBytes = 16;

// Its size divides a slot.
Type view_type(Writer& w) {
  const Type scalar = w.scalar_type('A');
  return scalar.with_components(w.one_of({1, 1, 2, scalar.bits == 64 ? 2 : 4}));
}

uint32_t size_of(Type type) { return type.scalar_bytes() * type.components; }

DataType block_of_slots(Type type, uint32_t lanes) {
  DataType slots = DataType::array(DataType::array(DataType::of(type), kSlotBytes / size_of(type)), lanes);
  slots.name = "slots";
  return DataType::structure({slots});
}

struct Place {
  Variable* variable;
  Operands path;
};

// `place` gives a lane's access of that type, at that element of its slot. The first one is a store of the whole slot.
void access_slot(Writer& w, const std::function<Place(Type, Operand)>& place) {
  const bool has_scopes = has_attribute(w.shader.attributes, kMemoryModelAttribute);
  const auto qualify = [&](Instr* access) {
    if (has_scopes && w.chance(50)) access->flags |= kNonPrivate;
    if (access->has(kNonPrivate) && w.chance(50)) {
      access->flags |= kCoherent;
      access->scope = has_workgroup(w.shader.stage) && w.chance(50) ? kWorkgroupScope : kQueueFamilyScope;
    }
    return access;
  };
  const Type whole = kI32.with_components(4);
  const Place first = place(whole, w.b.i32(0));
  if (first.variable->storage == Storage::kShared ? !first.variable->zeroed : w.chance(30))
    qualify(w.b.store(first.variable, first.path, w.value(whole)));
  for (uint32_t count = 2 + w.random.below(4); count > 0; --count) {
    const Type type = view_type(w);
    const Place at = place(type, w.index_below(kSlotBytes / size_of(type)));
    if (w.chance(55)) {
      w.publish(qualify(w.b.load(at.variable, at.path)));
    } else {
      qualify(w.b.store(at.variable, at.path, w.value(type)));
    }
  }
}

void through_addresses(Writer& w) {
  Builder& b = w.b;
  const Operand pages = guard(b.iand(w.load_input(kI64, true), b.integer(kI64, 0x30000)));
  const Operand base = guard(b.ior(pages, b.integer(kI64, 0x1'0000'0000)));
  access_slot(w, [&](Type type, Operand element) {
    const Operand slot = guard(b.imul(w.lane_index(), b.i32(kSlotBytes)));
    const Operand offset = guard(b.iadd(slot, guard(b.imul(element, b.i32(size_of(type))))));
    return Place{w.declare({.name = "bytes", .storage = Storage::kMemory, .type = DataType::of(type)}),
                 {guard(b.iadd(base, guard(b.op(Op::kU2u, {offset}, kI64))))}};
  });
}

void through_views(Writer& w, Storage storage) {
  const bool is_shared = storage == Storage::kShared;
  const bool zeroed = is_shared && w.chance(30);
  const Variable* first = nullptr;
  access_slot(w, [&](Type type, Operand element) {
    Variable* view = w.declare({.name = "view",
                                .storage = storage,
                                .type = block_of_slots(type, is_shared ? kMaxLanes : 0),
                                .aliased = is_shared,
                                .zeroed = zeroed});
    if (first == nullptr) first = view;
    view->binding = first->binding;
    return Place{view, {w.b.i32(0), w.lane_index(), element}};
  });
}

}  // namespace

void write_pointers(Writer& w) {
  if (w.b.function().is_builtin) return;
  if (w.chance(50)) return through_addresses(w);
  through_views(w, w.mix.overlays_shared && has_workgroup(w.shader.stage) ? Storage::kShared : Storage::kBuffer);
}

}  // namespace lockstep::fuzz
