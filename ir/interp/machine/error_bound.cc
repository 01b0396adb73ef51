#include "ir/interp/machine/error_bound.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace lockstep::interp {
namespace {

struct Format {
  double ulp;  // Of 1.
  double min_normal;
  double max;
};

Format format_of(int width) {
  if (width == 16) return {0x1p-10, 0x1p-14, 65504};
  if (width == 32) return {0x1p-23, 0x1p-126, 0x1.fffffep127};
  return {0x1p-52, 0x1p-1022, 0x1.fffffffffffffp1023};
}

bool is_denormal(double value, int width) { return value != 0 && std::abs(value) < format_of(width).min_normal; }

Doubt anything(Doubt doubt, Choice why) {
  doubt.raise(Level::kAnything, why);
  return doubt;
}

bool is_step(Prim prim) {
  return (prim >= Prim::kFFloor && prim <= Prim::kFRoundEven) || prim == Prim::kFRound || prim == Prim::kFToSigned ||
         prim == Prim::kFToUnsigned || prim == Prim::kFExponent;
}

bool rounds(Prim prim) {
  return (prim >= Prim::kFAdd && prim <= Prim::kFSqrt) || prim == Prim::kFFromSigned || prim == Prim::kFFromUnsigned ||
         prim == Prim::kFLdexp || prim > Prim::kFRound;
}

Doubt of_integer(Prim prim, int width, const std::array<Tracked, 3>& sources) {
  if (prim == Prim::kIte) {
    Doubt chosen = sources[sources[0].bits != 0 ? 1 : 2].doubt;
    chosen.follow_bits(sources[0].doubt);
    return chosen;
  }
  if (prim == Prim::kAnd || prim == Prim::kOr) {
    const uint64_t deciding = prim == Prim::kAnd ? 0 : low_bits(width);
    for (int i = 0; i < 2; ++i) {
      if (sources[i].bits == deciding && sources[i].doubt.has_one_pattern()) return sources[i].doubt;
    }
  }
  Doubt doubt;
  for (int i = 0; i < arity(prim); ++i) doubt.follow_bits(sources[i].doubt);
  return doubt;
}

// One float primitive in one lane.
class FloatStep {
 public:
  FloatStep(Tracker& tracker, Prim prim, int width, int source_width, uint8_t permissions)
      : tracker_(tracker),
        leeway_(tracker.leeway),
        prim_(prim),
        width_(width),
        source_width_(source_width),
        permissions_(permissions) {}

  Doubt run(const std::array<Tracked, 3>& sources, bool same, uint64_t result) {
    read(sources);
    if (doubt_.is_anything()) return doubt_;
    result_ = gives_float(prim_) ? to_double(result, width_) : 0;
    const bool finite = finite_sources_ && std::isfinite(result_);
    const bool ignores_specials = leeway_.algebraic && permits(kMayIgnoreSpecials);
    if (ignores_specials && !finite && !illegal_overflow()) return anything(doubt_, Choice::kSpecials);
    if (nan_source_ && may_pick_either()) return anything(doubt_, Choice::kEitherOperand);

    if (prim_ == Prim::kFLdexp && ldexp_is_open()) return anything(doubt_, Choice::kUnspecified);

    if (prim_ <= Prim::kFFlush) {
      move(sources[0].doubt);
    } else if (is_float_comparison(prim_)) {
      compare(same);
    } else if (is_step(prim_)) {
      step();
    } else if (std::isfinite(result_)) {
      compute_finite();
    } else {
      compute_special();
    }
    if (gives_float(prim_) && result_ == 0 && prim_ > Prim::kFFlush) doubt_.any_sign = any_sign_;
    if (may_pick_either() && values_[0] == 0 && values_[1] == 0) {
      doubt_.any_sign = true;
      doubt_.raise(Level::kTouched, Choice::kEitherOperand);
    }
    if (gives_float(prim_) && result_ == 0 && ignores_specials) {
      doubt_.any_sign = true;
      doubt_.raise(Level::kTouched, Choice::kSpecials);
    }
    return doubt_;
  }

