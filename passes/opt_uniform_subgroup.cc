// Replaces subgroup operations on a uniform value by arithmetic within the lane.
// The design is that of Mesa's nir_opt_uniform_subgroup.
//
// Where every lane holds the same x, reading another lane gives x, an idempotent reduction gives x, and a sum gives
// n * x, where n counts the contributing lanes in a ballot. A per-lane choice between two uniform values is two such
// sums. Uniformity is asked at the use and not at the definition, which differ after a loop with a divergent exit.
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "ir/analysis/divergence.h"
#include "ir/builder.h"
#include "passes/pass.h"
#include "passes/rewrite.h"
#include "support/strings.h"

namespace lockstep::passes {
namespace {

// In each lane, `condition ? when_true : when_false`.
struct Choice {
  Operand condition;
  Operand when_true;
  Operand when_false;
};

// What replaces a subgroup operation. All are found before any is made, while the analysis still holds.
struct Rewrite {
  Instr* instr;
  std::optional<Choice> choice;
};

bool ballot_covers_subgroup(const Target& target) {
  return target.ballot_bits * target.ballot_components >= target.max_subgroup_size;
}

bool is_finite_constant(const Operand& x) {
  if (!x.def->is_const()) return false;
  const Bits bits = x.constant_bits();
  return std::ranges::all_of(std::span(bits).first(x.components),
                             [&](uint64_t each) { return std::isfinite(to_double(each, x.type().bits)); });
}

bool is_countable(const Instr& instr) {
  if (instr.op != Op::kReduce && instr.op != Op::kInclusiveScan && instr.op != Op::kExclusiveScan) return false;
  if (instr.cluster != 0) return false;
  if (instr.reduction == Op::kFadd) return !instr.has(kExact);
  return instr.reduction == Op::kIadd || instr.reduction == Op::kIxor;
}

// Writes the closed form of one reduction or scan, just before it.
class Counter {
 public:
  Counter(Instr* fold, const Target& target)
      : fold_(*fold),
        b_(Builder::before(fold)),
        has_mbcnt_(target.has_mbcnt),
        mask_type_(kI32.with_bits(target.ballot_bits)
                       .with_components(std::min(target.ballot_components, kMaxLanes / target.ballot_bits))) {}

  Instr* of_uniform() { return times(count(b_.boolean(true)), fold_.src(0)); }

  Instr* of_choice(const Choice& choice) {
    Instr* first = of_side(choice.condition, choice.when_true);
    if (is_zero(choice.when_false)) return first;
    return arithmetic(fold_.reduction, {first, of_side(b_.inot(choice.condition), choice.when_false)});
  }

 private:
  // A side that no lane chose may be Inf or NaN, as when the choice guards against that, and must then count as 0.
  Instr* of_side(Operand condition, Operand x) {
    Instr* n = count(condition);
    Instr* sum = times(n, x);
    return fold_.reduction == Op::kFadd && !is_finite_constant(x) ? zero_if_none(n, sum) : sum;
  }

  Instr* zero_if_none(Instr* n, Instr* sum) { return b_.bcsel(b_.ieq(n, b_.i32(0)), b_.real(sum->type, 0), sum); }

  // How many of the lanes that contribute to this one have `condition`.
  Instr* count(Operand condition) {
    const bool inclusive = fold_.op == Op::kInclusiveScan;
    Instr* lanes = b_.ballot(condition, mask_type_);
    if (fold_.op != Op::kReduce && has_mbcnt_) {
      return b_.emit({.op = Op::kMbcnt, .type = kI32}, {lanes, inclusive ? own_share(condition) : b_.i32(0)});
    }
    if (fold_.op != Op::kReduce) {
      lanes = b_.iand(lanes, b_.emit({.op = inclusive ? Op::kMaskLe : Op::kMaskLt, .type = mask_type_}));
    }
    Instr* counts = b_.bit_count(lanes);
    Instr* total = counts;
    for (int c = 1; c < mask_type_.components; ++c) {
      total = b_.iadd(Operand(total).component(0), Operand(counts).component(c));
    }
    return total;
  }

  Instr* own_share(Operand condition) {
    if (condition.def->is_const()) return b_.i32(condition.constant_bits()[0]);
    return b_.op(Op::kB2i, {condition}, kI32);
  }

  // The reduction of n copies of x.
  Instr* times(Instr* n, Operand x) {
    if (fold_.reduction == Op::kFadd) return float_times(n, x);
    if (fold_.reduction == Op::kIxor) n = b_.iand(n, b_.i32(1));
    if (x.type().is_bool()) return b_.iand(b_.op(Op::kI2b, {n}), x);
    return b_.imul(x.type().bits == 32 ? n : b_.op(Op::kU2u, {n}, x.type()), x);
  }

  Instr* float_times(Instr* n, Operand x) {
    Instr* product = arithmetic(Op::kFmul, {arithmetic(Op::kU2f, {n}), x});
    if (fold_.op != Op::kExclusiveScan || !fold_.has(kPreserve)) return product;
    // The first lane gets +0, which 0 * x is not for Inf, NaN or a negative x.
    return zero_if_none(n, product);
  }

