// How the writer chooses types, constants and operands.
#include <algorithm>
#include <array>
#include <limits>

#include "fuzz/generator/boundaries.h"
#include "fuzz/generator/writer.h"
#include "ir/analysis/cfg.h"

namespace lockstep::fuzz {
namespace {

uint64_t random_float(Random& random, int bits) {
  constexpr double kInf = std::numeric_limits<double>::infinity();
  constexpr std::array kPlain = {0.0, 1.0, 2.0, 0.5, -1.0, 0.25, 3.0, -0.5, 1.5, 0.1, -2.0, 11.0, 0.75};
  constexpr std::array kEdges = {-0.0,      kInf,    -kInf,   std::numeric_limits<double>::quiet_NaN(),
                                 2049.0,    65504.0, 65520.0, 1e-7,
                                 511.5,     1e10,    -1e-3,   1.0009765625,
                                 16777216.0};
  if (random.chance(68)) return from_double(random.pick(kPlain), bits);
  if (random.chance(70)) return from_double(random.pick(kEdges), bits);
  return random.chance(25) ? 1 + random.below(3) : random.next();
}

uint64_t random_integer(Random& random, int bits) {
  if (random.chance(55)) return random.below(random.chance(60) ? 4 : 34);
  const uint64_t power = uint64_t{1} << random.below(bits);
  const std::array edges = {
      ~uint64_t{0}, sign_bit(bits),   sign_bit(bits) - 1, power,         power - 1,
      0 - power,    uint64_t{0x8000}, uint64_t{0xffff},   random.next(), 0 - uint64_t{random.below(9)}};
  return random.pick(edges);
}

}  // namespace

Writer::Writer(Shader& shader, const Mix& mix, Random& random, Region& region, Instr* before)
    : shader(shader), mix(mix), random(random), b(region, before), budget(mix.statements), before_(before) {
  for (Instr* param : b.function().params()) add(param);
  if (before == nullptr) return;
  const Cfg cfg(b.function());
  for (Instr* instr : b.function().instructions()) {
    if (cfg.dominates(instr, before))
      add(instr, instr->variable != nullptr && instr->variable->is_uniform() ? kLooksUniform : kPublic);
  }
}

Type Writer::scalar_type(char letter) {
  if (const Type fixed = fixed_type(letter); !fixed.is_void()) return fixed;
  while (true) {
    const Type scalar = random.pick(mix.scalars);
    if (letter_allows(letter, scalar)) return scalar;
  }
}

Type Writer::type(char letter) {
  const Type scalar = scalar_type(letter);
  return scalar.with_components(chance(mix.vectors) ? 2 + static_cast<int>(random.below(3)) : 1);
}

Instr* Writer::constant(Type type) {
  Bits bits{};
  // There are many boundaries and few long vectors, so some vectors hold nothing else.
  if (type.components > 1 && sometimes(mix.boundaries)) {
    for (int c = 0; c < type.components; ++c) bits[c] = random.pick(boundaries(type));
    return b.function().constant(type, bits);
  }
  const bool splat = chance(50);
  for (int c = 0; c < type.components; ++c) {
    bits[c] = c > 0 && splat              ? bits[0]
              : sometimes(mix.boundaries) ? random_boundary(type, random)
              : type.is_float()           ? random_float(random, type.bits)
                                          : random_integer(random, type.bits);
  }
  Instr* made = b.function().constant(type, bits);
  return splat && type.components > 1 ? nearly(made) : made;
}

Instr* Writer::nearly(Instr* exact) { return !mix.portable && near_miss() ? nudged(exact) : exact; }

Instr* Writer::nudged(const Operand& constant) {
  const Type type = constant.type();
  Bits bits = constant.constant_bits();
  uint64_t& odd = bits[random.below(type.components)];
  odd = chance(50) ? random_boundary(type, random) : odd + one_of<uint64_t>({1, ~uint64_t{0}, sign_bit(type.bits)});
  return b.function().constant(type, bits);
}

Operand Writer::swizzled(Operand operand, int components) {
  if (operand.components == components && chance(60)) return operand;
  Swizzle pick{};
  for (uint8_t& component : pick) component = random.below(operand.components);
  // In order or all alike, but for one component.
  if (components > 2 && !mix.portable && chance(40)) {
    const uint32_t odd = random.below(components);
    const bool in_order = operand.components >= components && chance(50);
    const uint8_t common = random.below(operand.components);
    for (uint32_t c = 0; c < pick.size(); ++c) pick[c] = c == odd ? pick[c] : in_order ? c : common;
  }
  return operand.select(pick, components);
}

std::optional<Operand> Writer::find(Type type, Owner owner) {
  const bool trespass = owner == kPublic && chance(mix.near_misses / 3);
  SmallVector<Instr*, 32> fitting;
  for (const Entry& entry : scope_) {
    const bool allowed = entry.owner == owner || trespass || (owner == kPublic && entry.owner == kLooksUniform);
    if (allowed && entry.value->type.scalar() == type.scalar()) fitting.push_back(entry.value);
  }
  if (fitting.empty()) return std::nullopt;
  // Recent values are likelier, which makes chains.
  const uint32_t first = random.below(fitting.size());
  return swizzled(fitting[std::max(first, random.below(fitting.size()))], type.components);
}

Operand Writer::value(Type type) {
  if (chance(mix.undefs)) return b.function().undef(type);
  if (chance(type.is_bool() ? 3 : mix.constants)) return constant(type);
  if (const std::optional<Operand> found = chance(type.is_bool() ? 45 : 75) ? find(type, kPublic) : std::nullopt)
    return *found;
  const bool is_uniform = chance(15);
  const Type loaded = chance((mix.vectors / 2) + (mix.rare_forms / 2)) ? type.with_components(kMaxComponents) : type;
  return swizzled(add(load_input(loaded, is_uniform), is_uniform ? kLooksUniform : kPublic), type.components);
}

Operand Writer::uniform(Type type) {
  if (chance(type.is_bool() ? 3 : 12)) return constant(type);
  if (const std::optional<Operand> found = chance(55) ? find(type, kLooksUniform) : std::nullopt) return *found;
  return add(load_input(type, true), kLooksUniform);
}

Operand Writer::condition() { return chance(mix.uniform_conditions) ? uniform(kBool) : value(kBool); }

Instr* Writer::add(Instr* value, Owner owner) {
  if (!value->type.is_void()) scope_.push_back({value, owner});
  return value;
}

void Writer::publish(Instr* value) {
  add(value);
  if (!value->type.is_void() && chance(70)) observe(value);
}

void Writer::observe_unused(std::span<const Operand> spared) {
  for (const Entry& entry : std::vector(scope_)) {
    const bool unused = entry.value->uses().empty() && std::ranges::count(spared, entry.value, &Operand::def) == 0;
    if (unused && entry.owner <= kLooksUniform && entry.value->region() == &b.region() && chance(92))
      observe(entry.value);
  }
}

}  // namespace lockstep::fuzz
