// The bounds follow "Precision and Operation of SPIR-V Instructions" in Vulkan's SPIR-V environment, with its tables
// "Precision of Core SPIR-V Instructions" and "Precision of GLSL.std.450 Instructions". `ulp * |x|` is between one and
// two ULP of x, and allows() multiplies by kSlack, so one such unit covers an operation's 2.5 ULP.
#include "ir/interp/machine/error_bound.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "support/random.h"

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

ErrorBound anything(ErrorBound bound, Choice why) {
  bound.raise(Level::kAnything, why);
  return bound;
}

// Integers have no error: one that depends on open bits may be anything. A selection takes its arm's bound, and an
// `and` or `or` that a sure operand decides does not depend on the other.
ErrorBound of_integer(Prim prim, int width, const std::array<Tracked, 3>& sources) {
  if (prim == Prim::kIte) {
    ErrorBound chosen = sources[sources[0].bits != 0 ? 1 : 2].bound;
    chosen.follow_bits(sources[0].bound);
    return chosen;
  }
  if (prim == Prim::kAnd || prim == Prim::kOr) {
    const uint64_t deciding = prim == Prim::kAnd ? 0 : low_bits(width);
    for (int i = 0; i < 2; ++i) {
      if (sources[i].bits == deciding && sources[i].bound.has_one_pattern()) return sources[i].bound;
    }
  }
  ErrorBound bound;
  for (int i = 0; i < arity(prim); ++i) bound.follow_bits(sources[i].bound);
  return bound;
}

// One float primitive in one lane.
class FloatStep {
 public:
  FloatStep(const AllowedChoices& allowed, Prim prim, int width, int source_width, Permissions permissions)
      : allowed_(allowed), prim_(prim), width_(width), source_width_(source_width), permissions_(permissions) {}

  ErrorBound run(const std::array<Tracked, 3>& sources, bool same, uint64_t result) {
    read(sources);
    if (bound_.is_anything()) return bound_;
    // "Evaluation of Expressions": SignedZeroInfNanPreserve does not keep a + b - a, or a * b / a, from becoming b.
    const bool continues_chain =
        std::ranges::any_of(sources, [](const Tracked& source) { return source.bound.why == Choice::kRounding; });
    if (allowed_.rearranges_specials && is_field_operation(prim_) && permits(kMayReassociate) && continues_chain)
      permissions_ |= kMayIgnoreSpecials;
    result_ = gives_float(prim_) ? to_double(result, width_) : 0;
    if (meets_ignored_special()) return anything(bound_, Choice::kSpecials);
    if (nan_source_ && may_pick_either()) return anything(bound_, Choice::kEitherOperand);

    if (prim_ == Prim::kFLdexp && ldexp_is_open()) return anything(bound_, Choice::kUnspecified);

    if (prim_ == Prim::kFDiv && divisor_is_extreme()) return anything(bound_, Choice::kUnspecified);

    if (moves_bits(prim_)) {
      move(sources[0].bound);
    } else if (is_float_comparison(prim_)) {
      compare(same);
    } else if (has(prim_, PrimInfo::kSteps)) {
      step();
    } else if (std::isfinite(result_)) {
      compute_finite();
    } else {
      compute_special();
    }
    if (gives_float(prim_) && result_ == 0 && !moves_bits(prim_)) bound_.any_sign = any_sign_;
    if (prim_ == Prim::kFPow && values_[0] == 0 && result_ == 0) bound_.any_sign = true;
    if (may_pick_either() && values_[0] == 0 && values_[1] == 0) {
      bound_.any_sign = true;
      bound_.raise(Level::kTouched, Choice::kEitherOperand);
    }
    if (gives_float(prim_) && result_ == 0 && allowed_.algebraic && permits(kMayIgnoreZeroSign)) {
      bound_.any_sign = true;
      bound_.raise(Level::kTouched, Choice::kSpecials);
    }
    return bound_;
  }

