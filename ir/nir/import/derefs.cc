// Deref instructions. Each is followed to its root as it is read, and leaves no code.

#include <algorithm>

#include "ir/nir/import/context.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

// Without the number that tells variables of one name apart, which changes between prints.
std::string plain_name(std::string_view name) { return std::string(name.substr(0, name.rfind('#'))); }

bool is_temporary(std::string_view mode) { return mode.empty() || mode.ends_with("_temp"); }

std::string key_of(std::string_view mode, const GlslType& type, std::string_view name) {
  return cat(is_temporary(mode) ? "temp" : mode, ' ', type.key(), ' ', plain_name(name));
}

Pointer to_variable(Context& c) {
  const std::string_view name = c.text("name");
  for (const std::vector<Declaration>* scope : {&c.frame->function->variables, &c.print.variables}) {
    if (const auto found = std::ranges::find(*scope, name, &Declaration::name); found != scope->end())
      return {root_of(c, *found)};
  }
  // Of several inputs or outputs with one location, only one is declared.
  const std::string mode(c.text("mode"));
  if (mode != "shader_in" && mode != "shader_out") c.reject(cat("the variable '", name, "' is not declared"));
  const GlslType type = GlslType::parse(c.text("type"));
  return {std::make_shared<Root>(mode, type, plain_name(name), key_of(mode, type, name))};
}

Pointer to_handle(Context& c, const GlslType& type, Value handle) {
  const std::string mode(c.text("mode"));
  const bool is_address = (mode == "global" || mode == "constant") && handle.size() == 1 && handle[0].type().bits == 64;
  if (!is_address && mode != "ubo" && mode != "ssbo")
    c.refuse(cat("a pointer into ", mode, " that is chosen at run time"));
  Root root{is_address ? "global" : mode, type, type.name, key_of(mode, type, "")};
  root.handle = std::move(handle);
  return {std::make_shared<Root>(std::move(root))};
}

// A texture and its sampler are views of one variable, and vectors of one width hold the same bits.
bool is_same_thing(const GlslType& from, const GlslType& to) {
  return from.key() == to.key() || (from.is_opaque() && to.is_opaque() && from.lengths == to.lengths) ||
         (from.is_vector() && to.is_vector() && from.scalar.bits == to.scalar.bits && from.components >= to.components);
}

Pointer cast(Context& c) {
  const GlslType type = GlslType::parse(c.text("type"));
  const Definition& from = c.definition(0);
  Pointer result;
  if (!from.pointer) {
    result = to_handle(c, type, from.value);
  } else if (is_same_thing(from.pointer->type(), type)) {
    result = *from.pointer;
  } else if (from.pointer->root->mode == "global") {
    result = to_handle(c, type, {address_of(c, *from.pointer)});
  } else if (from.pointer->path.empty() && !from.pointer->root->handle.empty()) {
    result = to_handle(c, type, from.pointer->root->handle);
  } else {
    c.refuse("a cast between derefs of different types");
  }
  result.stride = c.number("ptr_stride");
  return result;
}

// Null for every element.
Operand index_of(Context& c, int bits) {
  if (c.at->sources.size() > 1) return c.resize(c.scalar(1), bits);
  return c.at->constants.empty() ? Operand() : c.b.integer(kI32.with_bits(bits), c.at->constants[0] & low_bits(bits));
}

Pointer step_pointer(Context& c, Pointer pointer, Operand count) {
  if (count.def == nullptr) c.reject("deref_ptr_as_array needs an index");
  if (pointer.root->mode == "global" && pointer.stride != 0) {
    Pointer moved = to_handle(c, pointer.type(), {c.b.iadd(address_of(c, pointer), c.times(count, pointer.stride))});
    moved.stride = pointer.stride;
    return moved;
  }
  if (count.def->is_const() && count.constant_bits()[0] == 0) return pointer;
  if (pointer.path.empty() || pointer.path.back().index.def == nullptr)
    c.refuse("arithmetic on a pointer to no element");
  pointer.path.back().index = c.b.iadd(pointer.path.back().index, count);
  return pointer;
}

Pointer follow(Context& c) {
  const std::string& kind = c.at->name;
  if (kind == "deref_var") return to_variable(c);
  if (kind == "deref_cast") return cast(c);
  Pointer pointer = c.pointer(0);
  const int index_bits = pointer.root->mode == "global" ? 64 : 32;
  if (kind == "deref_ptr_as_array") return step_pointer(c, pointer, index_of(c, index_bits));
  const GlslType& whole = pointer.type();
  if (kind == "deref_array") {
    if (whole.lengths.empty() && whole.base != GlslType::Base::kNumber) c.reject("deref_array of what is no array");
    return pointer.element(index_of(c, index_bits));
  }
  if (kind != "deref_struct") c.refuse(cat("NIR's ", kind));
  if (whole.base != GlslType::Base::kStruct || !whole.lengths.empty()) c.reject("deref_struct of what is no struct");
  pointer.path.push_back({GlslType::parse(c.text("type")), std::string(c.text("name"))});
  pointer.stride = 0;
  shape_of(c, pointer);
  return pointer;
}

}  // namespace

std::shared_ptr<const Root> root_of(Context& c, const Declaration& declaration) {
  Root root{declaration.mode, GlslType::parse(declaration.type), plain_name(declaration.name)};
  root.declaration = &declaration;
  root.key = key_of(root.mode, root.type, root.name);
  const bool is_local = c.frame != nullptr && std::ranges::contains(c.frame->function->variables, &declaration,
                                                                    [](const auto& each) { return &each; });
  if (is_temporary(root.mode)) {
    root.mode = "temp";
    root.instance = is_local ? c.frame->instance : 0;
    return std::make_shared<Root>(std::move(root));
  }
  if (is_local) c.reject(cat("the variable '", declaration.name, "' of a function has the mode ", root.mode));
  // Variables that look alike are told apart by their order.
  const auto is_alike = [&](const Declaration& each) {
    return each.type == declaration.type && each.mode == declaration.mode && each.binding == declaration.binding &&
           each.location == declaration.location && plain_name(each.name) == root.name;
  };
  append(root.key, ' ', declaration.binding, ' ', std::count_if(c.print.variables.data(), &declaration, is_alike));
  const auto alike = std::ranges::count_if(c.print.variables, is_alike);
  if (root.type.is_opaque()) c.layouts.note(cat(alike > 1 ? "several " : "one ", root.key));
  if (c.layouts.knows("several " + root.key) && c.layouts.knows("one " + root.key))
    c.uses.doubts.emplace("the text does not tell which of several like resources is left");
  return std::make_shared<Root>(std::move(root));
}

Shape& shape_of(Context& c, const Pointer& pointer) {
  Shape* shape = &c.layouts.root(pointer.root->key, pointer.root->type);
  for (const Pointer::Link& link : pointer.path) {
    if (link.field) shape = &c.layouts.field(*shape, *link.field, link.type);
  }
  return *shape;
}

// An address may also be stored or compared, and so may a descriptor.
void translate_deref(Context& c) {
  const Pointer pointer = follow(c);
  if (pointer.root->mode == "global" && std::ranges::none_of(pointer.path, &Pointer::Link::is_wildcard))
    return c.define(pointer, {address_of(c, pointer)});
  c.define(pointer, pointer.path.empty() ? pointer.root->handle : Value());
}

}  // namespace lockstep::nir
