// The leaves of expressions: constants, inputs, and what variables hold.
#include <array>

#include "fuzz/programs/glsl/writer.h"
#include "support/strings.h"

namespace lockstep::fuzz::glsl {
namespace {

double float_number(Writer& w, int width) {
  constexpr std::array kPlain = {0.0, 1.0, 1.0, 2.0, 0.5, -1.0, 0.25, 3.0, -0.5, 1.5, 2.5, -2.0, 0.1, 10.0};
  constexpr std::array kOfHalves = {-0.0, 65504.0, -65504.0, 2048.0, 6.103515625e-05, 1.0009765625, 255.0, 0.49975586};
  constexpr std::array kOfSingles = {16777216.0, 2147483648.0,   -2147483648.0, 4294967296.0, 3.4028234e38,
                                     8388607.5,  1.17549435e-38, 0.49999997,    2049.0,       1e-20};
  if (!w.chance(w.style.extremes)) return w.random.pick(kPlain);
  return width == 16 || w.chance(40) ? w.random.pick(kOfHalves) : w.random.pick(kOfSingles);
}

std::string swizzled(Writer& w, const Place& place, int components) {
  const Value has = place.data.value;
  if (has.type.components == 1)
    return components == 1 ? place.text : cat(spell(has.times(components)), '(', place.text, ')');
  if (has.type.components == components && w.chance(60)) return place.text;
  if (components == 1 && w.chance(15)) return cat(place.text, '[', w.index_below(has.type.components), ']');
  std::string text = place.text + '.';
  for (int c = 0; c < components; ++c) text += "xyzw"[w.random.below(has.type.components)];
  return text;
}

// Through an array of descriptors, at an index that differs between lanes.
std::string from_descriptor(Writer& w, bool is_float) {
  const std::string index = cat("nonuniformEXT((", w.input(kInt, false), " & 3))");
  if (!is_float) return cat("tables[", index, "].entry[", w.random.below(4), ']');
  return cat("textureLod(images[", index, "], ", w.input(kFloat.times(2), false), ", 0.0).", "xyzw"[w.random.below(4)]);
}

}  // namespace

uint64_t Writer::integer_bits(int width) {
  if (!chance(style.extremes))
    return chance(85) ? random.below(chance(70) ? 5 : 17) : 0 - uint64_t{1 + random.below(4)};
  const uint64_t power = uint64_t{1} << random.below(width);
  const uint64_t edge =
      one_of<uint64_t>({0, sign_bit(width), sign_bit(width), power, 0 - power, 0x100, 0x8000, 0x10000});
  return chance(10) ? random.next() : edge + one_of<int64_t>({0, 0, 0, -1, -1, 1, -2});
}

std::string Writer::constant(Value type) {
  if (type.type.components > 1) {
    std::vector<std::string> parts(chance(50) ? 1 : type.type.components);
    for (std::string& part : parts) part = constant(type.scalar());
    return cat(spell(type), '(', join(parts, ", "), ')');
  }
  if (type.type.is_bool()) return chance(50) ? "true" : "false";
  return type.type.is_float() ? float_literal(type, float_number(*this, type.type.bits))
                              : integer_literal(type, integer_bits(type.type.bits));
}

std::string Writer::input(Value type, bool is_uniform) {
  if (type.type.components > 1) {
    std::vector<std::string> parts(type.type.components);
    for (std::string& part : parts) part = chance(25) ? constant(type.scalar()) : input(type.scalar(), is_uniform);
    return cat(spell(type), '(', join(parts, ", "), ')');
  }
  if (type.type.is_bool()) return cat("((", input(kInt, is_uniform), " & ", 1 << random.below(3), ") != 0)");
  if (type.type == kI64 && chance(60))
    return convert(cat("packUint2x32(", input(kUint.times(2), is_uniform), ')'), {kI64, true}, type);
  const Value read = type.type.is_float() ? kFloat : type.is_unsigned ? kUint : kInt;
  const std::string index = is_uniform ? cat(random.below(8)) : cat("((ID + ", random.below(8), "u) & 7u)");
  return convert(cat('s', spell(read)[0], '[', index, ']'), read, type);
}

std::string Writer::convert(const std::string& text, Value from, Value to) {
  if (from == to) return text;
  if (!from.type.is_float() || !to.type.is_int()) return cat(spell(to), '(', text, ')');
  // What does not fit the integer would be undefined.
  const double most = to.type.bits == 8 ? 127 : to.type.bits == 16 || from.type.bits == 16 ? 32000 : 2e9;
  return cat(spell(to), "(clamp(", text, ", ", float_literal(from, to.is_unsigned ? 0 : -most), ", ",
             float_literal(from, most), "))");
}

std::string Writer::operand(Value type) {
  if (chance(type.type.is_bool() ? style.constants / 4 : style.constants)) return constant(type);
  const bool is_plain = type.type.components == 1 && type.type.bits == 32;
  if (is_plain && chance(style.descriptors))
    return convert(from_descriptor(*this, type.type.is_float()), type.type.is_float() ? kFloat : kInt, type);
  if (!chance(style.inputs)) {
    if (const std::optional<Place> place = find_holding(type.scalar(), false))
      return swizzled(*this, *place, type.type.components);
    const Variable* count = counter();
    if (count != nullptr && !type.type.is_bool()) return convert(count->name, count->data.value, type);
  }
  return input(type, !chance(style.divergent));
}

}  // namespace lockstep::fuzz::glsl