 private:
  bool permits(Permission permission) const { return (permissions_ & permission) != 0; }
  bool may_rewrite() const {
    const int steps = prim_ == Prim::kFDiv ? kMayRewrite : kMayRewrite & ~kMayUseReciprocal;
    return allowed_.algebraic && (permissions_ & steps) != 0 && !has(prim_, PrimInfo::kConverts);
  }
  bool is_inexact_function() const {
    return is_approximate(prim_) && !allowed_.exact_functions[static_cast<size_t>(prim_)];
  }
  // An Inf or NaN that only AFTER computes with is its fault, so there it is no excuse.
  bool meets_ignored_special() const {
    const bool has_nan = nan_source_ || std::isnan(result_);
    const bool has_inf = std::isinf(result_) || std::ranges::any_of(values_, [](double x) { return std::isinf(x); });
    return allowed_.algebraic && !allowed_.all_round && !illegal_overflow() &&
           ((has_nan && permits(kMayIgnoreNan)) || (has_inf && permits(kMayIgnoreInf)));
  }
  bool may_pick_either() const { return permits(kMayPickEither) && picks(prim_); }
  bool may_widen() const { return allowed_.precision && permits(kMayRewrite) && width_ == 16 && rounds(prim_); }
  // The exponent, or the result, is beyond the range of the type.
  bool ldexp_is_open() const {
    return std::abs(values_[1]) >= std::ilogb(format_of(width_).max) || (finite_sources_ && std::isinf(result_));
  }
  // Vulkan bounds the error of a quotient only where the divisor and its reciprocal are both normal.
  bool divisor_is_extreme() const {
    const double size = std::abs(values_[1]);
    const double least = format_of(width_).min_normal;
    return !allowed_.all_round && (may_rewrite() || allowed_.vulkan_accuracy) && size != 0 && std::isfinite(size) &&
           (size < least || size > 1 / least);
  }
  // Division has 2.5 ULP, sqrt() is inherited from 1 / inversesqrt() and fma() from a product and a sum. A conversion
  // is correctly rounded, but in a direction that the implementation picks.
  bool is_loose_in_vulkan() const {
    const bool is_small = std::abs(result_) * format_of(width_).ulp < 2;
    const bool converts = takes_float(prim_) ? prim_ == Prim::kFConvert && result_ != values_[0] : !is_small;
    if (converts) return allowed_.vulkan_accuracy || (allowed_.conversions & width_) != 0;
    return allowed_.vulkan_accuracy && (prim_ == Prim::kFDiv || prim_ == Prim::kFFma || prim_ == Prim::kFSqrt);
  }
  bool may_round() const {
    return may_rewrite() || may_widen() || permits(kMayNarrow) || allowed_.all_round || is_loose_in_vulkan();
  }
  bool inexact_sources() const { return errors_[0] + errors_[1] + errors_[2] > 0; }
  // A 16-bit operation that counts as a 32-bit one is not excused for leaving its range.
  bool illegal_overflow() const { return allowed_.half_as_single && (width_ == 16 || source_width_ == 16); }

  // Even an operation that cannot round may be rewritten into ones that do, at its own width.
  void note_rewriting() {
    const bool is_half = (takes_float(prim_) ? source_width_ : width_) == 16;
    if (may_rewrite()) bound_.raise(is_half ? Level::kNarrowed : Level::kTouched, Choice::kRounding);
  }

  int effective_width() const {
    if (permits(kMayNarrow) && !allowed_.half_as_single) return 16;
    return width_ == 16 && allowed_.half_as_single ? 32 : width_;
  }

  void read(const std::array<Tracked, 3>& sources) {
    for (int i = 0; i < arity(prim_); ++i) {
      const ErrorBound& bound = sources[i].bound;
      if (!takes_float(prim_) || (prim_ == Prim::kFLdexp && i == 1)) {
        bound_.follow_bits(bound);
        values_[i] = static_cast<int32_t>(sources[i].bits);
        continue;
      }
      bound_.follow(bound);
      values_[i] = to_double(sources[i].bits, source_width_);
      errors_[i] = bound.error;
      finite_sources_ &= std::isfinite(values_[i]);
      has_cancelled_ |= values_[i] == 0 && bound.has_cancelled;
      nan_source_ |= std::isnan(values_[i]);
      if (!moves_bits(prim_)) errors_[i] += flushing_error(values_[i], source_width_);
      // A source that may lie on either side of zero leaves the sign of 0 * x open, though that has no error.
      any_sign_ |= bound.any_sign || (bound.error > 0 && std::abs(values_[i]) <= kSlack * bound.error);
    }
  }

