#include "ir/builtins/builtins.h"

#include <algorithm>
#include <array>
#include <numbers>
#include <span>

#include "ir/builder.h"
#include "support/strings.h"

namespace lockstep {
namespace {

using Arguments = std::span<Instr* const>;

Instr* number(Builder& b, const Instr* like, double value) { return b.real(like->type, value); }

Instr* dot(Builder& b, Instr* x, Instr* y) {
  Instr* products = b.fmul(x, y);
  Instr* sum = products;
  for (int c = 1; c < x->type.components; ++c) sum = b.fadd(Operand(sum).component(0), Operand(products).component(c));
  return sum;
}

Instr* length(Builder& b, Instr* x) { return b.op(Op::kFsqrt, {dot(b, x, x)}); }

Instr* mix(Builder& b, Arguments a) {
  Instr* from = b.fmul(a[0], b.fsub(number(b, a[2], 1), a[2]));
  return b.fadd(from, b.fmul(a[1], a[2]));
}

Instr* smoothstep(Builder& b, Arguments a) {
  Instr* offset = b.fsub(a[2], a[0]);
  Instr* t = b.fsat(b.fdiv(offset, b.fsub(a[1], a[0])));
  Instr* square = b.fmul(t, t);
  return b.fmul(square, b.fsub(number(b, t, 3), b.fmul(number(b, t, 2), t)));
}

Instr* reflect(Builder& b, Arguments a) {
  Instr* along = dot(b, a[1], a[0]);
  return b.fsub(a[0], b.fmul(b.fmul(number(b, along, 2), along), a[1]));
}

Instr* faceforward(Builder& b, Arguments a) {
  Instr* along = dot(b, a[2], a[1]);
  Instr* facing = b.op(Op::kFlt, {along, number(b, along, 0)});
  return b.bcsel(facing, a[0], b.op(Op::kFneg, {a[0]}));
}

struct Builtin {
  std::string_view name;
  int parameters;
  Instr* (*body)(Builder& b, Arguments a);
};

// clang-format off
constexpr std::array kBuiltins = std::to_array<Builtin>({
    {"clamp", 3, [](Builder& b, Arguments a) { return b.op(Op::kFmin, {b.op(Op::kFmax, {a[0], a[1]}), a[2]}); }},
    {"degrees", 1, [](Builder& b, Arguments a) { return b.fmul(a[0], number(b, a[0], 180 / std::numbers::pi)); }},
    {"distance", 2, [](Builder& b, Arguments a) { return length(b, b.fsub(a[0], a[1])); }},
    {"dot", 2, [](Builder& b, Arguments a) { return dot(b, a[0], a[1]); }},
    {"faceforward", 3, faceforward},
    {"length", 1, [](Builder& b, Arguments a) { return length(b, a[0]); }},
    {"mix", 3, mix},
    {"normalize", 1, [](Builder& b, Arguments a) { return b.fdiv(a[0], length(b, a[0])); }},
    {"radians", 1, [](Builder& b, Arguments a) { return b.fmul(a[0], number(b, a[0], std::numbers::pi / 180)); }},
    {"reflect", 2, reflect},
    {"smoothstep", 3, smoothstep},
    {"step", 2, [](Builder& b, Arguments a) { return b.op(Op::kB2f, {b.inot(b.op(Op::kFlt, {a[1], a[0]}))}, a[0]->type); }},
});
// clang-format on

}  // namespace

std::vector<std::string_view> builtin_names() {
  std::vector<std::string_view> names;
  for (const Builtin& builtin : kBuiltins) names.push_back(builtin.name);
  return names;
}

Function* define_builtin(Shader& shader, std::string_view name, Type type) {
  const auto* const builtin = std::ranges::find(kBuiltins, name, &Builtin::name);
  if (builtin == kBuiltins.end() || !type.is_float()) return nullptr;
  const std::string full_name = cat(name, "_", to_string(type));
  if (Function* known = shader.find_function(full_name)) return known;
  Function& function = shader.add_function(full_name);
  function.is_builtin = true;
  for (int i = 0; i < builtin->parameters; ++i) function.add_param(type);
  Builder b(function.body());
  Instr* result = builtin->body(b, function.params());
  function.return_type = result->type;
  b.emit({.op = Op::kReturn}, {result});
  return &function;
}

}  // namespace lockstep
