// AMD's sets of extended instructions.
#include <spirv/unified1/AMD_gcn_shader.h>
#include <spirv/unified1/AMD_shader_ballot.h>
#include <spirv/unified1/AMD_shader_trinary_minmax.h>

#include <array>

#include "ir/spirv/import/context.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

// They come as minimum, maximum and median, each for floats, unsigned and signed. A NaN gives an undefined value.
Operand of_three(Context& c, uint32_t code, const Leaves& x) {
  constexpr std::array kLeast = {Op::kFmin, Op::kUmin, Op::kImin};
  constexpr std::array kMost = {Op::kFmax, Op::kUmax, Op::kImax};
  const uint32_t number = code - AMD_shader_trinary_minmaxFMin3AMD;
  if (number >= 9 || x.size() != 3) refuse(cat("instruction ", code, " of SPV_AMD_shader_trinary_minmax"));
  const auto least = [&](Operand a, Operand b) { return c.op(kLeast[number % 3], {a, b}); };
  const auto most = [&](Operand a, Operand b) { return c.op(kMost[number % 3], {a, b}); };
  Operand result;
  if (number < 3) {
    result = least(least(x[0], x[1]), x[2]);
  } else if (number < 6) {
    result = most(most(x[0], x[1]), x[2]);
  } else {
    const Operand low = least(x[0], x[1]);
    result = most(low, least(most(x[0], x[1]), x[2]));
  }
  for (const Operand& each : number % 3 == 0 ? std::span(x) : std::span<const Operand>())
    result = c.select(c.op(Op::kFisnan, {each}), c.b.function().undef(result.type()), result);
  return result;
}

// The components of a constant, side by side in fields of that width.
uint32_t pattern_of(Operand fields, int bits) {
  if (!fields.def->is_const()) refuse("a swizzle of invocations that is not a constant");
  uint32_t pattern = 0;
  for (int i = 0; i < fields.components; ++i) pattern |= (fields.constant_bits()[i] & low_bits(bits)) << (i * bits);
  return pattern;
}

Operand across_lanes(Context& c, uint32_t code, const Leaves& x) {
  if (code == AMD_shader_ballotSwizzleInvocationsAMD && x.size() == 2)
    return c.emit({.op = Op::kQuadSwizzle, .type = x[0].type(), .pattern = pattern_of(x[1], 2)}, {x[0]});
  if (code == AMD_shader_ballotSwizzleInvocationsMaskedAMD && x.size() == 2)
    return c.emit({.op = Op::kMaskedSwizzle, .type = x[0].type(), .pattern = pattern_of(x[1], 5)}, {x[0]});
  if (code == AMD_shader_ballotWriteInvocationAMD && x.size() == 3)
    return c.select(c.op(Op::kIeq, {c.op(Op::kLaneId, {}), c.to_i32(x[2], false)}), x[1], x[0]);
  if (code == AMD_shader_ballotMbcntAMD && x.size() == 1)
    return c.emit({.op = Op::kMbcnt, .type = kI32}, {x[0], c.b.i32(0)});
  refuse(cat("instruction ", code, " of SPV_AMD_shader_ballot"));
}

}  // namespace

void import_amd(Context& c, const Inst& inst, const std::string& set) {
  if (set == "SPV_AMD_shader_trinary_minmax") return c.define(of_three(c, inst[1], c.arguments(2)));
  if (set == "SPV_AMD_shader_ballot") return c.define(across_lanes(c, inst[1], c.arguments(2)));
  // Which face a direction on an edge of the cube picks is the implementation's to say.
  if (set == "SPV_AMD_gcn_shader")
    return import_as_foreign(c, inst,
                             inst[1] == AMD_gcn_shaderTimeAMD ? std::optional<uint8_t>(kOnlyResult) : std::nullopt);
  for (const Interpolation& how : kInterpolations) {
    if (how.set == set && how.code == inst[1]) return c.define(interpolate(c, inst, how));
  }
  refuse(cat("the instruction set ", set));
}

}  // namespace lockstep::spirv
