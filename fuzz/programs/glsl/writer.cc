#include "fuzz/programs/glsl/writer.h"

#include "support/strings.h"

namespace lockstep::fuzz::glsl {
namespace {

using Shape = Data::Shape;

constexpr uint32_t kLongestUnrolled = 4;

Data aggregate(Writer& w, int depth, bool has_bools) {
  Value leaf = w.value_type();
  if (leaf.type.is_bool() && !has_bools) leaf = kInt;
  if (depth == 0) return Data::of(leaf);
  if (leaf.scalar() == kFloat && leaf.type.components > 1 && w.chance(60))
    return {Shape::kMatrix, {}, 2 + w.random.below(2), {Data::of(leaf)}};
  const auto part = [&] { return aggregate(w, w.chance(30) ? depth - 1 : 0, has_bools); };
  if (w.chance(50)) return w.aggregates.emplace_back(Data{Shape::kArray, {}, 1 + w.random.below(4), {part()}});
  Data structure{Shape::kStruct};
  std::string fields;
  for (uint32_t count = 1 + w.random.below(3); count > 0; --count) {
    const Data& field = structure.parts.emplace_back(part());
    append(fields, "  ", w.qualifier(field) == "mediump " ? "mediump " : "", spell(field), " m",
           structure.parts.size() - 1, ";\n");
  }
  structure.name = cat('S', w.aggregates.size());
  append(w.declarations, "struct ", structure.name, " {\n", fields, "};\n");
  return w.aggregates.emplace_back(std::move(structure));
}

}  // namespace

void Writer::line(std::string_view text) {
  cost += repeats;
  append(code, std::string(2 * static_cast<size_t>(indent), ' '), text, '\n');
}

void Writer::block(std::string_view head, const std::function<void()>& body, std::string_view tail) {
  const size_t outer = scope.size();
  line(cat(head, head.empty() ? "{" : " {"));
  ++indent;
  body();
  --indent;
  scope.resize(outer);
  if (!tail.empty()) line(tail);
}

void Writer::statements(int count) {
  const size_t first = scope.size();
  for (int written = 0; written < count && (budget > 0 || written == 0); ++written) {
    const bool may_nest = budget-- > 0 && indent < 5;
    (may_nest ? random.pick(style.statements) : write_assignment)(*this);
  }
  observe_from(first);
}

// The letters tell a mutation which names may stand for each other.
std::string Writer::new_name(const Data& data) {
  const std::string type = spell(data);
  const bool is_array = data.shape == Shape::kArray;
  const bool is_vector = data.is_value() && data.value.type.components > 1;
  return cat(is_array ? 'a' : is_vector ? 'v' : data.shape == Shape::kStruct ? 's' : type[0], names_++);
}

Value Writer::value_type() {
  const Value scalar = random.pick(style.scalars);
  return scalar.times(chance(style.vectors) ? 2 + static_cast<int>(random.below(3)) : 1);
}

Data Writer::data_type(bool has_bools) {
  if (!chance(style.aggregates)) return aggregate(*this, 0, has_bools);
  return has_bools && !aggregates.empty() && chance(60) ? random.pick(aggregates) : aggregate(*this, 2, has_bools);
}

// Long enough for a loop to move about in.
Data Writer::array_type() {
  Data element = Data::of(value_type());
  if (chance(style.aggregates / 2)) element = {Shape::kArray, {}, 3 + random.below(3), {element}};
  return {Shape::kArray, {}, element.is_value() ? one_of<uint32_t>({4, 6, 8, 8, 10}) : 4, {element}};
}

std::string_view Writer::qualifier(const Data& data) {
  const Data* leaf = &data;
  while (leaf->shape == Shape::kArray || leaf->shape == Shape::kMatrix) leaf = leaf->parts.data();
  if (!leaf->is_value() || leaf->value.type.bits != 32 || !chance(style.qualifiers)) return "";
  // glslang 16 crashes on some aggregates that are `precise`.
  if (leaf->value.type.is_float()) return data.is_value() && chance(60) ? "precise " : "mediump ";
  return chance(25) ? "mediump " : "";
}

Variable Writer::declare(const Data& data, const std::string& initialiser) {
  const Variable variable{new_name(data), data};
  line(cat(qualifier(data), spell(data), ' ', variable.name, initialiser.empty() ? "" : " = ", initialiser, ';'));
  return scope.emplace_back(variable);
}

void Writer::observe_from(size_t first) {
  for (size_t i = first; i < scope.size(); ++i) {
    if (chance(90)) observe({scope[i].name, scope[i].data});
  }
}

void Writer::observe(const Place& place) {
  const Data& data = place.data;
  if (data.shape == Shape::kStruct) {
    for (size_t i = 0; i < data.parts.size(); ++i) observe({cat(place.text, ".m", i), data.parts[i]});
  } else if (data.length > kLongestUnrolled || (data.length > 1 && !data.parts[0].is_value())) {
    const std::string at = new_name(Data::of(kInt));
    block(cat("for (int ", at, " = 0; (", at, " < ", data.length, "); ", at, "++)"),
          [&] { observe({cat(place.text, '[', at, ']'), data.parts[0]}); });
  } else if (!data.is_value()) {
    for (uint32_t i = 0; i < data.length; ++i) observe({cat(place.text, '[', i, ']'), data.parts[0]});
  } else {
    // Floats are added, and not hashed by their bits, since they may round either way.
    const Type type = data.value.type;
    const std::string to = sink(type.is_float());
    std::string sum = to;
    for (int c = 0; c < type.components; ++c) {
      std::string part = type.components == 1 ? place.text : cat(place.text, '.', "xyzw"[c]);
      if (type.is_int() && type.bits == 64) part = cat('(', part, " ^ (", part, " >> 32))");
      part = convert(part, data.value.scalar(), type.is_float() ? kFloat : kInt);
      sum = cat("((", sum, type.is_float() ? " * 0.5) + " : " * 31) + ", part, ')');
    }
    line(cat(to, " = ", sum, ';'));
  }
}

}  // namespace lockstep::fuzz::glsl
