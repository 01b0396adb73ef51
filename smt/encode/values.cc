// Instructions that compute: their one definition evaluated on terms, with what the instruction permits.
#include <algorithm>
#include <cmath>

#include "ir/semantics/formula.h"
#include "smt/encode/encoder.h"

namespace lockstep::smt {
namespace {

Word extend(Word value, Narrowing narrowing) {
  if (value.width != 16) return value;
  return narrowing == Narrowing::kUnsigned ? formula::zext(value, 32) : formula::sext(value, 32);
}

// Undoes Encoder::as_float_operation().
Term without_sign_step(Terms& terms, Term term) {
  const Node node = terms[term];
  if (node.is(Prim::kFNeg) || node.form == Form::kRelax) {
    const Term inner = without_sign_step(terms, node.operand());
    return terms.rebuild(term, {&inner, 1});
  }
  const bool is_step = node.is(Prim::kFMul) && (node.permissions & kMayRewrite) == kMayFollowFormula &&
                       node.right() == terms.real(node.width, 1);
  return is_step ? node.left() : term;
}

bool is_shuffle(const Instr& instr) {
  const bool is_swizzle = instr.op == Op::kQuadSwizzle || instr.op == Op::kMaskedSwizzle;
  return is_swizzle ? instr.has(kFetchInactive) : instr.is(OpClass::kSubgroup) && instr.info().has(kPartial);
}

}  // namespace

Encoder::Value Encoder::definition(const Instr& instr) {
  Value value = frame_->values[instr.id()];
  if (value[0] != kNoTerm) return value;
  // Besides constants and undef, this is a value that no lane has computed, and so none will use.
  for (int c = 0; c < instr.type.components; ++c) {
    value[c] = terms_.constant(instr.type.bits, instr.bits[c]);
    if (instr.op == Op::kUndef) value[c] = lanes_.undefined(value[c], value[c]);
  }
  return value;
}

Words Encoder::read(const Operand& operand) {
  const Value value = definition(*operand.def);
  Words words;
  for (int c = 0; c < operand.components; ++c) {
    words[operand.swizzle[c]] = lanes_.word(terms_.given(value[operand.swizzle[c]], lanes_.path));
  }
  return read_operand(operand, words);
}

std::vector<Words> Encoder::read_sources(const Instr& instr) {
  std::vector<Words> sources;
  sources.reserve(instr.num_srcs());
  for (const Operand& source : instr.srcs()) sources.push_back(read(source));
  return sources;
}

void Encoder::define(const Instr& instr, const Words& words) {
  for (int c = 0; c < instr.type.components; ++c) {
    frame_->values[instr.id()][c] = relax(words[c].id, instr.type, narrowing(instr));
    out_.origins.try_emplace(frame_->values[instr.id()][c], &instr);
  }
  lanes_.permissions = 0;
}

Narrowing Encoder::narrowing(const Instr& instr) const {
  const Narrowing own = frame_->narrowing.empty() ? Narrowing::kNone : frame_->narrowing[instr.id()];
  const bool computed = instr.is(OpClass::kAlu) || instr.op == Op::kVec || instr.is_phi() || instr.op == Op::kCall;
  const bool inherits = frame_->all_relaxed && computed && !instr.info().has(kHighp);
  return own == Narrowing::kNone && inherits ? Narrowing::kSigned : own;
}

Permissions Encoder::permissions(const Instr& instr) const {
  const Permissions permitted = rules_.permissions(instr);
  if (options_.contract.as_written) return permitted & kMayPickEither;
  return narrowing(instr) != Narrowing::kNone || instr.op == Op::kF2fmp ? permitted | kMayNarrow : permitted;
}

Term Encoder::relax(Term value, Type type, Narrowing narrowing) {
  if (narrowing == Narrowing::kNone || type.bits != 32) return value;
  if (type.is_float()) return terms_.relax(value);
  return terms_.either(value, extend(formula::zext(lanes_.word(value), 16), narrowing).id);
}

void Encoder::run_alu(const Instr& instr) {
  std::vector<Words> sources = read_sources(instr);
  const Narrowing narrow = instr.info().has(kLowResult) ? Narrowing::kNone : narrowing(instr);
  if (narrow != Narrowing::kNone && (instr.op == Op::kI2f || instr.op == Op::kU2f)) {
    const Narrowing sign = instr.op == Op::kU2f ? Narrowing::kUnsigned : Narrowing::kSigned;
    for (int c = 0; c < instr.type.components; ++c)
      sources[0][c].id = relax(sources[0][c].id, instr.src(0).type(), sign);
  }
  InstrData data = instr;
  if (options_.are_both_vulkan && !options_.contract.as_written && instr.has(kFlush) && instr.type.is_bool()) {
    // DenormFlushToZero does not bind comparisons, so whether one flushes is the implementation's to say.
    data.flags &= ~kFlush;
    const Word flushes = lanes_.word(terms_.call({"comparisons_flush"}, 1));
    for (Words& source : sources) {
      for (int c = 0; c < instr.type.components; ++c)
        source[c] = formula::ite(flushes, formula::flush(source[c]), source[c]);
    }
  }
  const Term path = lanes_.path;
  if (instr.info().has(kDivisionOp) && subject_.shader.vulkan_rules)
    lanes_.path = terms_.both(path, require_divisor(instr, sources, narrow));

  lanes_.permissions = permissions(instr);
  const bool changes_sign = instr.op == Op::kFneg || instr.op == Op::kFabs;
  for (Words& source : instr.info().has(kArithmetic) || changes_sign ? std::span(sources) : std::span<Words>()) {
    for (int c = 0; c < instr.type.components; ++c) source[c].id = without_sign_step(terms_, source[c].id);
  }
  // A widening is exact and so has no permissions as a term. A product with 1 holds those that a move would lack.
  const Permissions ignored = options_.are_both_vulkan && widens_float(instr)
                                  ? lanes_.permissions & kMayIgnoreSpecials & ~rules_.of_moves(instr.src(0).type().bits)
                                  : 0;
  for (int c = 0; ignored != 0 && c < instr.type.components; ++c) {
    Word& source = sources[0][c];
    source.id = terms_.apply(Prim::kFMul, source.width, source.id, terms_.real(source.width, 1), kNoTerm,
                             ignored | kMayFollowFormula);
  }
  Words full = evaluate_alu(data, sources);
  // A plain conversion may round either way, though its term is that of this one.
  for (int c = 0; instr.op == Op::kF2f16Rtne && !options_.halves_round_to_nearest && c < instr.type.components; ++c)
    full[c].id = terms_.call({"surely_nearest"}, 16, {&full[c].id, 1});
  for (int c = 0; changes_sign && c < instr.type.components; ++c) full[c] = as_float_operation(instr, full[c]);
  const bool on_integers =
      instr.op != Op::kMov && instr.op != Op::kVec && !instr.type.is_float() && instr.src(0).type().scalar() == kI32;
  define(instr, narrow != Narrowing::kNone && on_integers ? narrow_integer_alu(instr, sources, full) : full);
  lanes_.path = path;
}

// OpFNegate and FAbs are not among Vulkan's bit-preserving operations: they may flush, and need not keep a NaN. A
// product with 1 stands for that, until some arithmetic takes the value and has the same freedom itself.
Word Encoder::as_float_operation(const Instr& instr, Word value) {
  const Permissions ignored = permissions(instr) & kMayIgnoreSpecials;
  if (!options_.are_both_vulkan || options_.contract.as_written ||
      (ignored == 0 && (rules_.open_denormals() & value.width) == 0))
    return value;
  Node top = terms_[value.id];
  while (top.is(Prim::kFNeg) || top.is(Prim::kFAbs) || top.is(Prim::kFFlush) || top.form == Form::kRelax)
    top = terms_[top.operand()];
  if (top.is_constant() || (top.form == Form::kPrim && is_float_arithmetic(top.prim))) return value;
  return lanes_.word(terms_.apply(Prim::kFMul, value.width, value.id, terms_.real(value.width, 1), kNoTerm,
                                  ignored | kMayFollowFormula));
}

// Gives what holds once the division has been made.
//
// A relaxed one may be made in 16 bits, and fail there. But it need not be, so that excuses only the same failure in
// AFTER, and no wrong value. Hence such a failure counts only if `narrows`, an unknown that both shaders share. Under
// the precision contract, any 16-bit division of AFTER may stand for a relaxed one.
Term Encoder::require_divisor(const Instr& instr, std::span<const Words> sources, Narrowing narrow) {
  const Term narrows = terms_.call({"divisions_narrow"}, 1);
  const bool may_be_lowered = before_ != nullptr && options_.contract.precision && instr.type.bits == 16;
  Term all = kTrue;
  for (int c = 0; c < instr.type.components; ++c) {
    const auto require = [&](int width, Term when) {
      const Term can =
          can_divide(instr.op, formula::zext(sources[0][c], width), formula::zext(sources[1][c], width)).id;
      if (!terms_.implies(all, can)) add_undefined_behaviour(terms_.both(when, terms_.negate(can)), instr);
      return can;
    };
    all = terms_.both(all, require(instr.type.bits, may_be_lowered ? narrows : kTrue));
    if (narrow != Narrowing::kNone) require(16, narrows);
  }
  return all;
}

Words Encoder::narrow_integer_alu(const Instr& instr, std::vector<Words> sources, const Words& full) {
  InstrData half = instr;
  if (half.type.is_int()) half.type.bits = 16;
  for (Words& source : sources) {
    for (int c = 0; c < instr.type.components; ++c) source[c] = formula::zext(source[c], 16);
  }
  Words result = evaluate_alu(half, sources);
  for (int c = 0; c < instr.type.components; ++c) {
    result[c] = lanes_.word(terms_.either(full[c].id, extend(result[c], narrowing(instr)).id));
  }
  return result;
}

void Encoder::run_across_lanes(const Instr& instr) {
  const Term path = lanes_.path;
  if (instr.is(OpClass::kSubgroup) && subject_.shader.open_reconvergence) {
    // A demoted lane may or may not take part.
    const Term lane = terms_.lane();
    lanes_.path = terms_.both(path, terms_.ite(is_helper(), terms_.call({"helper_takes_part"}, 1, {&lane, 1}), kTrue));
  }
  combine_lanes(instr);
  lanes_.path = path;
}

void Encoder::combine_lanes(const Instr& instr) {
  const std::vector<Words> sources = read_sources(instr);
  lanes_.permissions = permissions(instr);
  if (const std::optional<Word> count = count_with_own_lane(instr, sources)) return define(instr, {*count});
  if (instr.is(OpClass::kSubgroup)) bound_voters(instr.op == Op::kBallot ? sources[0][0] : lanes_.word(kTrue));
  const Words plain = evaluate_across_lanes(lanes_, instr, sources);
  const std::optional<Words> rewritten = uniform_rewrite(instr, sources);
  out_.has_uniform_rewrite = out_.has_uniform_rewrite || rewritten.has_value();
  const auto is_kept = [&](Word word) {
    const Node node = terms_[word.id];
    return subject_.kept != nullptr && subject_.kept->contains(word.id) &&
           (node.form == Form::kCross || node.has(kHasChoice));
  };
  const bool takes = rewritten && options_.rewrite_uniform &&
                     std::ranges::none_of(std::span(plain).first(instr.type.components), is_kept);
  define(instr, takes ? *rewritten : plain);
}

// The lanes below this one in a ballot, plus one if this lane is in it, are the lanes up to this one.
std::optional<Word> Encoder::count_with_own_lane(const Instr& instr, std::span<const Words> sources) {
  if (instr.op != Op::kMbcnt) return std::nullopt;
  const Word addend = sources[1][0];
  const Word voted = formula::eq(addend, 1);
  if (formula::zext(voted, 32).id != addend.id) return std::nullopt;
  const Type mask = instr.src(0).type();
  if (mask.bits * mask.components < options_.sizes.most) return std::nullopt;
  Instr ballot;
  ballot.op = Op::kBallot;
  ballot.type = mask;
  const Words vote = {voted};
  const Words expected = evaluate_across_lanes(lanes_, ballot, {&vote, 1});
  for (int c = 0; c < mask.components; ++c) {
    if (expected[c].id != sources[0][c].id) return std::nullopt;
  }
  return lanes_.count(Op::kInclusiveScan, voted);
}

std::optional<Words> Encoder::uniform_rewrite(const Instr& instr, std::span<const Words> sources) {
  // Settling what a shuffle, a cluster or a float sum leaves open is for BEFORE alone.
  const bool sums_floats = instr.reduction == Op::kFadd && options_.contract.algebraic && !instr.has(kExact);
  const bool sums =
      instr.info().has(kFoldOp) && instr.cluster == 0 &&
      (instr.reduction == Op::kIadd || instr.reduction == Op::kIxor || (sums_floats && before_ == nullptr));
  const bool is_extreme = instr.info().has(kFoldOp) && instr.op != Op::kExclusiveScan &&
                          info(instr.reduction).has(kIdempotent) && instr.cluster > options_.sizes.least &&
                          !instr.has(kFlush);
  if (!sums && ((!is_shuffle(instr) && !is_extreme) || before_ != nullptr)) return std::nullopt;
  if (const std::optional<Words> sum = sums ? sum_of_choice(instr, sources[0]) : std::nullopt) return sum;
  const auto uniform = [&](Word word) { return out_.uniformity.count_on(word.id); };
  if (!std::ranges::all_of(std::span(sources[0]).first(instr.type.components), uniform)) return std::nullopt;
  if (!sums) return sources[0];
  if (!sums_floats) return std::nullopt;
  Words result;
  for (int c = 0; c < instr.type.components; ++c) result[c] = sum_of_uniform(instr, lanes_.word(kTrue), sources[0][c]);
  return result;
}

Word Encoder::sum_of_uniform(const Instr& instr, Word condition, Word value) {
  using namespace formula;
  bound_voters(condition);
  const Word count = lanes_.count(instr.op, condition);
  if (instr.reduction != Op::kFadd) return repeated(instr.reduction, count, value);
  const auto flushed = [&](Word x) { return instr.has(kFlush) ? flush(x) : x; };
  const Word sum = flushed(fmul(flushed(convert(Prim::kFFromUnsigned, count, value.width)), flushed(value)));
  // BEFORE does not compute with a side that no lane chose, so an Inf or NaN there must not show.
  const Node& node = terms_[value.id];
  const bool may_be_unchosen =
      condition.id != kTrue && !(node.is_constant() && std::isfinite(to_double(node.value, value.width)));
  const bool is_guarded = may_be_unchosen || (instr.op == Op::kExclusiveScan && instr.has(kPreserve));
  return is_guarded ? ite(eq(count, 0), real(sum, 0), sum) : sum;
}

// A sum of `condition ? a : b` is the sum of a over the lanes where it holds, and of b over the others.
std::optional<Words> Encoder::sum_of_choice(const Instr& instr, const Words& operand) {
  if (instr.reduction == Op::kFadd && instr.has(kPreserve)) return std::nullopt;
  Operand source = instr.src(0);
  while (source.def->op == Op::kMov) source = source.through(source.def->src(0));
  const Instr& choice = *source.def;
  if (choice.op != Op::kBcsel && choice.op != Op::kB2i) return std::nullopt;
  const auto part = [&](size_t i) { return read(choice.src(i).select(source.swizzle, source.components)); };
  Words result;
  for (int c = 0; c < instr.type.components; ++c) {
    const Word condition = part(0)[c];
    const Word a = choice.op == Op::kB2i ? lanes_.constant(instr.type.bits, 1) : part(1)[c];
    const Word b = choice.op == Op::kB2i ? lanes_.constant(instr.type.bits, 0) : part(2)[c];
    if (out_.uniformity.count_on(condition.id) || !out_.uniformity.count_on(a.id) || !out_.uniformity.count_on(b.id))
      return std::nullopt;
    const Term chosen = formula::ite(condition, a, b).id;
    if (chosen != operand[c].id &&
        (before_ != nullptr || relax(chosen, instr.type, narrowing(choice)) != operand[c].id)) {
      return std::nullopt;
    }
    const Word first = sum_of_uniform(instr, condition, a);
    result[c] = combine(instr.reduction, first, sum_of_uniform(instr, lanes_.word(terms_.negate(condition.id)), b),
                        instr.has(kFlush));
  }
  return result;
}

}  // namespace lockstep::smt
