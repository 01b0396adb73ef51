#include "smt/self_test.h"

#include <algorithm>
#include <cmath>

#include "ir/semantics/evaluate.h"
#include "smt/solver/solver.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

// Computes as the interpreter does, and notes for each step the claim that Z3 gets the same.
class ClaimingDomain final : public Domain {
 public:
  explicit ClaimingDomain(Terms& terms) : terms_(terms) {}

  Word constant(int width, uint64_t bits) override { return {this, terms_.constant(width, bits), width}; }
  Word defined_if(Word /*condition*/, Word natural) override { return natural; }

  Word apply(Prim prim, int width, Word a, Word b, Word c) override {
    const auto bits = [&](Word word) { return terms_[word.id].value; };
    const Word result = constant(width, compute(prim, width, a.width, bits(a), bits(b), bits(c)));
    // The solver knows nothing of the opaque primitives, and the others never reach it on booleans.
    if (is_opaque(prim) || (a.width == 1 && prim != Prim::kIte)) return result;
    const std::array args = {a.id, b.id, c.id};
    const Term solvers = terms_.make({.form = Form::kPrim,
                                      .prim = prim,
                                      .width = static_cast<uint8_t>(width),
                                      .args = std::span(args).first(arity(prim))});
    const bool any_nan = is_float_arithmetic(prim) && gives_float(prim) && std::isnan(to_double(bits(result), width));
    const std::array compared = {solvers, any_nan ? solvers : result.id};
    const Term same =
        terms_.make({.form = Form::kPrim, .prim = any_nan ? Prim::kFEq : Prim::kEq, .width = 1, .args = compared});
    disagreement = terms_.any(disagreement, any_nan ? same : terms_.negate(same));
    return result;
  }

  Term disagreement = kFalse;

 private:
  Terms& terms_;
};

Type pick_type(Random& random, char letter) {
  constexpr std::array kTypes = {kBool, kI8, kI16, kI32, kI64, kF16, kF32, kF64};
  while (true) {
    const Type type = random.pick(kTypes);
    if (letter_allows(letter, type)) return type;
  }
}

uint64_t pick_value(Random& random, Type type) {
  constexpr std::array<double, 11> kFloats = {0.0, -0.0, 1, -1.5, 2.5, 0.1, 2049, 65504, 6e-8, INFINITY, NAN};
  if (random.chance(40)) return random.next() & low_bits(type.bits);
  if (type.is_float()) return from_double(random.pick(kFloats), type.bits);
  return random.pick(std::array<uint64_t, 4>{0, random.below(66), sign_bit(type.bits), ~uint64_t{0}}) &
         low_bits(type.bits);
}

}  // namespace

std::optional<std::string> find_opcode_disagreement(uint64_t seed) {
  Random random(seed);
  const OpInfo& op = random.pick(all_ops());
  if (op.op_class != OpClass::kAlu) return std::nullopt;
  const auto own_letter = std::ranges::find_if(op.signature, is_own_type);
  const Type own = own_letter == op.signature.end() ? kVoid : pick_type(random, *own_letter);
  const auto type_of = [&](char letter) {
    return is_own_type(letter) || letter == 'A' ? own : pick_type(random, letter);
  };

  Budget budget(60, 1024, 1000);
  Terms terms(budget);
  ClaimingDomain domain(terms);
  std::vector<Words> sources;
  std::string text(op.name);
  for (const char letter : op.source_letters()) {
    const Type type = type_of(letter);
    const uint64_t value = pick_value(random, type);
    sources.push_back({domain.constant(type.bits, value)});
    text += cat(' ', to_string(type), '(', hex(value), ')');
  }
  const uint16_t flags = random.chance(20) ? kFlush : 0;
  evaluate_alu({.op = op.op, .type = type_of(op.result_letter()), .flags = flags}, sources);
  try {
    const Answer answer = Solver(terms, "").solve({.assertions = {domain.disagreement}, .all_precise = true});
    if (answer != Answer::kSatisfiable) return std::nullopt;
  } catch (const Exhausted&) {
    return std::nullopt;
  }
  return cat("Z3 and the interpreter disagree on ", text);
}

}  // namespace lockstep::smt
