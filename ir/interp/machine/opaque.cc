#include "ir/interp/machine/opaque.h"

#include <cmath>

#include "ir/interp/machine/fill.h"
#include "ir/shader.h"
#include "support/random.h"

namespace lockstep::interp {
namespace {

constexpr double kCellsPerUnit = 4096;

void absorb(LaneValue& key, const LaneValue& part) {
  key.bits = mix(key.bits, part.bits);
  key.undefined |= part.undefined;
  key.bound.follow_bits(part.bound);
}

// A float of a request as the sampler sees it: with one zero and one NaN, and perhaps only by its cell of the grid.
LaneValue as_coordinate(LaneValue value, bool on_grid, Tracker* tracker) {
  const double x = to_double(value.bits, 32);
  const auto cell = [](double point) { return std::floor((point * kCellsPerUnit) + 0.5); };
  const double reach = kSlack * value.bound.error;
  if (on_grid && cell(x - reach) == cell(x + reach)) value.bound.error = 0;
  if (value.bound.error > 0) tracker->near_tie = true;
  value.bound.any_nan = value.bound.any_sign = false;
  value.bits = from_double((on_grid ? cell(x) : x) + 0.0, 64);
  return value;
}

Fill texel_fill(const Inputs& inputs) {
  const bool is_ordinary = inputs.fill == Fill::kZero || inputs.fill == Fill::kSmall || inputs.fill == Fill::kTypical;
  // Special texels are mixed with others, or most requests would give the same.
  return is_ordinary ? Fill::kTypical : Fill::kMixed;
}

uint64_t texel_value(const Instr& tex, Fill fill, uint64_t hash) {
  const Type type = tex.type.scalar();
  if (tex.message == Message::kSize) return 1 + (hash % 256);
  if (tex.message == Message::kLevels) return 1 + (hash % 8);
  if (tex.message == Message::kSamples) return uint64_t{1} << (hash % 4);
  if (type.is_bool()) return hash % 2;
  // A 16-bit result is the 32-bit one, narrowed.
  const uint64_t bits = fill_value(fill, type.with_bits(32), hash);
  return type.is_float() && type.bits != 32 ? from_double(to_double(bits, 32), type.bits) : bits & low_bits(type.bits);
}

// The result whose lanes are `value` of each lane's key, which also says how defined and how inexact they are.
template <typename Key, typename Value>
Words hashed_result(LaneDomain& domain, Type type, Key key_of, Value value) {
  Words result;
  for (int c = 0; c < type.components; ++c) result[c] = domain.temporary(type.bits);
  for (const int lane : Each(domain.active)) {
    const LaneValue key = key_of(lane);
    for (int c = 0; c < type.components; ++c) {
      LaneValue part = key;
      part.bits = value(mix(key.bits, c));
      part.bound.any_nan = type.is_float() && std::isnan(to_double(part.bits, type.bits));
      domain.set(result[c], lane, part);
    }
  }
  return result;
}

Words smooth_texels(LaneDomain& domain, const Instr& tex, const Request& request, uint64_t seed) {
  Words result;
  for (int c = 0; c < tex.type.components; ++c) {
    result[c] = domain.temporary(tex.type.bits);
    for (const int lane : Each(domain.active)) {
      auto phase = static_cast<double>(mix(seed, c) % 1024);
      for (size_t i = 0; i < static_cast<size_t>(Slot::kTextureIndex); ++i) {
        const double x = to_number({request.is_float[i] ? kF32 : kI32, domain.bits(request.slots[i])[lane]}, false);
        phase += std::isfinite(x) ? x : 0;
      }
      domain.bits(result[c])[lane] = from_double((1 + std::sin(phase)) / 2, tex.type.bits);
    }
  }
  return result;
}

}  // namespace

Words sample_texture(LaneDomain& domain, const Instr& tex, std::span<const Words> sources, uint64_t binding,
                     const Target& target, const World& world) {
  const Inputs& inputs = world.inputs();
  const Request request = decode_message(tex, target, sources);
  const uint64_t seed = mix(mix(inputs.texel_seed, binding), (static_cast<uint64_t>(request.family) * 4) + tex.channel);
  if (world.is_sampling() && tex.type.is_float()) return smooth_texels(domain, tex, request, seed);
  const auto slot = [&](size_t index, int lane) {
    const LaneValue value = domain.get(request.slots[index], lane);
    return request.is_float[index] ? as_coordinate(value, inputs.texel_grid, domain.tracker()) : value;
  };
  const auto key_of = [&](int lane) {
    LaneValue key{{seed}};
    for (size_t i = 0; i < kSlotCount; ++i) absorb(key, slot(i, lane));
    absorb(key, domain.get(request.residue, lane));
    for (int other = lane & ~3; info(tex.message).implicit_lod && other <= (lane | 3); ++other) {
      if (!has(domain.active, other)) {
        absorb(key, {{domain.choose(0, 64)}, true});
        continue;
      }
      for (const Slot name : {Slot::kU, Slot::kV, Slot::kR}) absorb(key, slot(static_cast<size_t>(name), other));
    }
    return key;
  };
  return hashed_result(domain, tex.type, key_of,
                       [&](uint64_t hash) { return texel_value(tex, texel_fill(inputs), hash); });
}

Words call_unknown(LaneDomain& domain, const Instr& call, std::span<const Words> arguments, const Inputs& inputs) {
  const uint64_t seed = mix(inputs.texel_seed, hash_text(call.callee->name));
  const auto key_of = [&](int lane) {
    LaneValue key{{seed}};
    for (size_t i = 0; i < arguments.size(); ++i) {
      for (int c = 0; c < call.src(i).components; ++c) absorb(key, domain.get(arguments[i][c], lane));
    }
    return key;
  };
  return hashed_result(domain, call.type, key_of,
                       [&](uint64_t hash) { return fill_value(texel_fill(inputs), call.type.scalar(), hash); });
}

}  // namespace lockstep::interp