 private:
  bool permits(Permission permission) const { return (permissions_ & permission) != 0; }
  bool may_rewrite() const { return leeway_.algebraic && permits(kMayRewrite) && prim_ != Prim::kFConvert; }
  bool may_pick_either() const { return permits(kMayPickEither) && prim_ >= Prim::kFMin && prim_ <= Prim::kFSat; }
  bool may_widen() const { return leeway_.precision && permits(kMayRewrite) && width_ == 16 && rounds(prim_); }
  // The exponent, or the result, is beyond the range of the type.
  bool ldexp_is_open() const {
    return std::abs(values_[1]) >= std::ilogb(format_of(width_).max) || (finite_sources_ && std::isinf(result_));
  }
  bool is_loose_in_vulkan() const {
    const bool converts = (prim_ == Prim::kFConvert && result_ != values_[0]) || !takes_float(prim_);
    return leeway_.vulkan_accuracy && (converts || (prim_ >= Prim::kFDiv && prim_ <= Prim::kFSqrt));
  }
  bool may_round() const {
    return may_rewrite() || may_widen() || permits(kMayNarrow) || leeway_.all_round || is_loose_in_vulkan();
  }
  bool inexact_sources() const { return errors_[0] + errors_[1] + errors_[2] > 0; }
  // A 16-bit operation that counts as a 32-bit one is not excused for leaving its range.
  bool illegal_overflow() const { return leeway_.half_as_single && (width_ == 16 || source_width_ == 16); }

  // Even an operation that cannot round may be rewritten into ones that do, at its own width.
  void note_rewriting() {
    const bool is_half = (takes_float(prim_) ? source_width_ : width_) == 16;
    if (may_rewrite()) doubt_.raise(is_half ? Level::kNarrowed : Level::kTouched, Choice::kRounding);
  }

  int effective_width() const {
    if (permits(kMayNarrow)) return 16;
    return width_ == 16 && leeway_.half_as_single ? 32 : width_;
  }

  void read(const std::array<Tracked, 3>& sources) {
    for (int i = 0; i < arity(prim_); ++i) {
      const Doubt& doubt = sources[i].doubt;
      if (!takes_float(prim_) || (prim_ == Prim::kFLdexp && i == 1)) {
        doubt_.follow_bits(doubt);
        values_[i] = static_cast<int32_t>(sources[i].bits);
        continue;
      }
      doubt_.follow(doubt);
      values_[i] = to_double(sources[i].bits, source_width_);
      errors_[i] = doubt.error;
      finite_sources_ &= std::isfinite(values_[i]);
      nan_source_ |= std::isnan(values_[i]);
      if (prim_ > Prim::kFFlush) errors_[i] += flushing_error(values_[i], source_width_);
      // A source that may lie on either side of zero leaves the sign of 0 * x open, though that has no error.
      any_sign_ |= doubt.any_sign || (doubt.error > 0 && std::abs(values_[i]) <= kSlack * doubt.error);
    }
  }

  double flushing_error(double value, int width) {
    if (!leeway_.denormals || !is_denormal(value, width) || (width == 16 && leeway_.half_as_single)) return 0;
    doubt_.raise(Level::kTouched, Choice::kDenormals);
    return std::abs(value);
  }

  void move(const Doubt& source) {
    doubt_ = source;
    if (prim_ == Prim::kFAbs) doubt_.any_sign = false;
    const double min_normal = format_of(width_).min_normal;
    if (prim_ == Prim::kFFlush && source.error > 0 && std::abs(values_[0]) <= min_normal + (kSlack * source.error))
      doubt_.error += min_normal;
  }

  bool tied(double a, double b, double error) {
    const bool near = error > 0 && std::abs(a - b) <= kSlack * error;
    tracker_.near_tie |= near;
    return near;
  }

  void compare(bool same) {
    note_rewriting();
    if (!same && tied(values_[0], values_[1], errors_[0] + errors_[1])) doubt_.raise(Level::kAnything, doubt_.why);
  }

