// Storage images, and the variables that stand for textures and samplers.

#include <algorithm>

#include "ir/access.h"
#include "ir/attributes.h"
#include "ir/nir/import/context.h"
#include "ir/sampler.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

void make_array(Variable& variable, uint32_t length) {
  variable.type = DataType::array(variable.type, length);
  variable.type.stride = kDescriptorStride;
}

// One that the driver's descriptor or index names; the instruction then says what it is.
Resource by_handle(Context& c, const Manner& manner, Type texel) {
  constexpr std::pair<std::string_view, Dimension> kDimensions[] = {{"1D", Dimension::k1D},
                                                                    {"3D", Dimension::k3D},
                                                                    {"Cube", Dimension::kCube},
                                                                    {"Rect", Dimension::kRect},
                                                                    {"Buf", Dimension::kBuffer}};
  const std::string_view shape = c.text("image_dim");
  const std::string name = manner.is_reorderable ? "constant_image" : "image";
  c.uses.forms.insert(cat("the driver's own descriptors for an ", name));
  c.uses.assumptions.emplace("images that the driver's descriptors name are the same or lie apart");
  const std::string key =
      cat(name, shape, c.text("image_array"), to_string(texel), int{manner.is_coherent}, int{manner.is_volatile});
  Variable* image = c.variable(key, [&] {
    Variable variable{.name = name, .storage = Storage::kImage, .type = DataType::of(texel.with_components(4))};
    variable.set = c.layouts.invented_set(name);
    for (const auto& [word, dimension] : kDimensions)
      variable.dimension = shape == word ? dimension : variable.dimension;
    variable.arrayed = c.text("image_array") == "true";
    variable.multisampled = shape.ends_with("MSAA");
    declare_manner(variable, manner);
    make_array(variable, 0);
    return variable;
  });
  return {image, index_of_handle(c, c.value(0))};
}

// How many channels the format holds, as in "r16g16_float"; the others are not stored.
size_t count_channels(const Context& c) {
  std::string_view format = c.text("format");
  if (const std::optional<Pointer>& image = c.definition(0).pointer; image && !image->root->declaration->format.empty())
    format = image->root->declaration->format;
  const auto count = std::ranges::count_if(format.substr(0, format.find('_')),
                                           [](char letter) { return std::string_view("rgba").contains(letter); });
  return count != 0 ? count : kMaxComponents;
}

Place locate_texel(Context& c, const Resource& image) {
  const Value coordinates = c.value(1);
  Place place{image.variable, {image.index}, element_of(*image.variable).value};
  for (size_t i = 0; i < 3; ++i) {
    const bool is_used = std::cmp_less(i, texel_coordinate_count(*image.variable)) && i < coordinates.size();
    place.indices.push_back(is_used ? c.resize(coordinates[i], 32) : c.b.i32(0));
  }
  place.indices.push_back(image.variable->multisampled ? c.index(2) : c.b.i32(0));
  return place;
}

// A texel of 16 bits is converted on its way.
Operand convert(Context& c, Operand value, int bits, bool is_float, bool is_signed) {
  if (value.type().bits == bits) return value;
  return is_float ? c.op(bits == 16 ? Op::kF2f16 : Op::kF2f32, {c.as_float(value)}) : c.resize(value, bits, is_signed);
}

void access_texel(Context& c, std::string_view action, const Resource& image) {
  Place place = locate_texel(c, image);
  const Type texel = place.type.scalar();
  if (action == "load") {
    const Operand all = c.load(place);
    if (c.at->components > kMaxComponents) c.reject("a texel has four components");
    return c.define_each([&](int i) { return convert(c, all.component(i), c.at->bits, texel.is_float(), true); });
  }
  if (action != "store") {
    place.type = texel;
    return translate_atomic(c, place, 3);
  }
  Value value = c.value(3);
  value.resize(std::min(value.size(), count_channels(c)));
  for (Operand& each : value)
    each = c.as(convert(c, each, texel.bits, texel.is_float(), c.text("src_type").starts_with('i')), texel);
  value.resize(kMaxComponents, c.b.integer(texel, 0));
  c.store(place, c.compose(value));
}

