// From a chain of derefs to a variable of the IR and its indices.

#include <algorithm>

#include "ir/nir/import/context.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

constexpr std::string_view kInventedLayout = "the text has no offsets or strides, so members and elements lie apart";

bool is_incoming_payload(std::string_view mode) { return mode == "shader_call_data" || mode == "shader_call_data_in"; }

Storage output_storage(const Context& c) {
  return c.shader.stage == Stage::kTessControl || c.shader.stage == Stage::kMesh ? Storage::kGroupOutput
                                                                                 : Storage::kOutput;
}

// Of a variable that is no buffer.
Variable place_variable(Context& c, const Root& root) {
  const std::string& mode = root.mode;
  const Stage stage = c.shader.stage;
  if (mode == "temp" || mode == "constant" || mode == "shader_call_data_out") {
    if (!c.layouts.knows("payload " + root.key)) return {.storage = Storage::kLocal};
    return {.storage = Storage::kPayload, .builtin = std::string(kRayPayload)};
  }
  if (is_incoming_payload(mode))
    return {.storage = Storage::kPayload,
            .builtin = std::string(stage == Stage::kCallable ? kIncomingCallableData : kIncomingRayPayload)};
  if (mode == "ray_hit_attrib")
    return {.storage = stage == Stage::kIntersection ? Storage::kPayload : Storage::kInput,
            .builtin = std::string(kHitAttribute)};
  if (mode == "task_payload")
    return {.storage = stage == Stage::kTask ? Storage::kGroupOutput : Storage::kInput,
            .builtin = std::string(kTaskPayload)};
  if (mode == "shared") return {.storage = Storage::kShared, .zeroed = root.declaration->initialiser == "null"};
  if (mode == "push_const") return {.storage = Storage::kPush};
  if (mode == "uniform" || mode == "ubo" || mode == "ssbo") {
    return {.storage = mode == "ssbo" ? Storage::kBuffer : Storage::kUniform,
            .set = c.layouts.invented_set(root.key),
            .aliased = mode == "ssbo" && !root.declaration->qualifiers.contains("restrict")};
  }
  if (mode != "shader_in" && mode != "shader_out") c.refuse(cat("a variable in NIR's mode ", mode));
  c.uses.named_blocks.insert(root.key);
  return {.storage = mode == "shader_in" ? Storage::kInput : output_storage(c), .builtin = cat("block ", root.key)};
}

void give_type(Context& c, Variable& variable, const Root& root) {
  if (variable.name.empty()) variable.name = root.name.empty() ? root.type.name : root.name;
  variable.type = c.layouts.root(root.key, root.type).data_type();
  lay_out(variable.type, variable.storage);
}

std::string manner_key(const Manner& manner) { return cat(int{manner.is_coherent}, int{manner.is_volatile}); }

// Where types differ at one binding, their offsets are not known, so each is a buffer that may overlap the others.
Place buffer_place(Context& c, const Root& root, const Manner& manner) {
  Operand index;
  Variable buffer = buffer_at(c, root.handle, root.mode, {manner.is_coherent, manner.is_volatile}, index);
  const std::string space = buffer.space();
  if (!c.layouts.knows("typed " + space)) c.layouts.note(cat("first ", space, root.key));
  c.layouts.note("typed " + space);
  if (!c.layouts.knows(cat("first ", space, root.key))) {
    c.layouts.note("views " + space);
    buffer.set = c.layouts.invented_set(space + root.key);
  }
  buffer.aliased |= buffer.is_writable() && c.layouts.knows("views " + space);
  Place place{c.variable(cat(space, root.key, manner_key(manner)), [&] {
    give_type(c, buffer, root);
    if (index.def == nullptr) return buffer;
    buffer.type = DataType::array(buffer.type, 0);
    buffer.type.stride = kDescriptorStride;
    return buffer;
  })};
  if (index.def != nullptr) place.indices.push_back(index);
  return place;
}

// The index of each link in the layout, with the type that it picks from.
void walk(Context& c, const Pointer& pointer, const std::function<void(Operand index, const GlslType& whole)>& visit) {
  Shape* shape = &c.layouts.root(pointer.root->key, pointer.root->type);
  for (size_t i = 0; i < pointer.path.size(); ++i) {
    const Pointer::Link& link = pointer.path[i];
    if (link.field) {
      Shape& field = c.layouts.field(*shape, *link.field, link.type);
      const std::vector<const Shape*> order = shape->in_order();
      visit(c.b.i32(std::ranges::find(order, &field) - order.begin()), pointer.whole(i));
      shape = &field;
    } else if (link.index.def == nullptr) {
      c.reject("only a copy may have a wildcard");
    } else if (!pointer.whole(i).is_vector() || pointer.whole(i).components > 1) {
      visit(link.index, pointer.whole(i));
    }
  }
}

}  // namespace

