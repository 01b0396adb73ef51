#include "ir/semantics/texels.h"

#include <charconv>
#include <cmath>

#include "ir/access.h"
#include "ir/attributes.h"
#include "ir/semantics/formula.h"

namespace lockstep {
namespace {

using namespace formula;

constexpr std::array kAxes = {Slot::kU, Slot::kV, Slot::kR};
constexpr std::array kOffsets = {Slot::kOffsetU, Slot::kOffsetV, Slot::kOffsetR};

}  // namespace

Request normalise(SubgroupDomain& domain, const Instr& tex, Request request) {
  const MessageInfo& message = info(tex.message);
  if (has_own_sampler(tex) && tex.sampler != nullptr)
    request[Slot::kSamplerIndex] = request[Slot::kSamplerIndex] ^ request[Slot::kTextureIndex];
  if (message.implicit_lod && !message.is_gather && !message.is_query())
    request.family = find_slot(tex.message, Slot::kRef) ? Message::kSampleDC : Message::kSampleD;
  if (message.is_gather && !message.implicit_lod && request.family == Message::kGather4L)
    request.family = Message::kGather4;
  for (int axis = 0; axis < axis_count(*tex.variable); ++axis) {
    Word& coordinate = request[kAxes[axis]];
    if (message.integer_payload)
      coordinate = coordinate + std::exchange(request[kOffsets[axis]], domain.constant(32, 0));
    if (!message.implicit_lod) continue;
    request[kGradientSlots[axis]] = domain.derivative(Op::kDdx, coordinate);
    request[kGradientSlots[kAxes.size() + axis]] = domain.derivative(Op::kDdy, coordinate);
  }
  return request;
}

// "Texel Gathering" gives the texels (i0, j1), (i1, j1), (i1, j0) and (i0, j0).
int select_component(Request& request, const Instr& tex, int component) {
  if (!info(tex.message).is_gather || tex.has(kResidency)) return component;
  Word& u = request[Slot::kOffsetU];
  Word& v = request[Slot::kOffsetV];
  u = u + like(u, component == 1 || component == 2 ? 1 : 0);
  v = v + like(v, component < 2 ? 1 : 0);
  return 0;
}

bool has_own_sampler(const Instr& tex) {
  return tex.sampler == nullptr ||
         (tex.sampler->set == tex.variable->set && tex.sampler->binding == tex.variable->binding);
}

// "Image Mip Level Sizing": each level halves the one before it, down to 1. The number of layers stays.
Word size_at_level(const Variable& texture, int component, Word base, Word level, Word levels) {
  const int axes = texture.dimension == Dimension::kCube ? 2 : axis_count(texture);
  const Word halved = apply(Prim::kLShr, base, level);
  const Word size = component < axes ? ite(eq(level, 0), base, ite(eq(halved, 0), like(base, 1), halved)) : base;
  return defined_if(eq(level, 0) | ult(level, levels), size);
}

// SPIR-V's names are the channels, their bits and an ending, as in Rgba8Snorm; two packed ones go by their first bits.
TexelFormat::TexelFormat(const Variable& image) : is_float_(element_of(image).value.is_float()) {
  const std::string* format = find_attribute(image.attributes, kFormatAttribute);
  const size_t digits = format != nullptr ? format->find_first_of("0123456789") : std::string::npos;
  if (digits == std::string::npos) return;
  std::from_chars(format->data() + digits, format->data() + format->size(), bits_);
  has_short_alpha_ = bits_ == 10;
  channels_ = bits_ == 11 ? 3 : (has_short_alpha_ ? kMaxComponents : static_cast<int>(digits));
  if (format->ends_with('f')) {
    encoding_ = bits_ == 11 ? Encoding::kUnsignedFloat : Encoding::kFloat;
  } else if (format->ends_with('i')) {
    encoding_ = format->ends_with("ui") ? Encoding::kUnsigned : Encoding::kSigned;
  } else {
    encoding_ = format->ends_with("Snorm") ? Encoding::kSnorm : Encoding::kUnorm;
  }
}

// "Component Substitution" fills in 0, and 1 for alpha. A normalised format clamps what is stored.
Word TexelFormat::convert(int channel, Word value) const {
  if (!has_channel(channel)) return is_float_ ? real(value, channel == 3 ? 1 : 0) : like(value, channel == 3 ? 1 : 0);
  if (!is_float_) return value;
  if (encoding_ == Encoding::kUnsignedFloat) return apply_clamp(Clamp::kPositive, value);
  if (encoding_ == Encoding::kUnorm) return apply_clamp(Clamp::kSat, value);
  return encoding_ == Encoding::kSnorm ? apply_clamp(Clamp::kSigned, value) : value;
}

double TexelFormat::rounding(int channel, double value) const {
  const int bits = has_short_alpha_ && channel == 3 ? 2 : bits_;
  if (bits >= 32 || !has_channel(channel)) return 0;
  switch (encoding_) {
    case Encoding::kFloat:
    case Encoding::kUnsignedFloat:
      return std::abs(value) < 0x1p15 ? (std::abs(value) * (bits == 16 ? 0x1p-10 : 0x1p-5)) + 0x1p-14 : INFINITY;
    case Encoding::kUnorm:
    case Encoding::kSnorm:
      return std::ldexp(1.0, 1 - bits);
    case Encoding::kSigned:
      return value >= -std::ldexp(1.0, bits - 1) && value < std::ldexp(1.0, bits - 1) ? 0 : INFINITY;
    case Encoding::kUnsigned:
      return value >= 0 && value < std::ldexp(1.0, bits) ? 0 : INFINITY;
  }
  std::unreachable();
}

}  // namespace lockstep
