#include "ir/interp/machine/opaque.h"

#include <bit>
#include <cfloat>
#include <cmath>

#include "ir/assumptions.h"
#include "ir/interp/machine/fill.h"
#include "ir/semantics/formula.h"
#include "ir/semantics/texels.h"
#include "ir/shader.h"
#include "support/random.h"

namespace lockstep::interp {
namespace {

constexpr double kCellsPerUnit = 4096;

bool rewords_requests(const LaneDomain& domain) {
  return domain.tracker() != nullptr && domain.tracker()->allowed.requests;
}

// What an unknown function is given in one lane.
class Arguments {
 public:
  explicit Arguments(uint64_t seed) : key_{{seed}} {}

  void add(const LaneValue& part) {
    key_.bits = mix(key_.bits, part.bits);
    key_.undefined |= part.undefined;
    key_.bound.follow_bits(part.bound);
    history_ = mix(history_, part.bound.origin);
    has_anything_ |= part.bound.is_anything();
  }

  // A float of a request as the sampler sees it: with one zero and one NaN, and perhaps only by its cell of the grid.
  void add_coordinate(LaneValue value, bool on_grid) {
    const double x = to_double(value.bits, 32);
    const auto cell = [](double point) { return std::floor((point * kCellsPerUnit) + 0.5); };
    const double reach = kSlack * value.bound.error;
    if (on_grid && cell(x - reach) == cell(x + reach)) value.bound.error = 0;
    // It may fall into another cell, so that the other shader asks for this one says nothing unless it has this value.
    if (value.bound.error != 0) history_ = mix(history_, value.bits);
    value.bound.any_nan = value.bound.any_sign = false;
    value.bits = from_double((on_grid ? cell(x) : x) + 0.0, 64);
    add(value);
  }

  // A float on which the result depends smoothly: it moves the phase of a wave, at a rate of its own from 1 to 3.
  void add_smoothly(LaneValue value) {
    const double x = to_double(value.bits, 32);
    if (!std::isfinite(x)) return add_coordinate(value, false);
    const double rate = 1 + (static_cast<double>(mix(++smooth_parts_, 0) % 64) / 32);
    phase_ += rate * x;
    phase_error_ += rate * (value.bound.error + (0x1p-23 * std::abs(x)));
    key_.undefined |= value.undefined;
    key_.bound.follow(value.bound);
    history_ = mix(mix(history_, value.bound.origin), from_double(x + 0.0, 32));
    has_anything_ |= value.bound.is_anything();
  }
  double phase() const { return phase_; }

  // Their hash, which also says how defined and how inexact the result is. See Tracker::of_primitive().
  LaneValue finish(const Tracker* tracker, bool may_be_reworded) {
    if (tracker == nullptr) return key_;
    if (tracker->is_shared(mix(key_.bits, history_)) && !has_anything_) return {{key_.bits}, key_.undefined};
    if (smooth_parts_ != 0 && !key_.bound.is_anything()) {
      key_.bound.error = phase_error_ + 0x1p-23;
      key_.bound.origin = mix(key_.bits, history_);
      key_.bound.raise(Level::kTouched, Choice::kRounding);
    }
    if (may_be_reworded) key_.bound.raise(Level::kAnything, Choice::kRequest);
    return key_;
  }

 private:
  LaneValue key_;
  uint64_t history_ = 0;
  bool has_anything_ = false;
  uint64_t smooth_parts_ = 0;
  double phase_ = 0;
  double phase_error_ = 0;
};

Fill texel_fill(const Inputs& inputs) {
  if (inputs.fill >= Fill::kUnit) return inputs.fill;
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
  const uint64_t bits = fill_value(fill, type.with_bits(32), hash);
  return type.is_float() ? bits : bits & low_bits(type.bits);
}

void set_hashed(LaneDomain& domain, Word word, int lane, LaneValue key, Type type, uint64_t bits) {
  key.bits = bits;
  key.bound.any_nan = type.is_float() && std::isnan(to_double(bits, type.bits));
  domain.set(word, lane, key);
}

class Sampling {
 public:
  Sampling(LaneDomain& domain, const Shader& shader, const Instr& tex, const World& world, const Request& request)
      : domain_(domain),
        tex_(tex),
        world_(world),
        inputs_(world.inputs()),
        is_vulkan_(world.interface().is_any_vulkan()),
        request_(request),
        picture_(world.picture_of(*tex.variable)) {
    const auto binding = [&](const Variable* variable) {
      const Interface& interface = world.interface();
      return variable != nullptr ? interface.space(interface.space_of(shader, *variable)).hash : 0;
    };
    binding_ = mix(binding(tex.variable), is_vulkan_ && has_own_sampler(tex) ? 0 : binding(tex.sampler));
    if (is_vulkan_) normalise_request();
    is_smooth_ = inputs_.texel_wave && tex.type.scalar() == kF32 && !info(tex.message).is_query() &&
                 !info(tex.message).integer_payload && !world.is_sampling() && !world.has_ranges();
  }

