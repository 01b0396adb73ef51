// The shapes that passes rewrite. Each condition of a rewrite is now and then broken on purpose: a near miss.
#include "fuzz/generator/idioms.h"

#include <algorithm>

#include "fuzz/generator/traits.h"
#include "passes/rules/plant.h"

namespace lockstep::fuzz {
namespace {

using enum Op;

// Calls `write` here, or in a block of its own.
void here_or_nested(Writer& w, uint32_t percent, const std::function<void()>& write) {
  if (!w.may_nest() || !w.chance(percent)) return write();
  bool written = false;
  w.construct(w.chance(80) ? kIf : kLoop, {.inside = [&] {
                if (!std::exchange(written, true) || w.chance(30)) write();
              }});
  if (!written || w.chance(30)) write();
}

// An ALU instruction with `operand` among its sources, if its opcode takes that type.
Instr* alu_on(Writer& w, Operand operand, Type result) {
  bool used = false;
  return w.alu(result, [&](Type type) {
    if (type.scalar() != operand.type().scalar() || (used && w.chance(80)) || (!used && w.chance(25)))
      return w.value(type);
    used = true;
    return w.swizzled(operand, type.components);
  });
}

// Any use at all: what forbids most rewrites.
void use_otherwise(Writer& w, Operand operand) {
  if (w.chance(35)) return w.observe(operand);
  if (operand.type().is_float() && w.may_nest() && w.chance(30)) {
    const Operand limit = w.b.real(operand.type().scalar(), w.one_of({-1.0, 0.0, 1.0, 1.5}));
    Instr* test = w.b.op(w.one_of({kFlt, kFge, kFeq}), {w.swizzled(operand, 1), limit});
    return w.construct(kIf, {.inside = [&] { w.observe(w.constant(kI32)); }, .condition = test});
  }
  if (!w.may_nest() || w.chance(70)) return w.publish(alu_on(w, operand, w.chance(70) ? operand.type() : w.type()));
  w.construct(kIf, {.phis = {operand.type()},
                    .feed = [&](Type type) { return w.chance(65) ? operand : w.value(type); },
                    .inside = [] {}});
}

Operand saturable(Writer& w, Type type) {
  const Type condition = kBool.with_components(type.components);
  const auto in_range = [&](Type wanted) -> Operand {
    if (w.chance(45))
      return w.nearly(w.b.real(wanted, w.near_miss() ? w.one_of({-0.0, 1.5, -1.0}) : w.one_of({0.0, 0.5, 1.0})));
    if (w.near_miss()) return w.value(wanted);
    return w.chance(60) ? w.decorate(w.b.fsat(w.value(wanted))) : w.b.op(kB2f, {w.value(condition)}, wanted);
  };
  if (w.chance(12)) return w.chance(80) || w.mix.portable ? w.constant(type) : w.b.function().undef(type);
  if (w.near_miss() && w.chance(40)) return w.value(type);
  if (w.chance(70)) return w.alu(type, w.any_value());
  if (w.chance(45)) {
    const Operand value = in_range(type);
    // It needs no saturate, whatever else uses it.
    if (value.def->region() != nullptr && !w.mix.portable && w.chance(50)) {
      Instr* other = w.b.fsat(value);
      other->flags = w.one_of<uint16_t>({0, kFlush});
      w.publish(other);
    }
    return value;
  }
  const MakeValue source = [&](Type wanted) { return wanted == type ? in_range(type) : w.value(wanted); };
  return w.chance(75) ? w.alu(w.one_of({kBcsel, kBcsel, kFmul, kFmin, kFmax, kMov, kFadd, kFabs}), type, source)
                      : w.alu(type, source);
}

Operand modified_move(Writer& w, Operand source) {
  if (w.chance(25)) return w.decorate(w.b.op(w.chance(60) ? kFneg : kFabs, {source}));
  source.abs = w.chance(45);
  source.neg = w.chance(60);
  Instr* move = w.b.mov(source);
  return w.near_miss() ? w.decorate(move) : move;
}

// A value that is read from memory, which is then overwritten.
Operand stale_load(Writer& w, Type type, const std::function<Operand(Operand)>& derive) {
  Variable* cell = w.declare({.name = "cell", .type = DataType::of(type)});
  w.b.store(cell, {}, w.value(type));
  const Operand derived = derive(w.b.load(cell));
  w.b.store(cell, {}, w.constant(type));
  return derived;
}

void forward_modifiers(Writer& w) {
  const Type type = w.type('f');
  const auto move = [&](Operand source) { return modified_move(w, source); };
  Operand moved = w.chance(12) ? stale_load(w, type, move) : move(w.value(type));
  while (w.chance(30)) moved = move(w.swizzled(moved, type.components));
  here_or_nested(w, 15, [&] {
    if (w.near_miss()) use_otherwise(w, moved);
    if (w.near_miss() && w.chance(50)) w.publish(w.b.op(kBitcast, {moved}, {Kind::kInt, type.bits, 1}));
    w.publish(alu_on(w, moved, w.chance(80) ? type : w.type()));
  });
}

void backward_clamp(Writer& w) {
  Instr* def = w.chance(15)                    ? sample(w)
               : w.near_miss() && w.chance(30) ? w.load_input(w.type('f'), false)
                                               : w.alu(w.type('f'), w.any_value());
  if (!def->type.is_float()) return w.publish(def);
  const auto any_clamp = [&] { return w.one_of({Clamp::kSat, Clamp::kPositive, Clamp::kSigned}); };
  const Clamp clamp = any_clamp();
  do {
    here_or_nested(w, 15, [&] {
      Instr* move = w.b.mov(w.chance(80) ? def : w.swizzled(def, w.type().components));
      move->clamp = w.near_miss() ? any_clamp() : clamp;
      if (move->clamp == Clamp::kSat && w.chance(50)) {
        move->op = kFsat;
        move->clamp = Clamp::kNone;
        if (w.near_miss()) move->flags |= kFlush;
      }
      w.publish(w.near_miss() ? w.decorate(move) : move);
    });
  } while (w.chance(35));
  if (w.near_miss()) use_otherwise(w, def);
}

Operand inverted(Writer& w, Operand source) {
  if (w.mix.portable || w.chance(65)) return w.b.inot(source);
  std::vector<Operand> sources = {source,
                                  w.near_miss() ? w.constant(source.type()) : w.nearly(w.b.integer(source.type(), 0))};
  if (w.chance(25)) std::swap(sources[0], sources[1]);
  for (Operand& operand : sources) operand.invert = w.chance(operand.def->is_const() ? 8 : 35);
  return w.b.op(kInor, sources);
}

void forward_not(Writer& w) {
  const bool branches = w.chance(35);
  const Type type = branches && w.chance(60) ? kBool.with_components(2) : w.type(branches ? 'b' : 'l');
  Operand negated = inverted(w, w.value(type));
  while (w.chance(20)) negated = inverted(w, w.swizzled(negated, type.components));
  if (w.near_miss()) use_otherwise(w, negated);
  if (branches)
    return w.construct(kIf, {.inside = [&] { w.observe(w.constant(kI32)); }, .condition = w.swizzled(negated, 1)});
  const Op op = w.near_miss() ? w.one_of({kInor, kInand, kIandnot, kIadd}) : w.one_of({kIand, kIor, kIxor});
  Instr* user = w.alu(
      op, type, [&](Type wanted) { return w.chance(60) ? w.swizzled(negated, wanted.components) : w.value(wanted); });
  w.publish(user != nullptr ? user : w.b.iand(negated, w.value(type)));
}

Operand relaxed_leaf(Writer& w, Type type) {
  // Each class of opcode has its own rule for its precision, and some ignore a declared one.
  if (w.chance(15)) {
    w.one_of<Idiom>({write_any_opcode, write_accesses, write_effect, write_lane_operation})(w);
    Instr* any = w.latest();
    if (any != nullptr && any->type.scalar() == type.scalar() && !any->name.starts_with(kGuardName)) {
      if (w.chance(50)) any->precision = Precision::kMedium;
      return w.swizzled(any, type.components);
    }
  }
  if (w.chance(80)) return w.value(type);
  Instr* made = w.chance(30)   ? sample(w)
                : w.chance(80) ? call(w, w.chance(70))
                               : w.decorate(w.b.op(w.one_of({kDdx, kDdyFine}), {w.value(w.type('s'))}));
  if (made->type.scalar() == type.scalar()) return w.swizzled(made, type.components);
  w.add(made);
  return w.value(type);
}

// The same load before, within and after a construct that may store there, earlier or later.
void reload(Writer& w) {
  const Type type = w.type();
  Variable* cell = w.declare({.name = "cell", .type = DataType::of(type)});
  const auto access = [&] {
    if (w.chance(70)) w.publish(w.b.load(cell));
    if (w.chance(50)) w.b.store(cell, {}, w.value(type));
  };
  w.b.store(cell, {}, w.value(type));
  access();
  w.construct(w.chance(60) ? kLoop : kIf, {.inside = access});
  access();
}

// Changes one thing that makes two instructions differ, or nothing that does.
void perturb(Writer& w, InstrData& data, std::vector<Operand>& sources) {
  if (sources.size() >= 2 && sources[0].type() == sources[1].type() && data.variable == nullptr && w.chance(30)) {
    std::swap(sources[0], sources[1]);
  }
  if (!w.near_miss() || w.mix.portable) return;
  if (w.chance(35)) data.flags ^= w.one_of({kExact, kPreserve, kFlush});
  if (data.op == kReduce && w.chance(50)) data.cluster = 2;
  if (!sources.empty() && data.variable == nullptr && w.chance(50))
    sources[0] = w.swizzled(sources[0].def, sources[0].components);
}

// The expression at `root` on vectors. Its leaves are constants, and components of `wholes`.
Operand on_vectors(Writer& w, const Operand& root, int components, std::span<const Operand> wholes) {
  const Type type = root.type().with_components(components);
  const auto whole = std::ranges::find_if(wholes, [&](const Operand& at) { return at.component(0) == root; });
  if (whole != wholes.end()) return w.near_miss() ? w.swizzled(*whole, components) : *whole;
  if (root.def->is_const()) return w.nearly(w.b.integer(type, root.constant_bits()[0]));
  if (!root.def->is(OpClass::kAlu) || root.def->type.components != 1) return root.splat(0, components);
  Operands sources;
  for (const Operand& source : root.def->srcs()) sources.push_back(on_vectors(w, source, components, wholes));
  InstrData data = *root.def;
  data.type = type;
  Operand wide = w.b.emit(data, sources);
  wide.abs = root.abs;
  wide.neg = root.neg;
  wide.invert = root.invert;
  return wide;
}

}  // namespace

void write_saturated_web(Writer& w) {
  Web web{.type = w.type('f'), .owner = w.new_owner(), .leaf = [&](Type type) { return saturable(w, type); }};
  web.use = [&](Operand node) {
    if (w.near_miss() && w.chance(70)) return use_otherwise(w, node);
    if (!w.mix.portable && w.near_miss() && w.chance(50)) (w.chance(50) ? node.neg : node.abs) = true;
    Instr* fsat = w.decorate(w.b.fsat(node));
    if (!w.mix.portable && w.near_miss()) fsat->flags ^= w.one_of({kFlush, kFlush, kOpenNan});
    w.publish(fsat);
  };
  const int depth = static_cast<int>(w.random.below(4));
  const Operand result = weave(w, web, depth);
  here_or_nested(w, depth == 0 ? 85 : 20, [&] { web.use(result); });
  while (w.chance(45)) {
    if (const std::optional<Operand> node = w.find(web.type, web.owner)) here_or_nested(w, 25, [&] { web.use(*node); });
  }
}

void write_modifier_chain(Writer& w) { w.one_of<Idiom>({forward_modifiers, backward_clamp, forward_not})(w); }

void write_inverted_logic(Writer& w) {
  if (w.mix.portable || w.chance(20)) return forward_not(w);
  const Type type = w.type('l');
  std::vector<Operand> sources = {w.value(type), w.value(type)};
  for (Operand& source : sources) source.invert = w.chance(55);
  w.publish(w.b.op(w.one_of({kIand, kIor, kIxor, kInor}), sources));
}

void write_relaxed_region(Writer& w) {
  const MakeValue leaf = [&](Type type) { return relaxed_leaf(w, type); };
  const Web web{.type = w.type(w.one_of({'s', 's', 's', 'u', 'u', 'b'})),
                .owner = kPublic,
                .leaf = [&](Type type) { return w.expression(type, 1 + static_cast<int>(w.random.below(2)), leaf); },
                .use = [&](Operand node) { w.publish(alu_on(w, node, w.chance(65) ? node.type() : w.type())); }};
  web.use(weave(w, web, w.chance(70) ? 0 : 1));
}

void write_round_trip(Writer& w) {
  const bool is_float = w.chance(75);
  const Type wide = w.type(is_float ? 's' : 'u');
  const Op down = is_float ? (w.near_miss() ? kF2f16 : kF2fmp) : w.near_miss() ? kI2i : kI2imp;
  const auto narrow = [&](Operand source) { return w.decorate(w.b.op(down, {source}, wide.with_bits(16))); };
  const auto widen = [&](Operand source) {
    return w.decorate(
        w.b.op(is_float ? (w.near_miss() && w.chance(30) ? kF2f64 : kF2f32) : w.one_of({kI2i, kU2u}), {source}, wide));
  };
  const bool starts_wide = w.chance(65);
  Instr* middle = starts_wide ? narrow(w.value(wide)) : widen(w.value(wide.with_bits(16)));
  if (w.near_miss()) w.add(middle);
  const Operand read = w.swizzled(middle, wide.components);
  w.publish(starts_wide ? widen(read) : middle->type == wide ? narrow(read) : w.b.mov(read));
}

void write_constant_expression(Writer& w) {
  const MakeValue leaf = [&](Type type) {
    return w.near_miss() && w.chance(40) ? w.value(type) : w.swizzled(w.constant(type), type.components);
  };
  const Type type = w.type();
  if (w.chance(20) && w.may_nest()) {
    const Op op = w.chance(70) ? kIf : kSwitch;
    const Operand condition = w.expression(op == kIf ? kBool : kI32, w.chance(50) ? 1 : 0, leaf);
    return w.construct(op, {.phis = {type}, .feed = leaf, .inside = [&] { w.statements(1); }, .condition = condition});
  }
  if (type.components > 1 && w.chance(20)) return w.publish(w.b.vec({leaf(type.scalar()), leaf(type.scalar())}));
  w.publish(w.expression(type, 1 + static_cast<int>(w.random.below(2)), leaf).def);
}

// What algebraic simplifiers merge: operations in a row on one value, each with a constant or with that value again.
void write_constant_chain(Writer& w) {
  const Type type = w.type('A');
  const Operand start = w.value(type);
  Operand chain = start;
  for (uint32_t count = 2 + w.random.below(2); count > 0; --count) {
    const Op op = w.chance(25) ? w.random.pick(all_ops()).op
                  : type.is_float()
                      ? w.one_of({kFadd, kFsub, kFmul, kFdiv, kFneg})
                      : w.one_of({kIadd, kIsub, kImul, kIdiv, kUdiv, kIneg, kIand, kIor, kIshl, kUshr, kImod});
    const size_t arity = info(op).op_class == OpClass::kAlu ? info(op).source_letters().size() : 1;
    uint32_t turn = w.random.below(arity);
    Instr* next = w.alu(op, type, [&](Type wanted) -> Operand {
      if (turn-- == 0 && wanted == type) return chain;
      return wanted == type && w.chance(15) ? start : w.constant(wanted);
    });
    if (next != nullptr) chain = next;
  }
  w.observe(chain);
}

// An earlier instruction again, perhaps where other lanes are active or memory has changed.
void write_repeat(Writer& w) {
  if (!w.mix.portable && w.chance(25)) return write_hazard(w);
  if (w.may_nest() && w.chance(8)) return reload(w);
  const Idiom first = w.mix.portable
                          ? write_arithmetic
                          : w.one_of<Idiom>({write_arithmetic, write_arithmetic, write_lane_operation, write_memory,
                                             write_accesses, write_derivative, write_sample, write_call});
  const uint32_t first_new = w.b.function().id_bound();
  here_or_nested(w, 12, [&] { first(w); });
  Instr* original = w.latest();
  if (original == nullptr || original->is_phi() || original->region() == nullptr || original->id() < first_new) return;
  if (w.chance(40)) w.statements(1);
  here_or_nested(w, 40, [&] {
    InstrData data = *original;
    std::vector<Operand> sources(original->srcs().begin(), original->srcs().end());
    if (data.op == kLoad && data.variable->is_writable() && w.chance(50))
      w.b.store(data.variable, sources, w.value(data.type));
    perturb(w, data, sources);
    Instr* copy = w.b.emit(data, sources);
    if (!w.mix.portable && w.near_miss()) flip_any_trait(w.shader, w.chance(50) ? *copy : *original, w.random);
    w.publish(w.near_miss() ? w.decorate(copy) : copy);
  });
}

void write_copies(Writer& w) {
  const Type type = w.type();
  const Operand origin = w.value(type);
  Web web{.type = type, .owner = w.new_owner(), .use = [&](Operand node) { use_otherwise(w, node); }};
  web.leaf = [&](Type wanted) -> Operand {
    const Operand source = w.near_miss()  ? w.value(wanted)
                           : w.chance(70) ? origin
                                          : w.swizzled(origin, wanted.components);
    if (w.chance(25)) return source;
    if (wanted.components == 1 || w.chance(60)) return w.decorate(w.b.mov(source));
    std::vector<Operand> parts;
    for (int c = 0; c < wanted.components; ++c)
      parts.push_back(w.near_miss() ? w.value(wanted.scalar()) : w.swizzled(source, 1));
    for (Operand& part : parts) {
      if (w.chance(20)) part = Operand(w.b.vec({part, w.value(wanted.scalar())})).component(0);
    }
    return w.decorate(w.b.vec(parts));
  };
  web.use(weave(w, web, w.chance(55) ? 0 : 1));
}

void write_dead_code(Writer& w) {
  if (!w.mix.portable && w.chance(30)) w.one_of<Idiom>({write_hazard, write_accesses, write_effect})(w);
  const Web web{.type = w.type(),
                .owner = w.new_owner(),
                .leaf = [&](Type type) { return w.expression(type, 1, w.any_value()); },
                .use =
                    [&](Operand node) {
                      if (w.near_miss()) use_otherwise(w, node);
                    }};
  web.use(weave(w, web, static_cast<int>(w.random.below(3))));
  if (w.chance(20)) w.add(call(w, !w.mix.portable && w.chance(50)), web.owner);
}

void write_rule(Writer& w) {
  const int components = w.type().components;
  std::vector<Operand> wholes;
  Instr* root = rules::plant(w.b, w.random, [&](Type type, bool uniform) {
    const Type wanted = type.components == 1 ? type.with_components(components) : type;
    const Operand value = uniform && !w.near_miss() ? w.uniform(wanted) : w.value(wanted);
    if (wanted == type) return value;
    return wholes.emplace_back(value).component(0);
  });
  const bool widens = components > 1 && root->type.components == 1;
  w.publish(widens ? on_vectors(w, root, components, wholes).def : root);
}

}  // namespace lockstep::fuzz