  // "Any denormalized value ... may be flushed to 0", which moves it by its own size.
  double flushing_error(double value, int width) {
    if ((allowed_.denormals & width) == 0 || !is_denormal(value, width) || (width == 16 && allowed_.half_as_single))
      return 0;
    bound_.raise(Level::kTouched, Choice::kDenormals);
    return std::abs(value);
  }

  void move(const ErrorBound& source) {
    bound_ = source;
    if (prim_ == Prim::kFAbs) bound_.any_sign = false;
    const double min_normal = format_of(width_).min_normal;
    if (prim_ == Prim::kFFlush && source.error > 0 && std::abs(values_[0]) <= min_normal + (kSlack * source.error))
      bound_.error += min_normal;
  }

  static bool tied(double a, double b, double error) { return error > 0 && std::abs(a - b) <= kSlack * error; }

  // A comparison has the "correct result", so it is open only where its operands' errors could bridge the gap.
  void compare(bool same) {
    note_rewriting();
    if (!same && tied(values_[0], values_[1], errors_[0] + errors_[1])) bound_.raise(Level::kAnything, bound_.why);
  }

  // These are monotonic, so one that agrees at both ends of the error is constant between them.
  void step() {
    const double x = values_[0];
    const double reach = kSlack * errors_[0];
    const int width = gives_float(prim_) ? 64 : width_;
    const auto at = [&](double point) { return compute(prim_, width, 64, std::bit_cast<uint64_t>(point)); };
    note_rewriting();
    bound_.any_nan = std::isnan(result_);
    if (prim_ == Prim::kFRound && std::abs(x - std::trunc(x)) == 0.5)
      bound_.raise(Level::kAnything, Choice::kApproximation);
    if (reach > 0 && (at(x - reach) != at(x + reach) || at(x) != at(x + reach))) {
      bound_.raise(Level::kAnything, bound_.why);
    }
  }

  // At a pole, or with an operand that no rounding could bring into the function's domain.
  bool is_surely_outside_domain() const {
    if (prim_ == Prim::kFDiv) return values_[1] == 0 && errors_[1] == 0;
    if (is_field_operation(prim_) || !finite_sources_) return false;
    if (values_[0] == 0 && errors_[0] == 0) return true;
    const bool has_unit_domain = prim_ == Prim::kFAsin || prim_ == Prim::kFAcos;
    return std::isnan(result_) && std::abs(values_[0]) - (has_unit_domain ? 1 : 0) > kSlack * errors_[0];
  }

  // The result is Inf or NaN. That is sure only if the sources are, and no other rounding might have stayed finite.
  void compute_special() {
    bound_.any_nan = std::isnan(result_);
    note_rewriting();
    if (is_inexact_function() || (is_approximate(prim_) && !allowed_.all_round))
      bound_.raise(Level::kAnything, Choice::kApproximation);
    if (nan_source_ || illegal_overflow() || (allowed_.all_round && is_surely_outside_domain())) return;
    if (inexact_sources() || any_sign_) bound_.raise(Level::kAnything, bound_.why);
    if (finite_sources_ && may_round()) bound_.raise(Level::kAnything, Choice::kRounding);
  }

  // What the sources' errors become, and this operation's own rounding if it, or an inexact source, leaves that open.
  void compute_finite() {
    double error = inexact_sources() ? carried_error() : 0;
    note_rewriting();
    if (is_approximate(prim_)) {
      bound_.raise(Level::kTouched, Choice::kApproximation);
      error += approximation_error();
    }
    const bool converts_down = prim_ == Prim::kFConvert && width_ < source_width_;
    const bool open = may_round() || error > 0;
    const Format format = format_of(effective_width());
    if (error == 0 && is_exact()) {
      if (open) bound_.raise(Level::kTouched, Choice::kRounding);
      bound_.has_cancelled = result_ == 0 && (has_cancelled_ || (prim_ == Prim::kFAdd && values_[0] != 0));
    } else if ((rounds(prim_) || converts_down) && open) {
      const bool underflows = values_[0] != 0 && std::abs(result_) < format.min_normal && prim_ != Prim::kFAdd;
      error +=
          (format.ulp * magnitude()) + (underflows || is_denormal(result_, effective_width()) ? format.min_normal : 0);
      // Vulkan asks no more of a double than of a float.
      if (width_ == 64 && is_loose_in_vulkan()) error += format_of(32).ulp * magnitude();
      if (effective_width() == 16) bound_.raise(Level::kNarrowed, Choice::kNarrowing);
      bound_.raise(Level::kTouched, Choice::kRounding);
    }
    bound_.error = error + flushing_error(result_, width_);
    // The least normal number may have been rounded up from a denormal, which hardware flushes before it rounds.
    const bool is_exact_product = prim_ == Prim::kFMul && width_ < 64 && values_[0] * values_[1] == result_;
    if ((rounds(prim_) || converts_down) && prim_ != Prim::kFAdd && !is_exact_product &&
        std::abs(result_) == format_of(width_).min_normal)
      bound_.error += 2 * flushing_error(result_ / 2, width_);
    if (bound_.error != 0 && !(std::abs(result_) + bound_.error <= format.max))
      bound_.raise(Level::kAnything, bound_.why);
  }