  void step() {
    const double x = values_[0];
    const double reach = kSlack * errors_[0];
    const int width = gives_float(prim_) ? 64 : width_;
    const auto at = [&](double point) { return compute(prim_, width, 64, std::bit_cast<uint64_t>(point)); };
    note_rewriting();
    doubt_.any_nan = std::isnan(result_);
    if (prim_ == Prim::kFRound && std::abs(x - std::trunc(x)) == 0.5)
      doubt_.raise(Level::kAnything, Choice::kApproximation);
    if (reach > 0 && (at(x - reach) != at(x + reach) || at(x) != at(x + reach))) {
      tracker_.near_tie = true;
      doubt_.raise(Level::kAnything, doubt_.why);
    }
  }

  // The result is Inf or NaN.
  void compute_special() {
    doubt_.any_nan = std::isnan(result_);
    note_rewriting();
    if (is_approximate(prim_)) doubt_.raise(Level::kAnything, Choice::kApproximation);
    if (nan_source_ || illegal_overflow()) return;
    if (inexact_sources() || any_sign_) doubt_.raise(Level::kAnything, doubt_.why);
    if (finite_sources_ && may_round()) doubt_.raise(Level::kAnything, Choice::kRounding);
  }

  void compute_finite() {
    double error = inexact_sources() ? carried_error() : 0;
    note_rewriting();
    if (is_approximate(prim_)) {
      doubt_.raise(Level::kTouched, Choice::kApproximation);
      error += approximation_error();
    }
    const bool converts_down = prim_ == Prim::kFConvert && width_ < source_width_;
    const bool open = may_round() || error > 0;
    const Format format = format_of(effective_width());
    if ((rounds(prim_) || converts_down) && open) {
      const bool underflows = values_[0] != 0 && std::abs(result_) < format.min_normal && prim_ != Prim::kFAdd;
      error +=
          (format.ulp * magnitude()) + (underflows || is_denormal(result_, effective_width()) ? format.min_normal : 0);
      // Vulkan asks no more of a double than of a float.
      if (width_ == 64 && is_loose_in_vulkan()) error += format_of(32).ulp * magnitude();
      if (effective_width() == 16) doubt_.raise(Level::kNarrowed, Choice::kNarrowing);
      doubt_.raise(Level::kTouched, Choice::kRounding);
    }
    doubt_.error = error + flushing_error(result_, width_);
    if (doubt_.error != 0 && !(std::abs(result_) + doubt_.error <= format.max))
      doubt_.raise(Level::kAnything, doubt_.why);
  }

  double magnitude() const {
    if (prim_ == Prim::kFAdd) return std::abs(values_[0]) + std::abs(values_[1]);
    if (prim_ == Prim::kFFma) return std::abs(values_[0] * values_[1]) + std::abs(values_[2]);
    return std::abs(result_);
  }

  // What the errors of the sources become. NaN or Inf where there is no bound.
  double carried_error() {
    const auto [x, y, z] = values_;
    const auto [dx, dy, dz] = errors_;
    switch (prim_) {
      case Prim::kFAdd:
        return dx + dy;
      case Prim::kFMul:
      case Prim::kFFma:
        return (std::abs(x) * dy) + (std::abs(y) * dx) + (dx * dy) + dz;
      case Prim::kFDiv:
        return std::abs(y) <= kSlack * dy ? INFINITY : (dx + (std::abs(result_) * dy)) / (std::abs(y) - dy);
      case Prim::kFConvert:
      case Prim::kFSin:
      case Prim::kFCos:
        return dx;
      case Prim::kFLdexp:
        return std::ldexp(dx, static_cast<int>(y));
      case Prim::kFMin:
      case Prim::kFMax:
        if (tied(x, y, dx + dy)) return std::max(dx, dy);
        return result_ == x ? dx : dy;
      case Prim::kFSat:
        return (x > 0 && x < 1) || tied(x, 0, dx) || tied(x, 1, dx) ? dx : 0;
      case Prim::kFSignificand:
        return INFINITY;
      default:
        return spread_at_corners();
    }
  }

