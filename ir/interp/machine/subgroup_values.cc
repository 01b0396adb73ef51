// The instructions of a Subgroup that compute, with the choices that they leave open or that the run takes.
#include <algorithm>
#include <cmath>

#include "ir/interp/machine/opaque.h"
#include "ir/interp/machine/subgroup.h"
#include "ir/semantics/formula.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

uint64_t in_16_bits(uint64_t bits, bool is_float, Narrowing narrowing) {
  if (is_float) return compute(Prim::kFConvert, 32, 16, compute(Prim::kFConvert, 16, 32, bits));
  return compute(narrowing == Narrowing::kUnsigned ? Prim::kZExt : Prim::kSExt, 32, 16, bits & low_bits(16));
}

// The formula of f2f16_rtz works on bits, which loses the bound. But the result lies within one step of a half, or a
// flushed denormal, from whichever value the source has.
Word with_bound_of_source(LaneDomain& domain, Word half, Word source) {
  constexpr double kStep = 0x1p-10;
  constexpr double kLeastNormal = 0x1p-14;
  constexpr double kLargest = 65504;
  half = domain.copy(half);
  for (const int lane : Each(domain.active)) {
    ErrorBound bound = domain.bounds(source)[lane];
    const double size = std::abs(to_double(domain.bits(source)[lane], source.width)) + (kSlack * bound.error);
    if (!domain.bounds(half)[lane].is_anything() || bound.is_anything() || !(size < kLargest)) continue;
    bound.error += (kStep * size) + kLeastNormal;
    bound.origin = mix(bound.origin, static_cast<uint64_t>(Op::kF2f16Rtz));
    bound.raise(Level::kNarrowed, Choice::kNarrowing);
    domain.bounds(half)[lane] = bound;
  }
  return half;
}

}  // namespace

Words Subgroup::registers_of(const Instr& instr) {
  uint32_t& first = current_->registers[instr.id()];
  const bool fresh = first == kUnset;
  if (fresh) first = domain_.add_lasting(instr.type.components);
  Words words;
  for (int c = 0; c < instr.type.components; ++c) {
    words[c] = {&domain_, first + (c * LaneDomain::kNextWord), instr.type.bits};
    if (!fresh || (instr.op != Op::kConst && instr.op != Op::kUndef)) continue;
    domain_.fill(words[c], instr.bits[c]);
    if (instr.op == Op::kUndef) domain_.make_undefined(words[c], launched_);
  }
  return words;
}

std::span<const Words> Subgroup::read_sources(const Instr& instr) {
  if (sources_.size() < instr.num_srcs()) sources_.resize(instr.num_srcs());
  for (size_t i = 0; i < instr.num_srcs(); ++i) sources_[i] = read(instr.src(i));
  return {sources_.data(), instr.num_srcs()};
}

void Subgroup::define(const Instr& instr, std::span<const Operand> sources, Words value) {
  if (settings_.narrowing != nullptr) value = narrowed(value, instr.type, narrowing_of(instr));
  if (settings_.allowed) {
    for (int c = 0; c < instr.type.components; ++c) {
      for (const int lane : Each(domain_.active)) {
        ErrorBound& bound = domain_.bounds(value[c])[lane];
        outcome_.touched |= bound.level != Level::kFirm;
        if (bound.is_anything() && bound.line == 0) bound.line = instr.location.line;
      }
    }
  }
  if (instr.type.is_void()) return;
  if (settings_.observer != nullptr) settings_.observer->on_value(domain_, instr, sources, value);
  const Words registers = registers_of(instr);
  for (int c = 0; c < instr.type.components; ++c) domain_.assign(registers[c], value[c]);
}

Narrowing Subgroup::narrowing_of(const Instr& instr) const {
  if (settings_.narrowing == nullptr) return Narrowing::kNone;
  const NarrowingMap& map = *settings_.narrowing;
  const bool listed = current_->index < map.size() && instr.id() < map[current_->index].size();
  const Narrowing own = listed ? map[current_->index][instr.id()] : Narrowing::kNone;
  return own == Narrowing::kNone && narrow_all_ && !instr.info().has(kHighp) ? Narrowing::kSigned : own;
}

