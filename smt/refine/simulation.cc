#include "smt/refine/simulation.h"

#include <cmath>

#include "support/random.h"

namespace lockstep::smt {
namespace {

uint64_t ordinary_value(Type type, uint64_t hash, size_t sample) {
  if (type.is_float()) {
    const double magnitude = 0.05 + (static_cast<double>(hash % 1024) / 512);
    return from_double((hash >> 20) % 4 == 0 ? -magnitude : magnitude, type.bits);
  }
  const bool large = sample / Simulation::kSubgroup == 3 && (hash >> 60) % 2 == 0;
  return (large ? hash : hash % 8) & low_bits(type.bits);
}

// Any fold does for guidance, as long as sums are right: those are what rewrites replace by arithmetic.
uint64_t fold_step(Op reduction, int width, uint64_t total, uint64_t value) {
  if (reduction == Op::kIxor) return total ^ value;
  return compute(info(reduction).has(kArithmetic) ? Prim::kFAdd : Prim::kAdd, width, width, total, value);
}

}  // namespace

bool nearly_equal(double a, double b) {
  if (!std::isfinite(a) || !std::isfinite(b)) return !(std::abs(a) < 3e4) && !(std::abs(b) < 3e4);
  return std::abs(a - b) <= 0.01 + (0.02 * std::abs(a));
}

const Simulation::Samples& Simulation::operator()(Term term) {
  const Node node = terms_[term];
  Entry& entry = entries_[term];
  if (entry.epoch == 0 || (entry.epoch != epoch_ && node.has(kHasState))) {
    terms_.budget().tick();
    entry = {evaluate(term, node), epoch_};
  }
  return entry.samples;
}

void Simulation::set(Term symbol, const Samples& samples) {
  state_[symbol] = samples;
  ++epoch_;
}

Simulation::Samples Simulation::evaluate(Term term, const Node& node) {
  Samples result{};
  switch (node.form) {
    case Form::kConstant:
    case Form::kSize:
      result.fill(node.is_constant() ? node.value : kSubgroup);
      return result;
    case Form::kLane:
      for (size_t i = 0; i < kSamples; ++i) result[i] = i % kSubgroup;
      return result;
    case Form::kCall:
      return unknown(term, node);
    case Form::kCross:
      return across(node);
    case Form::kChoice:
    case Form::kRelax:
    case Form::kEither:
      return (*this)(node.plain());
    default:
      break;
  }
  std::array<const uint64_t*, 3> args{};
  for (size_t i = 0; i < node.args.size(); ++i) args[i] = (*this)(node.args[i]).data();
  compute_lanes(node.prim, node.width, terms_.width(node.source()), kSamples, result.data(), args[0], args[1], args[2]);
  return result;
}

// Versions of one space look alike, and a texel ignores its coordinates, so that a small difference stays small.
Simulation::Samples Simulation::unknown(Term term, const Node& node) {
  if (const auto found = state_.find(term); found != state_.end()) return found->second;
  const Symbol& symbol = terms_.symbol(term);
  const bool is_smooth =
      symbol.role == Symbol::Role::kTexel || (symbol.space.empty() && terms_.type_of(term).is_float());
  const uint64_t name = hash_text(symbol.space.empty() ? symbol.name : symbol.space);
  Samples result{};
  for (size_t i = 0; i < kSamples; ++i) result[i] = mix(name, is_smooth && node.has(kHasLane) ? i : i / kSubgroup);
  for (const Term arg : is_smooth ? std::span<const Term>() : node.args) {
    const Samples& samples = (*this)(arg);
    for (size_t i = 0; i < kSamples; ++i) result[i] = mix(result[i], samples[i]);
  }
  const Type type = terms_.type_of(term);
  for (size_t i = 0; i < kSamples; ++i) result[i] = ordinary_value(type, result[i], i);
  return result;
}

Simulation::Samples Simulation::across(const Node& node) {
  using Kind = CrossLaneOp::Kind;
  const CrossLaneOp cross_op = node.cross_op();
  const Samples& index = (*this)(node.index());
  const Samples& mask = (*this)(node.mask());
  const Samples& operand = (*this)(node.operand());
  if (cross_op.needs_quad()) return operand;
  Samples result{};
  for (size_t i = 0; i < kSamples; ++i) {
    const size_t base = i - (i % kSubgroup);
    size_t end = kSubgroup;
    if (cross_op.kind == Kind::kFold && cross_op.op != Op::kReduce)
      end = i - base + (cross_op.op == Op::kInclusiveScan ? 1 : 0);
    for (size_t lane = end; lane-- > 0;) {
      if (mask[base + lane] == 0) continue;
      if (cross_op.kind == Kind::kBallot && cross_op.number == 0) result[i] |= 1U << lane;
      if (cross_op.kind == Kind::kFirst) result[i] = operand[base + lane];
      if (cross_op.kind == Kind::kFold)
        result[i] = fold_step(cross_op.reduction, node.width, result[i], operand[base + lane]);
    }
    if (cross_op.kind == Kind::kRead) result[i] = operand[base + (index[i] % kSubgroup)];
    if (cross_op.kind == Kind::kActive) result[i] = index[i] < kSubgroup ? mask[base + index[i]] : 0;
  }
  return result;
}

uint64_t Simulation::signature(Term term, bool inverted) {
  uint64_t hash = terms_.width(term);
  for (const uint64_t sample : (*this)(term)) hash = mix(hash, inverted ? sample ^ 1 : sample);
  return hash;
}

bool Simulation::resemble(Term a, Term b) {
  const int left = terms_.width(a);
  const int right = terms_.width(b);
  if (left < 16 || right < 16) return left == right && signature(a) == signature(b);
  const Samples& first = (*this)(a);
  const Samples& second = (*this)(b);
  size_t differing = 0;
  for (size_t i = 0; i < kSamples; ++i) {
    const double x = to_double(first[i], left);
    if (std::isfinite(x) && !nearly_equal(x, to_double(second[i], right))) ++differing;
  }
  return differing <= kSamples / 16;
}

}  // namespace lockstep::smt
