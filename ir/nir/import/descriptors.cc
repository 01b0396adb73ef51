// Values that stand for buffers. Before a driver has applied its layout they name a set and a binding. After that they
// are only bits, and each pattern is an element of one array of descriptors.

#include <algorithm>

#include "ir/attributes.h"
#include "ir/nir/import/context.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

// Some storage buffer is chosen at run time among those with a binding, so it may be any of them.
constexpr const char* kChosen = "chosen descriptors";

std::optional<Descriptor> find_descriptor(const Context& c, const Value& value) {
  const auto first = c.descriptors.find(value[0].def);
  if (first == c.descriptors.end()) return std::nullopt;
  const Descriptor& whole = first->second.first;
  for (size_t i = 0; i < value.size(); ++i) {
    const auto part = c.descriptors.find(value[i].def);
    if (part == c.descriptors.end()) return std::nullopt;
    const auto& [own, component] = part->second;
    if (component != i || own.set != whole.set || own.binding != whole.binding || own.index != whole.index)
      return std::nullopt;
  }
  return whole;
}

// In the address formats of two to four words, the last is a byte offset, which is a multiple of 4.
void define_descriptor(Context& c, const Descriptor& descriptor) {
  c.define_each([&](int i) {
    const bool is_offset = i > 0 && i + 1 == c.at->components && c.at->bits == 32;
    const std::string place = cat(descriptor.set, '_', descriptor.binding);
    const Operand part =
        is_offset ? c.b.iand(load_driver_constant(c, "descriptor_offset_" + place, descriptor.index), c.b.i32(~3U))
                  : c.unknown(cat("descriptor.", place, '.', i), c.result_type(), {descriptor.index});
    c.descriptors[part.def] = {descriptor, i};
    return part;
  });
}

// The declarations have lost their sets, so any with this binding may be the one.
void describe(Context& c, Variable& buffer, std::string_view mode) {
  const auto is_there = [&](const Declaration& each) { return each.mode == mode && each.binding == buffer.binding; };
  for (const Declaration& each : c.print.variables) {
    if (!is_there(each)) continue;
    if (mode == "ssbo" && !each.qualifiers.contains("restrict")) c.layouts.note("aliased " + buffer.space());
    if (std::ranges::count_if(c.print.variables, is_there) == 1 && !each.name.starts_with('#')) buffer.name = each.name;
  }
  buffer.aliased = c.layouts.knows("aliased " + buffer.space()) || (mode == "ssbo" && c.layouts.knows(kChosen));
  if (mode == "ssbo")
    c.uses.assumptions.emplace("bindings do not overlap, unless they are declared without `restrict`");
}

}  // namespace

void declare_manner(Variable& variable, const Manner& manner) {
  variable.is_volatile = manner.is_volatile;
  if (manner.is_coherent) variable.attributes.push_back({"Coherent"});
}

// An unknown function may give two handles one index, so a proof covers handles that name the same resource.
Operand index_of_handle(Context& c, const Value& handle) {
  return c.b.iand(c.unknown("resource", kI32, handle), c.b.i32(kMaxDescriptors - 1));
}

Variable buffer_at(Context& c, const Value& descriptor, std::string_view mode, const Manner& manner, Operand& index) {
  Variable buffer{.storage = mode == "ssbo" ? Storage::kBuffer : Storage::kUniform};
  if (mode != "ssbo") buffer.attributes.push_back({std::string(kUniformBlockAttribute)});
  declare_manner(buffer, manner);
  if (const std::optional<Descriptor> known = find_descriptor(c, descriptor)) {
    buffer.set = known->set;
    buffer.binding = known->binding;
    describe(c, buffer, mode);
    if (!known->index.def->is_const() || known->index.constant_bits()[0] != 0)
      c.layouts.note("array " + buffer.space());
    index = c.layouts.knows("array " + buffer.space()) ? known->index : Operand();
    return buffer;
  }
  // What is reorderable is never written, so it is no part of what is.
  const bool is_constant = mode != "ssbo" || manner.is_reorderable;
  buffer.name = mode != "ssbo" ? "ubo" : (is_constant ? "constant_ssbo" : "ssbo");
  if (is_constant) buffer.storage = Storage::kUniform;
  buffer.set = c.layouts.invented_set(buffer.name);
  if (!c.descriptors.empty() && !descriptor[0].def->is_const()) {
    c.uses.doubts.emplace("a buffer is chosen at run time");
    if (!is_constant) c.layouts.note(kChosen);
  }
  buffer.aliased = !is_constant && c.layouts.knows(kChosen);
  c.uses.forms.insert(cat("the driver's own descriptors for a ", buffer.name));
  c.uses.assumptions.emplace("buffers that the driver's descriptors name are the same or lie apart");
  index = index_of_handle(c, descriptor);
  return buffer;
}

bool translate_descriptor(Context& c) {
  const std::string& name = c.at->name;
  if (name == "vulkan_resource_index") {
    define_descriptor(c, {c.number("desc_set"), c.number("binding"), c.index(0)});
    return true;
  }
  const bool asks_size = name == "get_ssbo_size" || name == "get_ubo_size";
  if (name != "vulkan_resource_reindex" && name != "load_vulkan_descriptor" && !asks_size) return false;
  std::optional<Descriptor> known = find_descriptor(c, c.value(0));
  if (!known) {
    define_as_unknown(c);
  } else if (asks_size) {
    c.uses.forms.emplace("a buffer's size in bytes");
    c.define(c.unknown(cat("size.", known->set, '.', known->binding), kI32, {known->index}));
  } else {
    if (name == "vulkan_resource_reindex") known->index = c.b.iadd(known->index, c.index(1));
    define_descriptor(c, *known);
  }
  return true;
}

}  // namespace lockstep::nir