  Instr* arithmetic(Op op, const Operands& sources) {
    Instr* instr = b_.op(op, sources, fold_.type);
    if (instr->info().has(kArithmetic)) instr->flags = fold_.flags & (kStrict | kFlush);
    return instr;
  }

  const Instr& fold_;
  Builder b_;
  bool has_mbcnt_;
  Type mask_type_;
};

// The source of `fold` as a choice, with one condition for all components, between values that are uniform there.
std::optional<Choice> match_choice(Instr* fold, const Divergence& divergence) {
  const Operand& x = fold->src(0);
  const Instr& select = *x.def;
  if ((select.op != Op::kBcsel && select.op != Op::kB2i) || select.clamp != Clamp::kNone) return std::nullopt;
  // Adding the two sides would not keep the sign of a zero.
  if (fold->reduction == Op::kFadd && fold->has(kPreserve)) return std::nullopt;
  const Operand condition = x.through(select.src(0));
  if (condition != condition.splat(0, x.components)) return std::nullopt;
  if (select.op == Op::kB2i) {
    const Builder b = Builder::before(fold);
    return Choice{condition.component(0), b.integer(x.type(), 1), b.integer(x.type(), 0)};
  }
  for (const Operand& arm : select.srcs().subspan(1)) {
    if (divergence.is_divergent_at(arm.def, fold)) return std::nullopt;
  }
  return Choice{condition.component(0), x.through(select.src(1)), x.through(select.src(2))};
}

bool may_fold(const Instr& instr, const Target& target) {
  if (!instr.is(OpClass::kSubgroup)) return false;
  return returns_uniform_source(instr) || instr.op == Op::kVoteIeq || instr.op == Op::kVoteFeq ||
         (is_countable(instr) && ballot_covers_subgroup(target));
}

std::vector<Rewrite> find_rewrites(Function& function, const Target& target) {
  std::vector<Instr*> candidates = function.instructions();
  std::erase_if(candidates, [&](const Instr* instr) { return !may_fold(*instr, target); });
  if (candidates.empty()) return {};
  const Divergence divergence(function);
  std::vector<Rewrite> rewrites;
  for (Instr* instr : candidates) {
    if (!divergence.is_divergent_at(instr->src(0).def, instr)) {
      rewrites.push_back({instr, std::nullopt});
    } else if (is_countable(*instr)) {
      if (const std::optional<Choice> choice = match_choice(instr, divergence)) rewrites.push_back({instr, choice});
    }
  }
  return rewrites;
}

Operand equals_itself(Instr* vote) {
  Builder b = Builder::before(vote);
  Instr* equal = b.op(Op::kFeq, {vote->src(0), vote->src(0)});
  equal->flags = vote->flags;
  Operand all = Operand(equal).component(0);
  for (int c = 1; c < equal->type.components; ++c) all = b.iand(all, Operand(equal).component(c));
  return all;
}

Operand closed_form(const Rewrite& rewrite, const Target& target) {
  Instr* instr = rewrite.instr;
  if (rewrite.choice.has_value()) return Counter(instr, target).of_choice(*rewrite.choice);
  if (returns_uniform_source(*instr)) return instr->src(0);
  if (instr->op == Op::kVoteIeq) return Builder::before(instr).boolean(true);
  if (instr->op == Op::kVoteFeq) return equals_itself(instr);
  return Counter(instr, target).of_uniform();
}

bool run_once(Function& function, const Target& target) {
  const std::vector<Rewrite> rewrites = find_rewrites(function, target);
  // A closed form may read an operation that is itself replaced. So each becomes a move first, and goes last.
  for (const Rewrite& rewrite : rewrites) turn_into_move(*rewrite.instr, closed_form(rewrite, target));
  for (const Rewrite& rewrite : rewrites) replace(rewrite.instr, rewrite.instr->src(0));
  return !rewrites.empty();
}

bool run(Shader& shader, const PassContext& context) {
  const Target& target = context.target();
  if (!ballot_covers_subgroup(target)) {
    context.note(cat("a ballot of ", target.ballot_components, " x ", target.ballot_bits, " bits cannot count ",
                     target.max_subgroup_size, " lanes, so sums stay; set the target's max_subgroup_size"));
  }
  return for_each_function(shader, [&](Function& function) {
    bool progress = false;
    // A value that no longer passes through a subgroup operation may turn out to be invariant in its loop.
    while (run_once(function, target)) progress = true;
    return progress;
  });
}

}  // namespace

Pass opt_uniform_subgroup_pass() {
  return {.name = "opt_uniform_subgroup",
          .summary = "Replace subgroup operations on uniform values by arithmetic",
          .contract = {.algebraic = true},
          .options = {{.name = "ballot_bits",
                       .summary = "Bits in each component of a ballot",
                       .kind = Option::Kind::kNumber,
                       .values = {32, 64},
                       .target_number = &Target::ballot_bits},
                      {.name = "ballot_components",
                       .summary = "Components of a ballot",
                       .kind = Option::Kind::kNumber,
                       .values = {1, 2, 4},
                       .target_number = &Target::ballot_components},
                      {.name = "has_mbcnt",
                       .summary = "Count the lanes of a scan with mbcnt",
                       .target_switch = &Target::has_mbcnt}},
          .run = run,
          .rounds_to_nearest = true};
}

}  // namespace lockstep::passes
