// Sampler messages of every kind, on textures of every dimension, in their plain layout.
#include "ir/sampler.h"

#include <algorithm>

#include "fuzz/generator/idioms.h"
#include "ir/access.h"

namespace lockstep::fuzz {
namespace {

using enum Message;

Variable* declare_texture(Writer& w, const MessageInfo& message) {
  using enum Dimension;
  Variable texture{.name = "tex", .storage = Storage::kTexture, .precision = w.variable_precision(kF32)};
  const bool compares = find_slot(message.message, Slot::kRef).has_value();
  texture.type = DataType::of((!compares && w.chance(10) ? kI32 : kF32).with_components(4));
  texture.dimension =
      message.integer_payload ? w.one_of({k1D, k2D, k2D, k3D}) : w.one_of({k1D, k2D, k3D, kCube, kCube, kCube, kCube});
  texture.multisampled = message.message == kLdMs || message.message == kSamples;
  if (texture.multisampled || (message.is_gather && texture.dimension != kCube)) texture.dimension = k2D;
  texture.arrayed = texture.dimension != k3D && w.chance(60);
  if (!compares && w.sometimes(w.mix.rare_forms)) texture.type = DataType::of(w.scalar_type('A').with_components(4));
  if (w.chance(8 + w.mix.rare_forms)) {
    texture.type = DataType::array(texture.type, 2);
    texture.type.stride = kDescriptorStride;
  }
  return w.declare(std::move(texture));
}

// A product with a quotient, as projecting onto a cube's face makes, or nearly one.
Operand projected(Writer& w, Type type) {
  const Operand divisor = w.value(type);
  Instr* quotient =
      w.chance(25) ? w.b.op(Op::kFrcp, {divisor}) : w.b.fdiv(w.chance(60) ? w.b.real(type, 1) : w.value(type), divisor);
  w.decorate(quotient);
  if (w.near_miss()) w.add(quotient);
  std::vector<Operand> factors = {w.chance(30) ? divisor : w.value(type), quotient};
  if (w.chance(50)) std::swap(factors[0], factors[1]);
  Instr* product = w.decorate(w.b.op(w.near_miss() && w.chance(40) ? Op::kFadd : Op::kFmul, factors));
  if (w.near_miss()) w.add(product);
  if (w.near_miss()) {
    Instr* odd = w.chance(50) ? product : quotient;
    odd->clamp = w.one_of({Clamp::kNone, Clamp::kSat, Clamp::kPositive});
    if (odd->clamp == Clamp::kNone) odd->flags |= w.one_of({kExact, kFlush});
  }
  return product;
}

Operand slot_value(Writer& w, const Variable& texture, Slot slot, Type type) {
  const int axis = static_cast<int>(slot) - static_cast<int>(Slot::kU);
  if (is_coordinate(slot) && axis >= coordinate_count(texture)) return w.b.integer(type, 0);
  if (slot == Slot::kMlod && w.chance(25)) return w.nearly(w.b.real(type, w.near_miss() ? -0.0 : 0.0));
  if (std::ranges::contains(kGradientSlots, slot) && w.chance(60)) return w.b.integer(type, 0);
  if (is_coordinate(slot) && type.is_float() && w.chance(type == kF16 ? 45 : 4)) {
    return w.swizzled(projected(w, type.with_components(w.chance(w.mix.vectors) ? 3 : 1)), 1);
  }
  return w.value(type);
}

Type result_type(Writer& w, const MessageInfo& message, const Variable& texture) {
  if (message.message == kQueryLod) return kF32.with_components(2);
  if (message.message == kSize)
    return kI32.with_components(1 + static_cast<int>(w.random.below(coordinate_count(texture))));
  if (message.message > kSize) return kI32;
  const Type texel = (texture.is_descriptor_array() ? texture.type.parts[0] : texture.type).value;
  const Type type = find_slot(message.message, Slot::kRef) && !message.is_gather ? texel.scalar() : texel;
  if (w.sometimes(w.mix.rare_forms / 2))
    return type.with_components(1 + static_cast<int>(w.random.below(type.components)));
  return type.is_float() && w.chance(5) ? type.with_bits(16) : type;
}

}  // namespace

Instr* sample(Writer& w) {
  const MessageInfo& message =
      w.chance(45) ? w.random.pick(all_messages())
                   : info(w.one_of({kSample, kSampleC, kSampleB, kSampleB, kSampleL, kSampleBCMlod, kGather4B, kLd}));
  Variable* texture = declare_texture(w, message);
  InstrData data{
      .op = Op::kTexture, .type = result_type(w, message, *texture), .message = message.message, .variable = texture};
  if (!message.is_query() && w.chance(2 + (w.mix.rare_forms / 4))) {
    data.flags = kResidency;
    data.type = kBool;
  }
  if (message.is_gather && !find_slot(message.message, Slot::kRef)) data.channel = w.random.below(4);
  if (!message.integer_payload && message.message < kSize && w.chance(15)) {
    data.sampler = w.declare({.name = "smp", .storage = Storage::kSampler});
  }
  const Type payload = message.integer_payload ? kI32 : w.chance(25) ? kF16 : kF32;
  const bool mixed = !message.integer_payload && w.near_miss() && w.chance(50);
  std::vector<Operand> sources;
  for (const Slot slot : message.payload) {
    sources.push_back(
        slot_value(w, *texture, slot, mixed && w.chance(30) ? payload.with_bits(48 - payload.bits) : payload));
  }
  const int offsets = texture->dimension == Dimension::kCube || message.message >= kQueryLod || w.chance(55)
                          ? 0
                          : coordinate_count(*texture) - (texture->arrayed ? 1 : 0);
  for (int axis = 0; axis < 3; ++axis) {
    sources.push_back(axis >= offsets ? w.b.i32(0) : w.chance(65) ? w.b.i32(w.random.below(15) - 7) : w.value(kI32));
  }
  sources.push_back(w.index_below(texture->is_descriptor_array() ? 2 : 1));
  if (!sources.back().def->is_const()) data.flags |= kNonUniform;
  sources.emplace_back(w.b.i32(0));
  return w.decorate(w.b.emit(data, sources));
}

void write_sample(Writer& w) { w.publish(sample(w)); }

}  // namespace lockstep::fuzz
