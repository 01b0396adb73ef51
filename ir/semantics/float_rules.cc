#include "ir/semantics/float_rules.h"

#include <algorithm>
#include <charconv>

#include "ir/attributes.h"
#include "ir/semantics/evaluate.h"
#include "support/strings.h"

namespace lockstep {
namespace {

constexpr int kAllWidths = 16 | 32 | 64;
constexpr uint32_t kFastMask = 0x10;
constexpr std::pair<uint32_t, Permission> kMaskBits[] = {
    {0x1, kMayIgnoreNan},    {0x2, kMayIgnoreInf},       {0x4, kMayIgnoreZeroSign}, {0x8, kMayUseReciprocal},
    {0x10000, kMayContract}, {0x20000, kMayReassociate}, {0x40000, kMayTransform}};

int widths_with(const ShaderInfo& shader, std::string_view mode) {
  int widths = 0;
  for (const Attribute& attribute : shader.attributes) {
    if (!attribute.name.starts_with(mode)) continue;
    for (const int width : {16, 32, 64}) widths |= attribute.name.substr(mode.size()) == cat(width) ? width : 0;
  }
  return widths;
}

// SignedZeroInfNanPreserve binds a list of core instructions, and none of GLSL.std.450. NMin, NMax and NClamp are there
// only for what they do with a NaN, so they are taken to be bound too.
bool respects_preserve_mode(const Instr& instr) {
  using enum Op;
  constexpr std::array kBound = {kFadd, kFsub, kFmul, kFdiv, kF2f16, kF2f16Rtz, kF2f16Rtne, kF2f32, kF2f64, kF2fmp};
  if (instr.op == kFmin || instr.op == kFmax || instr.op == kFsat) return !instr.has(kOpenNan);
  return !instr.is(OpClass::kAlu) || instr.type.is_bool() || std::ranges::contains(kBound, instr.op);
}

}  // namespace

bool widens_float(const Instr& instr) {
  return (instr.op == Op::kF2f32 || instr.op == Op::kF2f64) && instr.src(0).type().bits < instr.type.bits;
}

FloatRules::FloatRules(const ShaderInfo& shader, bool is_vulkan) : shader_(shader), is_vulkan_(is_vulkan) {
  if (shader.open_denormals) open_denormals_ = kAllWidths & ~widths_with(shader, kDenormalsAttribute);
  toward_zero_ = widths_with(shader, kTowardZeroAttribute);
  if (!is_vulkan) return;
  preserved_ = widths_with(shader, kPreserveAttribute);
  open_rounding_ = kAllWidths & ~widths_with(shader, kRoundingAttribute) & ~toward_zero_;
  has_masks_ = widths_with(shader, kDefaultMaskAttribute) != 0;
}

Permissions FloatRules::permissions(const Instr& instr) const {
  Permissions permitted = permissions_of(instr);
  if (!is_vulkan_) return instr.has(kExact) ? permitted & ~kMayFollowFormula : permitted;
  // A division has 2.5 ULP, and the other two are "inherited from" a formula, with or without NoContraction.
  if (instr.op == Op::kFdiv || instr.op == Op::kFrcp || instr.op == Op::kFsqrt || instr.op == Op::kFfma ||
      instr.op == Op::kFmod || instr.op == Op::kFrem || instr.info().has(kApproximate))
    permitted |= kMayFollowFormula;
  if (instr.op == Op::kFneg || instr.op == Op::kFabs)
    return permitted & (of_moves(instr.type.bits) | ~kMayIgnoreSpecials);
  // Its source may have lost those on the way to it.
  if (widens_float(instr)) permitted |= of_moves(instr.src(0).type().bits);
  if (preserved_ != 0 && !respects_preserve_mode(instr)) permitted |= kMayIgnoreSpecials;
  return permitted;
}

Permissions FloatRules::of_moves(int width) const {
  if (!has_masks_) return (preserved_ & width) != 0 ? 0 : kMayIgnoreSpecials;
  uint32_t mask = 0;
  if (const std::string* text = find_attribute(shader_.attributes, cat(kDefaultMaskAttribute, width)))
    std::from_chars(text->data(), text->data() + text->size(), mask);
  return permissions_of_mask(mask) & kMayIgnoreSpecials;
}

Permissions permissions_of_mask(uint32_t mask) {
  Permissions permissions = 0;
  for (const auto& [bit, permission] : kMaskBits) permissions |= (mask & (bit | kFastMask)) != 0 ? permission : 0;
  return permits(permissions, kMayRewrite & ~kMayFollowFormula) ? permissions | kMayRewrite : permissions;
}

uint32_t mask_of(Permissions permissions) {
  uint32_t mask = 0;
  for (const auto& [bit, permission] : kMaskBits) mask |= permits(permissions, permission) ? bit : 0;
  return mask;
}

}  // namespace lockstep