  // BEFORE's step has the result that it has over the reals. A rewrite of it may well round, but that is AFTER's own
  // rounding, which is counted there.
  bool is_exact() const {
    if (!allowed_.algebraic || allowed_.all_round || !may_rewrite() || width_ != 32 || permits(kMayNarrow) ||
        is_denormal(result_, 32))
      return false;
    const auto [x, y, z] = values_;
    // Constants that cancel may have been folded in another order, which no run of AFTER shows. So only small ones
    // count.
    if (prim_ == Prim::kFAdd)
      return std::max(std::abs(x), std::abs(y)) <= 1 && result_ - x == y && result_ - y == x &&
             (!has_cancelled_ || result_ == 0);
    if (prim_ == Prim::kFMul) return x * y == result_;
    if (prim_ == Prim::kFDiv) return result_ * y == x && (x == 0 || std::abs(y) == 1);
    return prim_ == Prim::kFSqrt && (x == 0 || x == 1);
  }

  // A regrouped sum rounds partial sums that may be as large as its terms, however small the result is.
  double magnitude() const {
    if (prim_ == Prim::kFAdd) return std::abs(values_[0]) + std::abs(values_[1]) + (has_cancelled_ ? 2 : 0);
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
    if (prim_ == Prim::kFPow && x < 0 && allowed_.all_round) return ulp * size;
    if (prim_ == Prim::kFPow && x <= 0) return x == 0 && y > 0 && errors_[0] == 0 ? 0 : INFINITY;
    const bool near_cut = std::abs(x) <= kSlack * errors_[0] && y <= kSlack * errors_[1];
    if (prim_ == Prim::kFAtan2 && near_cut) return INFINITY;
    if (!is_inexact_function() && prim_ != Prim::kFTan) return ulp * size;
    switch (prim_) {
      case Prim::kFRsq:  // 2 ULP.
        return 4 * ulp * size;
      case Prim::kFExp:
      case Prim::kFExp2:  // 3 + 2|x| ULP.
        return (4 + (2 * std::abs(x))) * ulp * size + format_of(effective_width()).min_normal;
      case Prim::kFLog:
      case Prim::kFLog2:  // 3 ULP, or within [0.5, 2] an absolute 2^-21 (2^-7 in 16 bits).
        return ulp * ((4 * size) + 8);
      case Prim::kFPow:  // Inherited from exp2(y * log2(x)).
        return (8 + (8 * std::abs(y) * (1 + std::abs(std::log2(x))))) * ulp * size;
      case Prim::kFSin:
      case Prim::kFCos:  // An absolute 2^-11 (2^-7) within [-pi, pi], and no bound outside.
        return in_period ? coarse : INFINITY;
      case Prim::kFTan:  // Inherited from sin() / cos().
        return in_period && size < 8 && errors_[0] < 0.01 ? 2 * coarse * (1 + (size * size)) : INFINITY;

      default:  // atan() has 4096 ULP (5), and asin() and acos() inherit it.
        return coarse * (1 + size);
    }
  }

  const AllowedChoices& allowed_;
  Prim prim_;
  int width_;
  int source_width_;
  Permissions permissions_;
  std::array<double, 3> values_{};
  std::array<double, 3> errors_{};
  double result_ = 0;
  bool finite_sources_ = true;
  bool nan_source_ = false;
  bool any_sign_ = false;
  bool has_cancelled_ = false;
  ErrorBound bound_;
};

