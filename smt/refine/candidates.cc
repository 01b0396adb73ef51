// A fingerprint evaluates float arithmetic in a prime field and hashes everything else, so that it is the same for two
// formulas that are equal as polynomials. The blind one also ignores constants, which a compiler rounds and merges.
#include "smt/refine/candidates.h"

#include <algorithm>
#include <cmath>

#include "smt/terms/rules.h"
#include "support/random.h"

namespace lockstep::smt {
namespace {

constexpr size_t kMaxOffers = 8;
constexpr uint64_t kPrime = (uint64_t{1} << 61) - 1;

uint64_t add(uint64_t a, uint64_t b) { return (a + b) % kPrime; }
uint64_t negative(uint64_t a) { return (kPrime - a) % kPrime; }
uint64_t multiply(uint64_t a, uint64_t b) {
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return add(static_cast<uint64_t>(product & kPrime), static_cast<uint64_t>(product >> 61));
}

uint64_t inverse(uint64_t a) {
  uint64_t result = 1;
  for (uint64_t power = kPrime - 2; power != 0; power /= 2, a = multiply(a, a)) {
    if (power % 2 != 0) result = multiply(result, a);
  }
  return result;
}

uint64_t of_constant(const Node& node) {
  const double value = node.width < 16 ? NAN : to_double(node.value, node.width);
  if (!std::isfinite(value)) return node.value % kPrime;
  int exponent = 0;
  const auto digits = static_cast<uint64_t>(std::ldexp(std::frexp(std::abs(value), &exponent), 53));
  const uint64_t magnitude = multiply(digits, uint64_t{1} << ((exponent - 53 + (61 * 20)) % 61));
  return value < 0 ? negative(magnitude) : magnitude;
}

bool changes_only_width(Prim prim) {
  return prim == Prim::kFConvert || prim == Prim::kZExt || prim == Prim::kSExt || prim == Prim::kTrunc;
}

}  // namespace

uint64_t Candidates::fingerprint(Term term, Mode mode) {
  if (const auto found = fingerprints_[mode].find(term); found != fingerprints_[mode].end()) return found->second;
  const Node node = terms_[term];
  uint64_t print = 0;
  if (node.is_constant() && (mode == kExact || node.width == 1)) {
    print = of_constant(node);
  } else if (mode == kBlind && !node.has(kHasSymbol) && node.width != 1) {
    print = 7;
  } else if (node.form == Form::kChoice || node.form == Form::kRelax || node.form == Form::kEither) {
    print = fingerprint(node.plain(), mode);
  } else if (node.form == Form::kPrim || node.form == Form::kDecision) {
    print = of_primitive(node, mode);
  } else {
    print = mix(static_cast<uint64_t>(node.form), node.value);
    for (const Term arg : node.args) print = mix(print, fingerprint(arg, mode));
  }
  return fingerprints_[mode][term] = print % kPrime;
}

uint64_t Candidates::of_primitive(const Node& node, Mode mode) {
  // To the blind fingerprint, a constant operand of arithmetic is the operation's identity.
  const auto arg = [&](size_t i, uint64_t identity) {
    return mode == kBlind && !terms_[node.args[i]].has(kHasSymbol) ? identity : fingerprint(node.args[i], mode);
  };
  const auto plain = [&](size_t i) { return i < node.args.size() ? fingerprint(node.args[i], mode) : 0; };
  if (changes_only_width(node.prim)) return plain(0);
  switch (node.prim) {
    case Prim::kIte:
      return add(plain(2), multiply(plain(0), add(plain(1), negative(plain(2)))));
    case Prim::kFNeg:
      return negative(plain(0));
    case Prim::kFAdd:
    case Prim::kAdd:
      return add(arg(0, 0), arg(1, 0));
    case Prim::kFMul:
    case Prim::kMul:
      return multiply(arg(0, 1), arg(1, 1));
    case Prim::kFDiv:
      return multiply(arg(0, 1), inverse(arg(1, 1)));
    case Prim::kFFma:
      return add(multiply(arg(0, 1), arg(1, 1)), arg(2, 0));
    // These agree with the formulas of Matcher::by_formula().
    case Prim::kFRsq:
      return inverse(mix(static_cast<uint64_t>(Prim::kFSqrt), mix(plain(0), 0)) % kPrime);
    case Prim::kFExp:
    case Prim::kFLog:
      return mix(static_cast<uint64_t>(node.is(Prim::kFExp) ? Prim::kFExp2 : Prim::kFLog2), mix(plain(0), 0));
    case Prim::kFPow: {
      const uint64_t logarithm = mix(static_cast<uint64_t>(Prim::kFLog2), mix(plain(0), 0)) % kPrime;
      return mix(static_cast<uint64_t>(Prim::kFExp2), mix(multiply(arg(1, 1), logarithm), 0));
    }
    case Prim::kFSat:
      if (is_saturated(terms_, node.operand())) return plain(0);
      [[fallthrough]];
    default:
      return mix(static_cast<uint64_t>(node.prim),
                 is_commutative(node.prim) ? mix(plain(0)) + mix(plain(1)) : mix(plain(0), plain(1)));
  }
}

// A term that BEFORE has too is most likely BEFORE's own, left alone, so it comes last.
void Candidates::offer(const Index& index, uint64_t key, Term term, std::vector<Term>& found) const {
  const auto bucket = index.find(key);
  if (bucket == index.end()) return;
  const size_t limit = found.size() + kMaxOffers;
  for (const bool shared : {false, true}) {
    for (const Term other : bucket->second) {
      if (found.size() == limit) return;
      const bool fits = (terms_.width(other) == 1) == (terms_.width(term) == 1) && before_.contains(other) == shared;
      if (fits && !std::ranges::contains(found, other)) found.push_back(other);
    }
  }
}

std::vector<Term> Candidates::by_formula(Term term) {
  std::vector<Term> found;
  for (const Mode mode : {kExact, kBlind}) {
    if (formulas_[mode].empty()) {
      for (const Term member : after_.members()) formulas_[mode][fingerprint(member, mode)].push_back(member);
    }
    offer(formulas_[mode], fingerprint(term, mode), term, found);
  }
  return found;
}

std::vector<Term> Candidates::by_samples(Term term) {
  if (samples_.empty()) {
    for (const Term member : after_.members()) samples_[simulation_.signature(member)].push_back(member);
  }
  std::vector<Term> found;
  if (terms_.width(term) == 1) {
    offer(samples_, simulation_.signature(term, true), term, found);
    for (Term& opposite : found) opposite = terms_.negate(opposite);
  }
  offer(samples_, simulation_.signature(term), term, found);
  return found;
}

}  // namespace lockstep::smt
