// A formula's magnitude is its value with every subtraction taken as an addition, which is what its rounding error is
// proportional to. The permitted steps keep it or lessen it, and a pair of terms that cancel adds to it. Both sides are
// evaluated at fixed points whose atoms lie many powers of two apart, so that each term is the largest at some.
#include "smt/refine/direction.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "support/random.h"

namespace lockstep::smt {
namespace {

constexpr int kPoints = 96;
constexpr int kDepth = 8;
// x * x - y * y may be factored, and (x + y) * (x + y) is at most twice x * x + y * y.
constexpr double kMostGrowth = 2.001;
// With all atoms near 1, this many more powers of two may stand in AFTER's partial results.
constexpr double kMostScaling = 0x1p16;

class Evaluation {
 public:
  struct Value {
    double value;
    double magnitude;
  };
  double doubt = 1;  // Of its comparisons, the largest magnitude over the difference that is tested.
  double largest = 1;
  double smallest = 1;

  Evaluation(const Terms& terms, const RealExpression& expression, int point)
      : terms_(terms), expression_(expression), point_(point) {}

  Value operator()(Term term) {
    if (const auto found = values_.find(term); found != values_.end()) return found->second;
    const Value result = evaluate(term);
    if (result.magnitude != 0 && std::isfinite(result.magnitude)) {
      largest = std::max(largest, result.magnitude);
      smallest = std::min(smallest, result.magnitude);
    }
    return values_[term] = result;
  }

 private:
  static Value exactly(double value) { return {value, std::abs(value)}; }

  Value atom(Term name, int width) const {
    Random random(mix(name, point_));
    if (width == 1) return exactly(random.below(2));
    const int spread = point_ % 4 * 8;
    const double size =
        std::ldexp(1 + (random.below(1024) / 1024.0), static_cast<int>(random.below((2 * spread) + 1)) - spread);
    return exactly(random.chance(40) ? -size : size);
  }

  Value evaluate(Term term) {
    const Node node = terms_[term];
    if (const auto found = expression_.atoms.find(term); found != expression_.atoms.end())
      return atom(found->second, node.width);
    if (node.is_constant())
      return exactly(node.width == 1 ? static_cast<double>(node.value) : to_double(node.value, node.width));
    if (node.form == Form::kRelax || node.form == Form::kChoice) return (*this)(node.plain());
    if (node.branches()) return (*this)(node.arm((*this)(node.condition()).value != 0));

    const Value a = (*this)(node.source());
    const Value b = arity(node.prim) > 1 ? (*this)(node.right()) : Value{};
    const auto compared = [&](bool holds) {
      doubt = std::fmax(doubt, (a.magnitude + b.magnitude) / std::abs(a.value - b.value));
      return exactly(holds ? 1 : 0);
    };
    // clang-format off
    switch (node.prim) {
      case Prim::kFNeg: return {-a.value, a.magnitude};
      case Prim::kFAbs: return {std::abs(a.value), a.magnitude};
      case Prim::kFEq: return compared(a.value == b.value);
      case Prim::kFLt: return compared(a.value < b.value);
      case Prim::kFLe: return compared(a.value <= b.value);
      case Prim::kFAdd: return {a.value + b.value, a.magnitude + b.magnitude};
      case Prim::kFMul: return {a.value * b.value, a.magnitude * b.magnitude};
      case Prim::kFDiv: return {a.value / b.value, a.magnitude * b.magnitude / (b.value * b.value)};
      case Prim::kFMin: return a.value < b.value ? a : b;
      case Prim::kFMax: return a.value < b.value ? b : a;
      case Prim::kFSat: return a.value < 0 ? exactly(0) : (a.value > 1 ? exactly(1) : a);
      case Prim::kFFma: {
        const Value c = (*this)(node.addend());
        return {(a.value * b.value) + c.value, (a.magnitude * b.magnitude) + c.magnitude};
      }
      default: return a;
    }
    // clang-format on
  }

  const Terms& terms_;
  const RealExpression& expression_;
  int point_;
  std::unordered_map<Term, Value> values_;
};

// A sum of squares and the like: rounding keeps the sign of each step.
bool is_plainly_positive(const Terms& terms, Term term, int depth) {
  const Node node = terms[term];
  if (node.is_constant()) return node.value < sign_bit(node.width);
  if (node.is(Prim::kFAbs) || node.is(Prim::kFSat)) return true;
  if (depth == 0 || node.form != Form::kPrim || !is_field_operation(node.prim)) return false;
  const auto is_positive = [&](Term arg) { return is_plainly_positive(terms, arg, depth - 1); };
  const bool is_square = (node.is(Prim::kFMul) || node.is(Prim::kFFma)) && node.left() == node.right();
  return std::ranges::all_of(node.args.subspan(is_square ? 2 : 0), is_positive);
}

struct Shape {
  bool sums = false;
  bool multiplies = false;  // Two unknowns.
  bool divides = false;     // By an unknown.
};

void survey(const Terms& terms, Term term, int depth, Shape& shape) {
  const Node node = terms[term];
  const bool passes_on = node.is(Prim::kFNeg) || node.is(Prim::kFConvert) || node.form == Form::kRelax ||
                         node.is_selection() || node.is(Prim::kFAbs) || (node.form == Form::kPrim && picks(node.prim));
  if (!passes_on && (node.form != Form::kPrim || !is_field_operation(node.prim))) return;
  if (depth == 0) shape = {true, true, true};
  const auto is_unknown = [&](Term arg) { return terms[arg].has(kHasSymbol); };
  shape.sums |= node.is(Prim::kFAdd) || node.is(Prim::kFFma);
  shape.multiplies |=
      (node.is(Prim::kFMul) || node.is(Prim::kFFma)) && is_unknown(node.left()) && is_unknown(node.right());
  shape.divides |= node.is(Prim::kFDiv) && is_unknown(node.right());
  for (const Term arg : node.args) {
    if (!shape.divides && terms.width(arg) != 1) survey(terms, arg, depth - 1, shape);
  }
}

}  // namespace

bool adds_no_cancellation(const Terms& terms, const RealExpression& before, const RealExpression& after) {
  const bool compares = terms.width(before.root) == 1;
  for (int point = 0; point < kPoints; ++point) {
    Evaluation left(terms, before, point);
    Evaluation right(terms, after, point);
    const Evaluation::Value old_value = left(before.root);
    const Evaluation::Value new_value = right(after.root);
    if (point % 4 == 0 &&
        (right.largest > kMostScaling * left.largest || right.smallest * kMostScaling < left.smallest))
      return false;
    if (compares ? right.doubt > kMostGrowth * left.doubt : new_value.magnitude > kMostGrowth * old_value.magnitude)
      return false;
  }
  return true;
}

bool is_nonlinear(const Terms& terms, Term term) {
  Shape shape;
  survey(terms, term, kDepth, shape);
  return shape.multiplies || shape.divides;
}

bool may_round_out_of_range(const Terms& terms, Term term) {
  Shape shape;
  survey(terms, term, kDepth, shape);
  return shape.divides || (shape.sums && shape.multiplies && !is_plainly_positive(terms, term, kDepth));
}

}  // namespace lockstep::smt