bool is_at_first_level(const Context& c, size_t source) {
  const Operand level = c.scalar(source);
  return level.def->op == Op::kUndef || (level.def->is_const() && level.constant_bits()[0] == 0);
}

}  // namespace

Resource resource_of(Context& c, const Pointer& pointer, const Manner& manner) {
  const Root& root = *pointer.root;
  const GlslType& type = root.type;
  if (!type.is_opaque() || !pointer.type().lengths.empty() || (root.mode != "uniform" && root.mode != "image"))
    c.refuse("a texture or an image that is held in a variable or a struct");
  c.uses.assumptions.emplace("textures and images are told apart by name and binding, since their sets are lost");
  const auto is = [&](std::string_view qualifier) { return root.declaration->qualifiers.contains(qualifier); };
  const Manner own{manner.is_coherent || is("coherent"), manner.is_volatile || is("volatile")};
  Resource resource{nullptr, c.b.i32(0)};
  resource.variable = c.variable(cat(root.key, int{own.is_coherent}, int{own.is_volatile}), [&] {
    Variable variable{.name = root.name.empty() ? type.name : root.name, .storage = Storage::kImage};
    variable.type = DataType::of((type.scalar.is_void() ? kF32 : type.scalar).with_components(4));
    variable.type.is_unsigned = type.is_unsigned;
    if (type.base != GlslType::Base::kImage)
      variable.storage = type.base == GlslType::Base::kSampler ? Storage::kSampler : Storage::kTexture;
    if (type.base == GlslType::Base::kTexture && !type.has_sampler)
      variable.attributes.push_back({std::string(kSeparateAttribute)});
    variable.set = c.layouts.invented_set(root.key);
    variable.binding = root.declaration->binding;
    variable.dimension = type.dimension;
    variable.arrayed = type.arrayed;
    variable.multisampled = type.multisampled;
    declare_manner(variable, own);
    uint64_t count = 1;
    for (const uint32_t length : type.lengths) count = std::min<uint64_t>(count * length, kMaxDescriptors);
    if (!type.lengths.empty()) make_array(variable, count);
    return variable;
  });
  for (size_t i = 0; i < pointer.path.size(); ++i) {
    const Operand index = pointer.path[i].index;
    if (index.def == nullptr) c.reject("only a copy may have a wildcard");
    resource.index = i == 0 ? index : c.b.iadd(c.times(resource.index, pointer.whole(i).length()), index);
  }
  return resource;
}

bool translate_image(Context& c) {
  std::string_view action = c.at->name;
  const bool is_deref = action.starts_with("image_deref_");
  if (!action.starts_with("image_") && !action.starts_with("bindless_image_")) return false;
  action.remove_prefix(is_deref ? action.find("deref_") + 6 : action.find("image_") + 6);
  const bool is_atomic = action == "atomic" || action == "atomic_swap";
  const bool is_query = action == "size" || action == "samples";
  if (!is_atomic && !is_query && action != "load" && action != "store") return false;

  if (c.text("image_dim").starts_with("Subpass") && action == "load") {
    // Each fragment reads its own texel.
    define_as_unknown(c, {load_input(c, "FragCoord", kF32, 0), load_input(c, "FragCoord", kF32, 1)});
  } else if (is_query && !is_deref) {
    define_as_unknown(c);
  } else if (is_query) {
    const Operand answer =
        ask_shape(c, resource_of(c, c.pointer(0)), action == "size" ? Message::kSize : Message::kSamples,
                  action == "size" ? c.index(1) : Operand());
    c.define_each([&](int i) { return c.resize(answer.component(i), c.at->bits); });
  } else {
    if (!is_atomic && !is_at_first_level(c, action == "load" ? 3 : 4)) c.refuse("an image access at a level");
    const Manner manner = is_atomic ? Manner() : c.manner();
    const int bits = action == "store" ? c.component(3, 0).type().bits : c.at->bits;
    const Type texel = Context::type_of(std::max(bits, 32), is_atomic ? atomic_kind(c) : c.kind());
    access_texel(c, action, is_deref ? resource_of(c, c.pointer(0), manner) : by_handle(c, manner, texel));
  }
  return true;
}

}  // namespace lockstep::nir
