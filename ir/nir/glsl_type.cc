#include "ir/nir/glsl_type.h"

#include <algorithm>

#include "ir/nir/cursor.h"
#include "ir/nir/syntax.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

struct Family {
  std::string_view scalar_name;
  std::string_view prefix;  // Before "vec", "mat", "sampler" and the like.
  Type type;
  bool is_unsigned = false;
};

// A longer prefix comes before those that it starts with.
constexpr Family kFamilies[] = {
    {"float16_t", "f16", kF16},      {"int8_t", "i8", kI8},        {"int16_t", "i16", kI16},
    {"int64_t", "i64", kI64},        {"uint8_t", "u8", kI8, true}, {"uint16_t", "u16", kI16, true},
    {"uint64_t", "u64", kI64, true}, {"double", "d", kF64},        {"int", "i", kI32},
    {"uint", "u", kI32, true},       {"bool", "b", kBool},         {"float", "", kF32}};

// "vec4x0a16B" and "mat4x16a0BRM" end in a stride, an alignment and an order.
std::string_view without_layout(std::string_view name) {
  if (!name.ends_with('B') && !name.ends_with("BRM")) return name;
  const size_t start = name.rfind('x');
  return start != std::string_view::npos && leading_number(name.substr(start + 1)) ? name.substr(0, start) : name;
}

bool read_numbers(Cursor name, GlslType& type) {
  const bool is_matrix = name.accept("mat");
  if ((!is_matrix && !name.accept("vec")) || !leading_number(name.rest())) return false;
  const uint64_t first = name.number();
  const uint64_t last = is_matrix && name.accept("x") ? leading_number(name.until("")).value_or(0) : first;
  if (!name.at_end() || std::min(first, last) == 0 || std::max(first, last) > kWidestVector) return false;
  if (is_matrix) type.lengths.push_back(first);
  type.is_matrix = is_matrix;
  type.components = static_cast<int>(last);
  type.base = GlslType::Base::kNumber;
  return true;
}

bool read_image(Cursor name, GlslType& type) {
  constexpr std::pair<std::string_view, Dimension> kDimensions[] = {{"1D", Dimension::k1D},
                                                                    {"2DRect", Dimension::kRect},
                                                                    {"2D", Dimension::k2D},
                                                                    {"3D", Dimension::k3D},
                                                                    {"Cube", Dimension::kCube},
                                                                    {"Buffer", Dimension::kBuffer},
                                                                    {"ExternalOES", Dimension::k2D},
                                                                    {"SubpassInput", Dimension::kSubpass},
                                                                    {"subpassInput", Dimension::kSubpass}};
  GlslType image = type;
  image.has_sampler = name.accept("sampler");
  const bool is_storage = !image.has_sampler && !name.accept("texture");
  if (is_storage && !name.accept("image") && !name.rest().starts_with("subpass")) return false;
  const auto* const shape =
      std::ranges::find_if(kDimensions, [&](const auto& each) { return name.accept(each.first); });
  if (shape == std::end(kDimensions)) return false;
  image.base = is_storage ? GlslType::Base::kImage : GlslType::Base::kTexture;
  image.dimension = shape->second;
  image.multisampled = name.accept("MS");
  image.arrayed = name.accept("Array");
  name.accept("Shadow");
  if (name.at_end()) type = image;
  return name.at_end();
}

void read_base(std::string_view name, GlslType& type) {
  if (name == "sampler" || name == "samplerShadow") {
    type.base = GlslType::Base::kSampler;
    return;
  }
  const std::string_view bare = name.starts_with("coopmat<") ? "uint64_t" : without_layout(name);
  for (const Family& family : kFamilies) {
    Cursor rest(bare, "", 0);
    type.scalar = family.type;
    type.is_unsigned = family.is_unsigned;
    if (bare == family.scalar_name) type.base = GlslType::Base::kNumber;
    if (bare == family.scalar_name ||
        (rest.accept(family.prefix) && (read_numbers(rest, type) || read_image(rest, type)))) {
      if (!name.starts_with("coopmat<")) type.name = bare;
      return;
    }
  }
}

}  // namespace

GlslType GlslType::parse(std::string_view text) {
  GlslType type;
  while (text.ends_with(']') && text.contains('[')) {
    const size_t open = text.rfind('[');
    type.lengths.insert(type.lengths.begin(), leading_number(text.substr(open + 1)).value_or(0));
    text = text.substr(0, open);
  }
  type.name = text;
  read_base(text, type);
  // Today's text tells structs of one name apart by a number, which changes between prints.
  if (type.base == Base::kStruct) type.name = text.substr(0, text.rfind('#'));
  return type;
}

GlslType GlslType::element() const {
  GlslType part = *this;
  if (lengths.empty()) {
    part.components = 1;
  } else {
    part.lengths.erase(part.lengths.begin());
    part.is_matrix &= !part.lengths.empty();
  }
  return part;
}

std::string GlslType::key() const {
  const bool is_plain = base == Base::kNumber && !name.starts_with("coopmat<");
  std::string text = is_plain ? to_string(scalar.with_components(components)) : name;
  for (const uint32_t each : lengths) append(text, '[', each, ']');
  return text;
}

}  // namespace lockstep::nir