  // For functions that are monotonic in each source, within their domain.
  double spread_at_corners() const {
    const auto at = [&](double x, double y) {
      return std::bit_cast<double>(compute(prim_, 64, 64, std::bit_cast<uint64_t>(x), std::bit_cast<uint64_t>(y)));
    };
    const double centre = at(values_[0], values_[1]);
    double spread = 0;
    for (const double first : {-kSlack, kSlack}) {
      for (const double second : {-kSlack, kSlack}) {
        const double corner = at(values_[0] + (first * errors_[0]), values_[1] + (second * errors_[1]));
        if (!std::isfinite(corner)) return INFINITY;
        spread = std::max(spread, std::abs(corner - centre));
      }
    }
    return spread;
  }

  // At least what Vulkan allows. Inf outside the domain in which it gives a bound.
  double approximation_error() const {
    const double x = values_[0];
    const double y = values_[1];
    const double size = std::abs(result_);
    const double ulp = format_of(std::min(effective_width(), 32)).ulp;
    const double coarse = effective_width() == 16 ? 0x1p-7 : 0x1p-11;
    const bool in_period = std::abs(x) + (kSlack * errors_[0]) <= std::numbers::pi;
    if (!finite_sources_) return INFINITY;
    switch (prim_) {
      case Prim::kFRsq:
        return 4 * ulp * size;
      case Prim::kFExp:
      case Prim::kFExp2:
        return (4 + (2 * std::abs(x))) * ulp * size + format_of(effective_width()).min_normal;
      case Prim::kFLog:
      case Prim::kFLog2:
        return ulp * ((4 * size) + 8);
      case Prim::kFPow:
        return x > 0 ? (8 + (8 * std::abs(y) * (1 + std::abs(std::log2(x))))) * ulp * size : INFINITY;
      case Prim::kFSin:
      case Prim::kFCos:
        return in_period ? coarse : INFINITY;
      case Prim::kFTan:
        return in_period && size < 8 && errors_[0] < 0.01 ? 2 * coarse * (1 + (size * size)) : INFINITY;
      case Prim::kFAtan2:
        if (std::abs(x) <= kSlack * errors_[0] && y <= kSlack * errors_[1]) return INFINITY;
        [[fallthrough]];
      default:
        return coarse * (1 + size);
    }
  }

  Tracker& tracker_;
  const Leeway& leeway_;
  Prim prim_;
  int width_;
  int source_width_;
  uint8_t permissions_;
  std::array<double, 3> values_{};
  std::array<double, 3> errors_{};
  double result_ = 0;
  bool finite_sources_ = true;
  bool nan_source_ = false;
  bool any_sign_ = false;
  Doubt doubt_;
};

// The value of the lowest bit that is set in `value`, which is finite and not zero.
double lowest_bit(double value) {
  int exponent = 0;
  const auto significand = static_cast<uint64_t>(std::ldexp(std::frexp(std::abs(value), &exponent), 53));
  return std::ldexp(1.0, exponent - 53 + std::countr_zero(significand));
}

}  // namespace

std::string_view describe(Choice choice) {
  constexpr std::array<std::string_view, 13> kWords = {
      "rounding",
      "rounding that BEFORE permits",
      "the accuracy of an approximate operation",
      "the order of a float reduction",
      "an Inf, a NaN or the sign of a zero, which BEFORE does not preserve",
      "a denormal, which BEFORE may flush",
      "16-bit evaluation that BEFORE permits",
      "the bits of a computed NaN",
      "which operand a minimum or maximum picks beside a NaN, or of two zeros",
      "the choice between fine and coarse derivatives",
      "the order of atomics",
      "reconvergence that BEFORE does not ask for",
      "a result that SPIR-V leaves open",
  };
  return kWords[static_cast<size_t>(choice)];
}

void Doubt::raise(Level to, Choice choice) {
  if (to <= level) return;
  level = to;
  why = choice;
}

void Doubt::follow(const Doubt& other) {
  raise(other.level, other.why);
  nan_bits |= other.nan_bits;
}

void Doubt::follow_bits(const Doubt& other) {
  follow(other);
  nan_bits |= other.any_nan;
  if (!other.has_one_pattern()) raise(Level::kAnything, other.any_nan ? Choice::kNanBits : other.why);
}