// Equal for one operation on operands that came about in the same way. It does not change when a negation is moved,
// or a comparison turned round.
uint64_t key_of(Prim prim, int source_width, const std::array<Tracked, 3>& sources, uint64_t result) {
  const bool compares = is_float_comparison(prim);
  const uint64_t kept = is_field_operation(prim) ? sign_bit(source_width) - 1 : ~uint64_t{0};
  const auto part = [&](size_t i) { return mix(sources[i].bound.origin, sources[i].bits & kept); };
  const uint64_t pair = is_commutative(prim) || compares ? part(0) + part(1) : mix(part(0), part(1));
  return mix(mix(pair, part(2)), compares ? 0 : mix(static_cast<uint64_t>(prim), result & kept)) | 1;
}

// The value of the lowest bit that is set in `value`, which is finite and not zero.
double lowest_bit(double value) {
  int exponent = 0;
  const auto significand = static_cast<uint64_t>(std::ldexp(std::frexp(std::abs(value), &exponent), 53));
  return std::ldexp(1.0, exponent - 53 + std::countr_zero(significand));
}

}  // namespace

std::string_view describe(Choice choice) {
  constexpr std::array<std::string_view, 15> kWords = {
      "rounding",
      "rounding that BEFORE permits",
      "the accuracy of an approximate operation",
      "the order of a reduction",
      "an Inf, a NaN or the sign of a zero, which BEFORE does not preserve",
      "a denormal, which BEFORE may flush",
      "16-bit evaluation that BEFORE permits",
      "the bits of a computed NaN",
      "which operand a minimum or maximum picks beside a NaN, or of two zeros",
      "the choice between fine and coarse derivatives",
      "the order of atomics",
      "reconvergence that BEFORE does not ask for",
      "a result that SPIR-V leaves open",
      "a request for a texel or an input that may be equivalent",
      "the rounding of an image's format",
  };
  return kWords[static_cast<size_t>(choice)];
}

void ErrorBound::raise(Level to, Choice choice) {
  if (to <= level) return;
  level = to;
  why = choice;
}

void ErrorBound::follow(const ErrorBound& other) {
  if (other.level > level) line = other.line;
  raise(other.level, other.why);
  nan_bits |= other.nan_bits;
}

void ErrorBound::follow_bits(const ErrorBound& other) {
  follow(other);
  nan_bits |= other.any_nan;
  if (!other.has_one_pattern()) raise(Level::kAnything, other.any_nan ? Choice::kNanBits : other.why);
}

bool allows(const Tracked& value, int width, uint64_t actual) {
  const ErrorBound& bound = value.bound;
  if (bound.is_anything() || actual == value.bits) return true;
  if (bound.has_one_pattern()) return false;
  const double number = to_double(actual, width);
  return (bound.any_nan && std::isnan(number)) || (bound.any_sign && number == 0) ||
         (bound.error > 0 && std::abs(number - to_double(value.bits, width)) <= kSlack * bound.error);
}

// One implementation runs both shaders, so what both compute in the same way comes out the same, and may be taken to
// come out as written. That ends the error at a comparison, a conversion or a function. Through sums and products it is
// still carried, since a rewrite of their user may have reached into them.
ErrorBound Tracker::of_primitive(Prim prim, int width, int source_width, Permissions permissions,
                                 const std::array<Tracked, 3>& sources, bool same, uint64_t result) {
  ErrorBound bound = is_float(prim)
                         ? FloatStep(allowed, prim, width, source_width, permissions).run(sources, same, result)
                         : of_integer(prim, width, sources);
  if (prim == Prim::kIte || moves_bits(prim)) return bound;
  if (!is_float(prim) && (sources[0].bound.origin | sources[1].bound.origin) == 0) return bound;

  // To compare a value with itself is not to compare it with one that only happens to be equal.
  const uint64_t key = key_of(prim, source_width, sources, result) + (same && is_float_comparison(prim) ? 2 : 0);
  bound.origin = gives_float(prim) ? key : 0;
  if (is_field_operation(prim) || picks(prim)) return bound;
  // A conversion that may be dropped need not be at each use, and no implementation need have a power of a negative.
  if (prim == Prim::kFConvert && (width > source_width || permits(permissions, kMayNarrow))) return bound;
  if (prim == Prim::kFPow && to_double(sources[0].bits, source_width) < 0) return bound;
  // Each use of a denormal may flush it or not.
  const auto is_plain = [&](const Tracked& source) {
    const double x = takes_float(prim) ? to_double(source.bits, source_width) : 0;
    return !source.bound.is_anything() && !source.bound.any_nan && std::isfinite(x) && !is_denormal(x, source_width);
  };
  const auto is_narrowed = [](const Tracked& source) { return source.bound.why == Choice::kNarrowing; };
  const bool may_narrow = permits(permissions, kMayNarrow) || std::ranges::any_of(sources, is_narrowed);
  if (!is_shared(key, prim, may_narrow) || !std::ranges::all_of(sources, is_plain)) return bound;
  const double value = gives_float(prim) ? to_double(result, width) : 0;
  if (!std::isfinite(value) || is_denormal(value, width)) return bound;
  return bound.any_sign
             ? ErrorBound{.level = Level::kTouched, .why = Choice::kSpecials, .any_sign = true, .origin = bound.origin}
             : ErrorBound{.origin = bound.origin};
}