  Words run() {
    if ((is_vulkan_ || picture_ != nullptr) && (tex_.message == Message::kSize || tex_.message == Message::kLevels))
      return shape();
    Words result;
    std::array<LaneValue, kMaxLanes> keys;
    for (int c = 0; c < tex_.type.components; ++c) {
      Request request = request_;
      const int part = is_vulkan_ ? select_component(request, tex_, c) : c;
      result[c] = domain_.temporary(tex_.type.bits);
      for (const int lane : Each(domain_.active)) {
        if (c == 0 || part != c) keys[lane] = key_of(request, lane);
        set_hashed(domain_, result[c], lane, keys[lane], tex_.type, texel(mix(keys[lane].bits, part), c, lane));
      }
    }
    return result;
  }

 private:
  uint64_t seed(Message family) const {
    return mix(mix(inputs_.texel_seed, binding_), (static_cast<uint64_t>(family) * 4) + tex_.channel);
  }

  // Beyond the normal form that proofs use: only the direction counts in a cube, and only the nearest layer that is
  // not negative in an array.
  void normalise_request() {
    using namespace formula;
    const Variable& texture = *tex_.variable;
    request_ = normalise(domain_, tex_, request_);
    if (info(tex_.message).integer_payload) return;
    if (texture.arrayed && request_.is_float[static_cast<size_t>(Slot::kAi)]) {
      Word& layer = request_[static_cast<Slot>(axis_count(texture))];
      layer = apply(Prim::kFRoundEven, layer);
      layer = ite(flt(real(layer, 0), layer), layer, real(layer, 0));
    }
    if (texture.dimension != Dimension::kCube) return;
    const Word major = fmax(fmax(fabs(request_[Slot::kU]), fabs(request_[Slot::kV])), fabs(request_[Slot::kR]));
    for (const Slot slot : {Slot::kU, Slot::kV, Slot::kR}) request_[slot] = fdiv(request_[slot], major);
    on_grid_ = true;  // Whatever the inputs say, since the quotient is rounded.
    for (const Slot slot : kGradientSlots) {
      const Word nothing = domain_.constant(32, 0);
      domain_.undefined(nothing) = domain_.undefined(request_[slot]);
      request_[slot] = nothing;
    }
  }

  LaneValue key_of(const Request& request, int lane) {
    Arguments arguments(seed(request.family));
    const auto add = [&](size_t index, int of) {
      const LaneValue value = domain_.get(request.slots[index], of);
      if (!request.is_float[index]) return arguments.add(value);
      is_smooth_ ? arguments.add_smoothly(value) : arguments.add_coordinate(value, on_grid_);
    };
    for (size_t i = 0; i < kSlotCount; ++i) add(i, lane);
    arguments.add(domain_.get(request.residue, lane));
    for (int other = lane & ~3; !is_vulkan_ && info(tex_.message).implicit_lod && other <= (lane | 3); ++other) {
      if (!has(domain_.active, other)) {
        arguments.add({{domain_.choose(0, 64)}, true});
        continue;
      }
      for (const Slot name : {Slot::kU, Slot::kV, Slot::kR}) add(static_cast<size_t>(name), other);
    }
    phases_[lane] = arguments.phase();
    return arguments.finish(domain_.tracker(), !info(tex_.message).is_query() && rewords_requests(domain_));
  }

  uint64_t texel(uint64_t hash, int component, int lane) {
    if (is_smooth_) return from_double((1 + std::sin(static_cast<double>(hash % 1024) + phases_[lane])) / 2, 32);
    const Type type = tex_.type.scalar();
    const MessageInfo& message = info(tex_.message);
    const bool compares = find_slot(tex_.message, Slot::kRef).has_value();
    if (picture_ != nullptr && !message.is_query() && type.is_float())
      return from_double(look_up(component, lane), type.bits);
    std::optional<Assumptions::Range> range;
    if (!message.is_query() && !type.is_bool() && !compares) {
      const auto descriptor = static_cast<uint32_t>(domain_.bits(request_[Slot::kTextureIndex])[lane]);
      range = world_.range_of(*tex_.variable, descriptor, message.is_gather ? tex_.channel : component);
    }
    if (compares && is_vulkan_ && !type.is_bool()) range = {"", 0, 1};
    if (world_.is_sampling() && type.is_float()) {
      const double share = wave(component, lane);
      const auto end = [](double x) { return std::clamp<double>(x, -FLT_MAX, FLT_MAX); };
      return from_double(range ? std::lerp(end(range->low), end(range->high), share) : share, type.bits);
    }
    const uint64_t bits = texel_value(tex_, texel_fill(inputs_), hash);
    const bool is_unsigned = element_of(*tex_.variable).is_unsigned;
    const Type drawn = type.is_float() ? kF32 : type;
    const uint64_t kept =
        !range || is_within(*range, drawn, is_unsigned, bits) ? bits : value_within(*range, drawn, is_unsigned, hash);
    // A 16-bit result is the 32-bit one, narrowed.
    return drawn == type ? kept : from_double(to_double(kept, 32), type.bits);
  }