bool allows(const Tracked& value, int width, uint64_t actual) {
  const Doubt& doubt = value.doubt;
  if (doubt.is_anything() || actual == value.bits) return true;
  if (doubt.has_one_pattern()) return false;
  const double number = to_double(actual, width);
  return (doubt.any_nan && std::isnan(number)) || (doubt.any_sign && number == 0) ||
         (doubt.error > 0 && std::abs(number - to_double(value.bits, width)) <= kSlack * doubt.error);
}

Doubt Tracker::of_primitive(Prim prim, int width, int source_width, uint8_t permissions,
                            const std::array<Tracked, 3>& sources, bool same, uint64_t result) {
  if (prim < Prim::kFNeg) return of_integer(prim, width, sources);
  return FloatStep(*this, prim, width, source_width, permissions).run(sources, same, result);
}

void Tracker::reorder(Op reduction, int width, uint8_t permissions, std::span<const Tracked> terms,
                      Tracked& result) const {
  const bool picks = reduction == Op::kFmin || reduction == Op::kFmax;
  if (reduction != Op::kFadd && reduction != Op::kFmul && !picks) return;
  if (!leeway.reduction_order && (permissions & kMayRewrite) == 0 && !leeway.all_round) return;
  const double value = to_double(result.bits, width);
  // SPIR-V may start from the identity, does not order the two zeros, and has no minimum of nothing but NaNs.
  if (value == 0 && leeway.reduction_order) {
    result.doubt.any_sign = true;
    result.doubt.raise(Level::kTouched, Choice::kReductionOrder);
  }
  if (picks && std::isnan(value) && leeway.reduction_order) result.doubt.raise(Level::kAnything, Choice::kUnspecified);
  if (picks || terms.size() < 3) return;

  const Format format = format_of(width);
  double total = 0;         // No partial sum is larger.
  double grain = INFINITY;  // Every partial sum is a multiple of it.
  double largest = 1;       // The extremes of a partial product.
  double smallest = 1;
  bool finite = true;
  for (const Tracked& term : terms) {
    const double size = std::abs(to_double(term.bits, width));
    finite &= std::isfinite(size);
    if (size == 0 || !std::isfinite(size)) continue;
    total += size;
    grain = std::min(grain, lowest_bit(size));
    (size > 1 ? largest : smallest) *= size;
  }
  const bool sum = reduction == Op::kFadd;
  if (sum ? total > format.max : largest > format.max || smallest < format.min_normal) {
    result.doubt.raise(Level::kAnything, Choice::kReductionOrder);
  } else if (finite && !(sum && total * format.ulp <= grain && result.doubt.error == 0)) {
    result.doubt.error += static_cast<double>(terms.size()) * format.ulp * (sum ? total : std::abs(value));
    result.doubt.raise(width == 16 ? Level::kNarrowed : Level::kTouched, Choice::kReductionOrder);
  }
}

void Tracker::narrow(Tracked& value, bool is_float, Narrowing narrowing) {
  Doubt& doubt = value.doubt;
  doubt.raise(Level::kTouched, Choice::kNarrowing);
  if (!is_float) {
    const bool fits = narrowing == Narrowing::kUnsigned ? value.bits <= low_bits(16)
                                                        : to_signed(value.bits, 32) == to_signed(value.bits, 16);
    if (!fits || !doubt.has_one_pattern()) doubt.raise(Level::kAnything, Choice::kNarrowing);
    return;
  }
  const double x = to_double(value.bits, 32);
  const Format half = format_of(16);
  doubt.any_nan = std::isnan(x);
  if (!std::isfinite(x)) return;
  if (doubt.error > 0 || to_double(from_double(x, 16), 16) != x) doubt.error += half.ulp * std::abs(x);
  if (doubt.error > 0 ? std::abs(x) < half.min_normal : is_denormal(x, 16)) doubt.error += half.min_normal;
  if (std::abs(x) + doubt.error > half.max) doubt.raise(Level::kAnything, Choice::kNarrowing);
}

}  // namespace lockstep::interp