Words Subgroup::narrowed(Words value, Type type, Narrowing narrowing) {
  if (narrowing == Narrowing::kNone || type.bits != 32) return value;
  for (int c = 0; c < type.components; ++c) {
    value[c] = domain_.copy(value[c]);
    for (const int lane : Each(domain_.active)) {
      LaneValue scalar = domain_.get(value[c], lane);
      if (settings_.allowed && !settings_.allowed->half_as_single) Tracker::narrow(scalar, type.is_float(), narrowing);
      if ((settings_.taken & kTakesNarrowing) != 0) {
        scalar.bits = in_16_bits(scalar.bits, type.is_float(), narrowing);
        // No error of 32-bit arithmetic brings back what has left the range of 16 bits.
        if (!std::isnormal(to_double(scalar.bits, 32)) && scalar.bound.level < Level::kNarrowed &&
            scalar.bound.why != Choice::kNarrowing)
          scalar.bound.error = 0;
      }
      domain_.set(value[c], lane, scalar);
    }
  }
  return value;
}

void Subgroup::compute(const Instr& instr) {
  const std::span<const Words> sources = read_sources(instr);
  const OpInfo& op = instr.info();
  if (op.op_class == OpClass::kTexture) return define(instr, instr.srcs(), sample(instr, sources));

  const Narrowing narrowing = op.has(kLowResult) ? Narrowing::kNone : narrowing_of(instr);
  if (narrowing != Narrowing::kNone || (instr.op == Op::kF2fmp && workgroup_.tracker.allowed.precision))
    domain_.permissions |= kMayNarrow;
  for (size_t i = 0; i < sources.size() && narrowing != Narrowing::kNone; ++i)
    sources_[i] = narrowed(sources[i], instr.src(i).type(), op.has(kUnsignedOp) ? Narrowing::kUnsigned : narrowing);
  // One implementation rounds its conversions one way, but a compiler that folds one may round the other.
  if (settings_.allowed && op.has(kConversion))
    workgroup_.tracker.allowed.conversions = instr.src(0).def->is_const() ? settings_.allowed->conversions : 0;
  if (op.has(kDivisionOp) && shader_.vulkan_rules) check_division(instr, sources);

  if (settings_.observer != nullptr) settings_.observer->on_operands(domain_, instr, sources);
  std::optional<Words> result = (settings_.taken & kTakesRewrites) != 0 ? rewritten(instr, sources) : std::nullopt;
  if (!result) {
    const bool is_own = op.op_class == OpClass::kAlu || op.op_class == OpClass::kVector;
    result = is_own ? evaluate_alu(instr, sources) : evaluate_across_lanes(domain_, instr, sources);
  }
  // GLSL.std.450's Pow: "The resulting value is undefined if x < 0".
  for (int c = 0; instr.op == Op::kFpow && shader_.vulkan_rules && c < instr.type.components; ++c) {
    const formula::Strictly strictly(domain_);
    const Word base = instr.has(kFlush) ? formula::flush(sources[0][c]) : sources[0][c];
    (*result)[c] = formula::defined_if(formula::operator~(formula::flt(base, formula::real(base, 0))), (*result)[c]);
  }
  if (settings_.allowed) add_open_choices(instr, sources, *result);
  define(instr, instr.srcs(), *result);
}

void Subgroup::check_division(const Instr& instr, std::span<const Words> sources) {
  for (int c = 0; c < instr.type.components; ++c) {
    const Word can = can_divide(instr.op, sources[0][c], sources[1][c]);
    for (const int lane : Each(settings_.allowed ? domain_.active : 0))
      outcome_.control.follow_bits(domain_.bounds(can)[lane]);
    // An undefined divisor may be any, so it is AFTER's fault only under a choice that makes it zero.
    const Lanes failing = domain_.active & ~domain_.lanes_where(can);
    if (failing == 0) continue;
    const int lane = lowest(failing);
    const bool by_zero = domain_.bits(sources[1][c])[lane] == 0;
    stop(Ending::kUndefinedBehaviour,
         cat("lane ", number_of(lane), by_zero ? " divides by zero" : " divides the least integer by -1"));
  }
}