bool Tracker::is_shared(uint64_t key, Prim prim, bool may_narrow) const {
  if (own != nullptr) {
    Operations::Uses& uses = own->keys[key];
    if (uses.all++ == 0) ++own->counts[static_cast<size_t>(prim)];
    uses.may_narrow |= may_narrow;
  }
  return other != nullptr && other->keys.contains(key);
}

// Each of the n steps of another order rounds a partial result by at most an ULP. A sum whose terms are all multiples
// of one grain, and small enough, is exact in every order.
void Tracker::reorder(Op reduction, int width, Permissions permissions, std::span<const Tracked> terms,
                      Tracked& result) const {
  const bool selects = reduction == Op::kFmin || reduction == Op::kFmax;
  if (reduction != Op::kFadd && reduction != Op::kFmul && !selects) return;
  if (!allowed.reduction_order && !permits(permissions, kMayRewrite) && !allowed.all_round) return;
  const double value = to_double(result.bits, width);
  // SPIR-V may start from the identity, does not order the two zeros, and has no minimum of nothing but NaNs.
  if (value == 0 && allowed.reduction_order) {
    result.bound.any_sign = true;
    result.bound.raise(Level::kTouched, Choice::kReductionOrder);
  }
  if (selects && std::isnan(value) && allowed.reduction_order)
    result.bound.raise(Level::kAnything, Choice::kUnspecified);
  if (selects || terms.size() < 3) return;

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
    result.bound.raise(Level::kAnything, Choice::kReductionOrder);
  } else if (finite && !(sum && total * format.ulp <= grain && result.bound.error == 0)) {
    result.bound.error += static_cast<double>(terms.size()) * format.ulp * (sum ? total : std::abs(value));
    result.bound.raise(width == 16 ? Level::kNarrowed : Level::kTouched, Choice::kReductionOrder);
  }
}

// SPIR-V's "Relaxed Precision": a float has a relative error of 2^-10 within the range of 16 bits, and an integer is
// cut to 16 bits or more.
void Tracker::narrow(Tracked& value, bool is_float, Narrowing narrowing) {
  ErrorBound& bound = value.bound;
  bound.raise(Level::kTouched, Choice::kNarrowing);
  if (!is_float) {
    const bool fits = narrowing == Narrowing::kUnsigned ? value.bits <= low_bits(16)
                                                        : to_signed(value.bits, 32) == to_signed(value.bits, 16);
    if (!fits || !bound.has_one_pattern()) bound.raise(Level::kAnything, Choice::kNarrowing);
    return;
  }
  const double x = to_double(value.bits, 32);
  const Format half = format_of(16);
  bound.any_nan = std::isnan(x);
  if (!std::isfinite(x)) return;
  if (bound.error > 0 || to_double(from_double(x, 16), 16) != x) {
    bound.error += half.ulp * std::abs(x);
    bound.origin = mix(bound.origin, 16);  // What uses it is not the same operation as what uses the whole value.
  }
  if (bound.error > 0 ? std::abs(x) < half.min_normal : is_denormal(x, 16)) bound.error += half.min_normal;
  if (std::abs(x) + bound.error > half.max) bound.raise(Level::kAnything, Choice::kNarrowing);
}

}  // namespace lockstep::interp
