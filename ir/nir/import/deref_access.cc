// Loads, stores, copies and atomics through derefs; parameters and registers.

#include <algorithm>

#include "ir/coherence.h"
#include "ir/nir/import/context.h"
#include "support/limits.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

Pointer component_of(Context& c, const Pointer& vector, int component) {
  const GlslType& type = vector.type();
  if (!type.is_vector()) c.refuse(cat(c.at->name, " of the type ", type.name));
  if (component >= type.components) c.reject(cat(c.at->name, " has more components than its deref"));
  return type.components == 1 ? vector : vector.element(c.b.i32(component));
}

class Copy {
 public:
  explicit Copy(Context& c) : c_(c), writing_(c.manner("dst_access")), reading_(c.manner("src_access")) {}

  void run(Pointer to, Pointer from) {
    const auto target = std::ranges::find_if(to.path, &Pointer::Link::is_wildcard);
    const auto source = std::ranges::find_if(from.path, &Pointer::Link::is_wildcard);
    if ((target == to.path.end()) != (source == from.path.end())) c_.reject("the wildcards of a copy do not match");
    if (target == to.path.end()) return whole(to, from);
    for (uint32_t i = 0; i < to.whole(target - to.path.begin()).length(); ++i) {
      target->index = source->index = c_.b.i32(i);
      run(to, from);
    }
  }

 private:
  void whole(const Pointer& to, const Pointer& from) {
    const GlslType& type = to.type();
    if (++parts_ > kMaxInstructions) c_.refuse("a copy that is too large");
    if (type.lengths != from.type().lengths || type.components != from.type().components ||
        type.base != from.type().base)
      c_.reject("the two sides of a copy have different types");
    if (type.base == GlslType::Base::kStruct && type.lengths.empty()) return members(to, from);
    if (type.lengths.empty() && type.components == 1)
      return store_through(c_, to, load_through(c_, from, type.scalar, reading_), writing_);
    for (uint32_t i = 0; i < type.length(); ++i) whole(to.element(c_.b.i32(i)), from.element(c_.b.i32(i)));
  }

  // One more member stands for those that no print names, unless a print has spelt the copy out and so named them all.
  void members(const Pointer& to, const Pointer& from) {
    const auto copied = [&](size_t side) { return cat("copies ", side, to.type().name); };
    c_.layouts.note(copied(c_.reading.side));
    Shape& target = shape_of(c_, to);
    if (c_.layouts.knows(copied(0)) && c_.layouts.knows(copied(1)))
      c_.layouts.field(target, "others", GlslType::parse("uint"));
    for (const Shape* field : shape_of(c_, from).in_order()) c_.layouts.field(target, field->name, field->type);
    for (const Shape* field : target.in_order()) {
      Pointer to_part = to;
      Pointer from_part = from;
      from_part.path.push_back(to_part.path.emplace_back(field->type, field->name));
      whole(to_part, from_part);
    }
  }

  Context& c_;
  Manner writing_;
  Manner reading_;
  size_t parts_ = 0;
};

// A register is a temporary, whose declaration gives the pointer to it.
void declare_register(Context& c) {
  GlslType type{.base = GlslType::Base::kNumber, .name = "register"};
  type.scalar = Context::type_of(static_cast<int>(c.number("bit_size")), Kind::kInt);
  type.components = static_cast<int>(c.number("num_components"));
  if (type.components < 1 || type.components > kWidestVector) c.reject("a register has 1 to 16 components");
  if (c.number("num_array_elems") != 0) type.lengths.push_back(c.number("num_array_elems"));
  const std::string name = cat("register ", c.at->result);
  Root root{"temp", type, name, cat(name, type.key())};
  root.instance = c.frame->instance;
  c.define(Pointer{std::make_shared<Root>(std::move(root))});
}

Pointer register_at(Context& c, size_t source) {
  if (c.number("legacy_fabs") + c.number("legacy_fneg") + c.number("legacy_fsat") != 0)
    c.refuse("a register with a modifier");
  const Pointer& whole = c.pointer(source);
  if (whole.type().lengths.empty()) return whole;
  return whole.element(c.add(c.at->name.ends_with("_indirect") ? c.index(source + 1) : c.b.i32(0), c.number("base")));
}

void load_vector(Context& c, const Pointer& vector) {
  c.define_each([&](int i) { return load_through(c, component_of(c, vector, i), c.result_type(), c.manner()); });
}

void store_vector(Context& c, const Pointer& vector, const Value& value) {
  for (size_t i = 0; i < value.size(); ++i) {
    if (c.is_written(i)) store_through(c, component_of(c, vector, static_cast<int>(i)), value[i], c.manner());
  }
}

}  // namespace

Kind atomic_kind(const Context& c) { return c.text("atomic_op").starts_with('f') ? Kind::kFloat : Kind::kInt; }

// NIR's atomics are relaxed, and barriers beside them do the ordering.
void translate_atomic(Context& c, const Place& place, size_t first) {
  const std::string_view operation = c.text("atomic_op");
  const bool compares = operation == "cmpxchg";
  const std::optional<Op> reduction = operation == "xchg" || compares ? Op::kMov : find_op(operation);
  if (!reduction || (*reduction != Op::kMov && place.type.kind != atomic_kind(c)))
    c.refuse(cat("the atomic operation ", operation, " on ", to_string(place.type)));
  Operands sources = place.indices;
  for (size_t i = first; i <= first + (compares ? 1 : 0); ++i) sources.push_back(c.as(c.scalar(i), place.type));
  c.define(c.b.emit({.op = compares ? Op::kAtomicCompare : Op::kAtomic,
                     .type = place.type,
                     .flags = static_cast<uint16_t>(place.variable->is_descriptor_array() ? kNonUniform : 0),
                     .reduction = *reduction,
                     .scope = place.variable->storage == Storage::kShared ? kWorkgroupScope : kDeviceScope,
                     .variable = place.variable},
                    sources));
}

bool translate_deref_access(Context& c) {
  const std::string& name = c.at->name;
  if (name == "load_deref") {
    load_vector(c, c.pointer(0));
  } else if (name == "store_deref") {
    store_vector(c, c.pointer(0), c.value(1));
  } else if (name == "copy_deref") {
    Copy(c).run(c.pointer(0), c.pointer(1));
  } else if (name == "deref_atomic" || name == "deref_atomic_swap") {
    translate_atomic(c, place_of(c, component_of(c, c.pointer(0), 0), {}), 1);
  } else if (name == "deref_buffer_array_length") {
    const Place array = place_of(c, c.pointer(0), {});
    c.define(c.b.emit({.op = Op::kArrayLength, .type = kI32, .flags = kNonUniform, .variable = array.variable},
                      array.indices));
  } else if (name == "load_param") {
    if (c.number("param_idx") >= c.frame->parameters.size()) c.reject("the call does not give this parameter");
    c.frame->values[c.at->result] = c.frame->parameters[c.number("param_idx")];
  } else if (name == "decl_reg") {
    declare_register(c);
  } else if (name == "load_reg" || name == "load_reg_indirect") {
    load_vector(c, register_at(c, 0));
  } else if (name == "store_reg" || name == "store_reg_indirect") {
    store_vector(c, register_at(c, 1), c.value(0));
  } else {
    return false;
  }
  return true;
}

}  // namespace lockstep::nir