// One step that the instruction permits: a * b + c fused, (a + b) + c or (a * b) * c regrouped, a / b as a * (1 / b).
std::optional<Words> Subgroup::rewritten(const Instr& instr, std::span<const Words> sources) {
  using namespace formula;
  const bool sums = instr.op == Op::kFadd || instr.op == Op::kFsub;
  if ((!sums && instr.op != Op::kFmul && instr.op != Op::kFdiv) || instr.has(kFlush)) return std::nullopt;
  const auto each = [&](auto component) {
    Words result;
    for (int c = 0; c < instr.type.components; ++c) result[c] = apply_clamp(instr.clamp, component(c));
    return result;
  };
  if (instr.op == Op::kFdiv) {
    if (!permits(domain_.permissions, kMayUseReciprocal)) return std::nullopt;
    return each([&](int c) { return fmul(sources[0][c], fdiv(real(sources[1][c], 1), sources[1][c])); });
  }
  for (const size_t side : {0, 1}) {
    const Operand& source = instr.src(side);
    const Instr& inner = *source.def;
    const bool fuses = sums && inner.op == Op::kFmul;
    const bool regroups = sums ? inner.op == Op::kFadd : inner.op == Op::kFmul;
    if ((!fuses && !regroups) || source.has_modifier() || inner.clamp != Clamp::kNone) continue;
    const Permission step = fuses ? kMayContract : kMayReassociate;
    const bool inner_agrees = permits(permissions_of(inner), step) || (fuses && workgroup_.rules.has_masks());
    if (!permits(domain_.permissions, step) || !inner_agrees) continue;

    const Words a = read(inner.src(0).select(source.swizzle, source.components));
    const Words b = read(inner.src(1).select(source.swizzle, source.components));
    return each([&](int c) {
      const auto signed_as = [&](size_t position, Word x) {
        return instr.op == Op::kFsub && position == 1 ? fneg(x) : x;
      };
      const Word other = signed_as(1 - side, sources[1 - side][c]);
      if (fuses) return ffma(signed_as(side, a[c]), b[c], other);
      return sums ? fadd(signed_as(side, a[c]), fadd(signed_as(side, b[c]), other)) : fmul(a[c], fmul(b[c], other));
    });
  }
  return std::nullopt;
}

Words Subgroup::sample(const Instr& tex, std::span<const Words> sources) {
  check_descriptor(tex, tex.variable, sources[sources.size() - 2][0], kNonUniformIndex);
  check_descriptor(tex, tex.sampler, sources.back()[0], kNonUniformSamplerIndex);
  Words result = sample_texture(domain_, shader_, tex, sources, workgroup_.target, world_);
  for (int c = 0; c < tex.type.components; ++c) result[c] = apply_clamp(tex.clamp, result[c]);
  return result;
}

void Subgroup::make_anything(Word word, Lanes lanes, Choice why) {
  for (const int lane : Each(lanes)) domain_.bounds(word)[lane].raise(Level::kAnything, why);
}

// Without maximal reconvergence, SPIR-V does not say which lanes run together after they have rejoined, or on their
// way out of a loop that others are still in. It never says whether helper lanes take part.
bool Subgroup::has_unsure_lanes(const Instr& instr) const {
  if (!settings_.allowed->reconvergence || !instr.is(OpClass::kSubgroup)) return false;
  if (loosely_joined_ || (discarded_ & domain_.active) != 0) return true;
  const auto loop = std::ranges::find_if(frames_.rbegin(), frames_.rend(), [](const Frame& frame) {
    return frame.construct != nullptr && frame.construct->op == Op::kLoop;
  });
  return loop != frames_.rend() && loop->entered != domain_.active && leaves_its_loop(instr);
}

// What SPIR-V leaves open about a whole instruction, and no primitive can see.
void Subgroup::add_open_choices(const Instr& instr, std::span<const Words> sources, Words& result) {
  for (int c = 0; instr.op == Op::kF2f16Rtz && instr.clamp == Clamp::kNone && c < instr.type.components; ++c)
    result[c] = with_bound_of_source(domain_, result[c], sources[0][c]);
  const bool unsure_lanes = has_unsure_lanes(instr);
  // Under DenormFlushToZero "the denormalized operands may be flushed to zero", and so may not.
  const bool may_keep = settings_.allowed->unflushed_operands && instr.has(kFlush) && instr.is(OpClass::kAlu);
  if (!unsure_lanes && !may_keep && instr.op != Op::kFsign) return;

  InstrData keeping = instr;
  keeping.flags &= ~kFlush;
  const Words kept = may_keep ? evaluate_alu(keeping, sources) : Words{};
  for (int c = 0; c < instr.type.components; ++c) {
    result[c] = domain_.copy(result[c]);
    if (unsure_lanes) make_anything(result[c], domain_.active, Choice::kReconvergence);
    if (may_keep) {
      const Word other = instr.type.is_float() ? formula::flush(kept[c]) : kept[c];
      make_anything(result[c], domain_.active & ~domain_.lanes_where(formula::eq(other, result[c])),
                    Choice::kDenormals);
    }
    for (const int lane : Each(instr.op == Op::kFsign ? domain_.active : 0)) {
      if (domain_.bits(result[c])[lane] != sign_bit(instr.type.bits)) continue;
      ErrorBound& bound = domain_.bounds(result[c])[lane];
      bound.any_sign = true;
      bound.raise(Level::kTouched, Choice::kUnspecified);
    }
  }
}

}  // namespace lockstep::interp