  // Every level and layer is the picture itself.
  double look_up(int component, int lane) {
    const MessageInfo& message = info(tex_.message);
    const auto number = [&](Slot slot) {
      return to_number({request_.is_float[static_cast<size_t>(slot)] ? kF32 : kI32, domain_.bits(request_[slot])[lane]},
                       false);
    };
    const bool is_in_texels = message.integer_payload || tex_.variable->dimension == Dimension::kRect;
    const double u = (number(Slot::kU) * (is_in_texels ? 1 : picture_->width)) + number(Slot::kOffsetU);
    const double v = (number(Slot::kV) * (is_in_texels ? 1 : picture_->height)) + number(Slot::kOffsetV);
    if (message.integer_payload) return picture_->fetch(static_cast<int64_t>(u), static_cast<int64_t>(v), component);
    return message.is_gather ? picture_->gather(u, v, component, tex_.channel) : picture_->filter(u, v, component);
  }

  // From 0 to 1.
  double wave(int component, int lane) {
    auto phase = static_cast<double>(mix(seed(request_.family), component) % 1024);
    for (size_t i = 0; i < static_cast<size_t>(Slot::kTextureIndex); ++i) {
      const double x = to_number({request_.is_float[i] ? kF32 : kI32, domain_.bits(request_.slots[i])[lane]}, false);
      phase += std::isfinite(x) ? x : 0;
    }
    return (1 + std::sin(phase)) / 2;
  }

  // A cube's faces are square, and a texture has no more levels than halving its width gives.
  Words shape() {
    const auto of_descriptor = [&](auto value) {
      const Word word = domain_.copy(request_[Slot::kTextureIndex]);
      for (const int lane : Each(domain_.active))
        domain_.bits(word)[lane] = value(mix(seed(Message::kSize), domain_.bits(word)[lane]));
      return word;
    };
    const auto extent = [&](uint64_t hash, int c) -> uint64_t {
      if (picture_ != nullptr && c < 2) return c == 0 ? picture_->width : picture_->height;
      return 1 + (mix(hash, tex_.variable->dimension == Dimension::kCube && c == 1 ? 0 : c) % 256);
    };
    const Word levels = of_descriptor([&](uint64_t hash) {
      const bool has_levels = may_have_levels(tex_.variable->dimension) && !tex_.variable->multisampled &&
                              (picture_ != nullptr || hash % 8 != 0);
      return has_levels ? std::bit_width(extent(hash, 0)) : 1;
    });
    if (tex_.message == Message::kLevels) return {levels};
    Words result;
    for (int c = 0; c < tex_.type.components; ++c) {
      const Word base = of_descriptor([&](uint64_t hash) { return extent(hash, c); });
      result[c] = size_at_level(*tex_.variable, c, base, request_[Slot::kLod], levels);
    }
    return result;
  }

  LaneDomain& domain_;
  const Instr& tex_;
  const World& world_;
  const Inputs& inputs_;
  bool is_vulkan_;
  bool on_grid_ = inputs_.texel_grid;
  bool is_smooth_;
  std::array<double, kMaxLanes> phases_;
  Request request_;
  const Picture* picture_;
  uint64_t binding_;
};

}  // namespace

Words sample_texture(LaneDomain& domain, const Shader& shader, const Instr& tex, std::span<const Words> sources,
                     const Target& target, const World& world) {
  const formula::Strictly strictly(domain);
  return Sampling(domain, shader, tex, world, decode_message(tex, target, sources)).run();
}

Words call_unknown(LaneDomain& domain, const Instr& call, std::span<const Words> arguments, const Inputs& inputs,
                   Answer answer, Word object) {
  const uint64_t seed = mix(inputs.texel_seed, hash_text(call.callee->name));
  Words result;
  for (int c = 0; c < call.type.components; ++c) result[c] = domain.temporary(call.type.bits);
  for (const int lane : Each(domain.active)) {
    Arguments all(seed);
    for (size_t i = 0; i < arguments.size(); ++i) {
      for (int c = 0; c < call.src(i).components; ++c) all.add(domain.get(arguments[i][c], lane));
    }
    if (object.domain != nullptr) all.add(domain.get(object, lane));
    const LaneValue key = all.finish(
        domain.tracker(), answer == Answer::kUnknown || (answer == Answer::kOfBuiltin && rewords_requests(domain)));
    if (object.domain != nullptr) domain.set(object, lane, key);
    for (int c = 0; c < call.type.components; ++c)
      set_hashed(domain, result[c], lane, key, call.type,
                 fill_value(texel_fill(inputs), call.type.scalar(), mix(key.bits, c)));
  }
  return result;
}

}  // namespace lockstep::interp