Variable* variable_of(Context& c, const Root& root, const Manner& manner) {
  const bool has_manner = root.mode == "ssbo";
  const std::string own =
      root.mode == "temp" ? cat(root.declaration != nullptr ? root.declaration->name : root.name, " ", root.instance)
                          : root.key;
  return c.variable(cat("variable ", own, has_manner ? manner_key(manner) : ""), [&] {
    Variable variable = place_variable(c, root);
    if (has_manner) declare_manner(variable, manner);
    give_type(c, variable, root);
    return variable;
  });
}

Operand address_of(Context& c, const Pointer& pointer) {
  if (!pointer.path.empty()) c.uses.assumptions.emplace(kInventedLayout);
  DataType layout = c.layouts.root(pointer.root->key, pointer.root->type).data_type();
  lay_out(layout, Storage::kBuffer);
  const DataType* type = &layout;
  Operand address = c.as_int(pointer.root->handle[0]);
  walk(c, pointer, [&](Operand index, const GlslType&) {
    const bool is_field = type->shape == DataType::Shape::kStruct;
    const uint64_t part = is_field ? index.constant_bits()[0] : 0;
    // A layout that is still growing may lack the field; this translation is then not the last.
    if (is_field && part >= type->parts.size()) return;
    address = is_field ? c.add(address, type->parts[part].offset)
                       : c.b.iadd(address, c.times(c.resize(index, 64), type->stride));
    if (!type->parts.empty()) type = &type->parts[part];
  });
  return address;
}

Place place_of(Context& c, const Pointer& pointer, const Manner& manner) {
  const Root& root = *pointer.root;
  shape_of(c, pointer);
  if (root.mode == "global") return place_at_address(c, address_of(c, pointer), pointer.type().scalar, manner);
  if (root.type.is_opaque()) c.refuse("a texture or an image that is held in a variable");
  Place place = root.handle.empty() ? Place{variable_of(c, root, manner)} : buffer_place(c, root, manner);
  const Storage storage = place.variable->storage;
  if (storage == Storage::kBuffer || storage == Storage::kUniform || storage == Storage::kPush)
    c.uses.assumptions.emplace(kInventedLayout);
  walk(c, pointer, [&](Operand index, const GlslType& whole) {
    place.indices.push_back(index);
    if (!index.def->is_const() || (whole.length() == 0))
      c.uses.assumptions.emplace("BEFORE's derefs stay within their arrays");
  });
  place.type = pointer.type().scalar;
  return place;
}

Variable* payload_of(Context& c, const Pointer& pointer) {
  if (!pointer.path.empty()) c.refuse("a payload that is part of a variable");
  c.layouts.note("payload " + pointer.root->key);
  return variable_of(c, *pointer.root, {});
}

// A load that Mesa may hoist out of its guard has an unknown value out of bounds.
Operand load_through(Context& c, const Pointer& scalar, Type type, const Manner& manner) {
  const Root& root = *scalar.root;
  if (root.mode == "system") return load_system_value(c, scalar, type);
  if (has_location(root)) return load_varying(c, scalar, type);
  Pointer clamped = scalar;
  Value stray;
  Operand is_inside;
  const bool may_stray = manner.is_speculatable || root.mode == "uniform" || root.mode == "shader_in";
  for (size_t i = 0; may_stray && root.mode != "global" && i < scalar.path.size(); ++i) {
    Operand& index = clamped.path[i].index;
    if (index.def == nullptr || index.def->is_const() || scalar.whole(i).length() == 0) continue;
    const Operand fits = c.op(Op::kUlt, {stray.emplace_back(index), c.b.i32(scalar.whole(i).length())});
    is_inside = is_inside.def != nullptr ? c.b.iand(is_inside, fits) : fits;
    index = c.b.bcsel(fits, index, c.b.i32(0));
  }
  Operand value = c.load(place_of(c, clamped, manner));
  if (!stray.empty()) value = c.b.bcsel(is_inside, value, c.unknown("beyond_" + root.name, value.type(), stray));
  return value.type().bits == type.bits ? value : c.as(value, type);
}

void store_through(Context& c, const Pointer& scalar, Operand value, const Manner& manner) {
  has_location(*scalar.root) ? store_varying(c, scalar, value) : c.store(place_of(c, scalar, manner), value);
}

}  // namespace lockstep::nir
