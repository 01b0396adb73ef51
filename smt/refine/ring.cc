// Each rule is an identity of the integers, so it holds modulo any power of two up to the width of its term.
// A variable is a whole term, or a bit: a boolean, or one bit of an integer. A bit times itself is that bit.
#include "smt/refine/ring.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "smt/terms/rules.h"

namespace lockstep::smt {
namespace {

constexpr size_t kMaxMonomials = 4096;
constexpr size_t kMaxSteps = 40000;
constexpr int kWhole = -1;

struct Variable {
  Term term;
  int bit;
  auto operator<=>(const Variable&) const = default;
};
using Monomial = std::vector<Variable>;  // Sorted.
using Polynomial = std::map<Monomial, uint64_t>;

struct TooHard {};

class Expander {
 public:
  // `sliced` are the integers that are written as sums of their bits. With `slices`, so are masks and shifts.
  Expander(Terms& terms, SubgroupSizes sizes, int width, bool slices, std::set<Term>& sliced)
      : terms_(terms), sizes_(sizes), width_(width), slices_(slices), sliced_(sliced) {}

  bool has_bit_count = false;
  size_t steps = 0;
  std::set<Term> whole;  // Those that are not taken apart.

  const Polynomial& operator()(Term term) {
    if (const auto found = known_.find(term); found != known_.end()) return found->second;
    Polynomial result = whole.contains(term) ? variable(term, kWhole) : expand(term);
    return known_[term] = std::move(result);
  }

 private:
  Polynomial constant(uint64_t value) { return sum({}, {{{}, 1}}, value); }

  // Two reads of an undefined value need not agree.
  Polynomial variable(Term term, int bit) const {
    if (terms_[term].has(kHasChoice)) throw TooHard{};
    return {{{{term, bit}}, 1}};
  }

  void add(Polynomial& total, const Monomial& monomial, uint64_t coefficient) {
    terms_.budget().tick();
    if (++steps > kMaxSteps || total.size() > kMaxMonomials) throw TooHard{};
    uint64_t& entry = total[monomial];
    entry = (entry + coefficient) & low_bits(width_);
    if (entry == 0) total.erase(monomial);
  }

  // a + scale * b
  Polynomial sum(Polynomial a, const Polynomial& b, uint64_t scale = 1) {
    for (const auto& [monomial, coefficient] : b) add(a, monomial, coefficient * scale);
    return a;
  }
  Polynomial difference(const Polynomial& a, const Polynomial& b) { return sum(a, b, ~uint64_t{0}); }

  Polynomial product(const Polynomial& a, const Polynomial& b) {
    Polynomial total;
    for (const auto& [left, x] : a) {
      for (const auto& [right, y] : b) {
        Monomial both;
        std::ranges::merge(left, right, std::back_inserter(both));
        const auto repeats =
            std::ranges::unique(both, [](Variable u, Variable v) { return u == v && u.bit != kWhole; });
        both.erase(repeats.begin(), repeats.end());
        add(total, both, x * y);
      }
    }
    return total;
  }

  Polynomial select(const Polynomial& condition, const Polynomial& a, const Polynomial& b) {
    return sum(product(condition, difference(a, b)), b);
  }

  Polynomial expand(Term term) {
    const Node node = terms_[term];
    if (node.is_constant()) return constant(node.value);
    if (node.branches()) return select((*this)(node.condition()), (*this)(node.then()), (*this)(node.otherwise()));
    if (node.width == 1) return expand_test(term);
    if (node.form == Form::kCross && node.width == width_ && node.cross_op().kind == CrossLaneOp::Kind::kFold &&
        node.cross_op().reduction == Op::kIadd && node.cross_op().number == 0)
      return expand_sum_over_lanes(term);
    std::optional<Polynomial> result = node.form == Form::kPrim ? expand_primitive(term) : std::nullopt;
    if (result) return std::move(*result);
    return sliced_.contains(term) ? from_bits(term) : variable(term, kWhole);
  }

  std::optional<Polynomial> expand_primitive(Term term) {
    const Node node = terms_[term];
    const bool by_constant = node.args.size() == 2 && terms_[node.args[1]].is_constant();
    switch (node.prim) {
      case Prim::kAdd:
        return sum((*this)(node.left()), (*this)(node.right()));
      case Prim::kMul:
        return product((*this)(node.left()), (*this)(node.right()));
      case Prim::kNot:
        return difference(constant(~uint64_t{0}), (*this)(node.operand()));
      case Prim::kTrunc:
        return (*this)(node.operand());
      case Prim::kShl:
        return product((*this)(node.left()),
                       variable(terms_.op(Prim::kShl, terms_.constant(node.width, 1), node.right()), kWhole));
      case Prim::kURem:
      case Prim::kSRem: {
        // Each use of a value that may be several could see its own, and this uses both twice.
        if (!node.is_firm()) return std::nullopt;
        const Term quotient = terms_.op(node.is(Prim::kURem) ? Prim::kUDiv : Prim::kSDiv, node.left(), node.right());
        return difference((*this)(node.left()), product((*this)(quotient), (*this)(node.right())));
      }
      case Prim::kPopCount: {
        has_bit_count = true;
        if (!slices_) return std::nullopt;
        Polynomial count;
        for (int i = 0; i < node.width; ++i) count = sum(std::move(count), bit(node.operand(), i));
        return count;
      }
      case Prim::kZExt:
        if (terms_.width(node.operand()) >= width_ || is_small_count(node.operand())) return (*this)(node.operand());
        return slices_ ? std::optional(from_bits(term)) : std::nullopt;
      case Prim::kLShr:
      case Prim::kAShr:
        return slices_ && by_constant ? std::optional(from_bits(term)) : std::nullopt;
      case Prim::kAnd:
        if (by_constant) return slices_ ? std::optional(from_bits(term)) : std::nullopt;
        return expand_masking(node);
      default:
        return std::nullopt;
    }
  }

  // A bit count, or the sum of two. It is the same number at any width.
  bool is_small_count(Term term) const {
    const Node node = terms_[term];
    return node.is(Prim::kPopCount) ||
           (node.is(Prim::kAdd) && terms_[node.left()].is(Prim::kPopCount) && terms_[node.right()].is(Prim::kPopCount));
  }

  // Minus a bit is all zeros or all ones, so masking with it is a product with the bit.
  std::optional<Polynomial> expand_masking(const Node& node) {
    for (const size_t side : {0, 1}) {
      const Polynomial bit = difference({}, (*this)(node.args[side]));
      const auto is_bit = [](const Polynomial& each) {
        return each.size() == 1 && each.begin()->second == 1 &&
               !std::ranges::contains(each.begin()->first, kWhole, &Variable::bit);
      };
      if (is_bit(bit) || is_bit(difference(constant(1), bit))) return product(bit, (*this)(node.args[1 - side]));
    }
    return std::nullopt;
  }

  Polynomial expand_test(Term term) {
    const Node node = terms_[term];
    if (!slices_ || (!node.is(Prim::kEq) && !node.is(Prim::kSLt)) || !terms_[node.right()].is_constant())
      return variable(term, 0);
    const uint64_t other = terms_[node.right()].value;
    if (node.is(Prim::kSLt)) return other == 0 ? bit(node.left(), terms_.width(node.left()) - 1) : variable(term, 0);
    const uint64_t ones = possible_ones(terms_, node.left());
    if (!std::has_single_bit(ones) || (other & ~ones) != 0) return variable(term, 0);
    const Polynomial is_set = bit(node.left(), std::countr_zero(ones));
    return other != 0 ? is_set : difference(constant(1), is_set);
  }

  Polynomial from_bits(Term term) {
    Polynomial total;
    for (int i = 0; i < std::min(width_, terms_.width(term)); ++i)
      total = sum(std::move(total), bit(term, i), uint64_t{1} << i);
    return total;
  }

  Polynomial bit(Term term, int index) {
    const Node node = terms_[term];
    if (index >= node.width) return {};
    if (node.is_constant()) return constant((node.value >> index) & 1);
    if (node.is(Prim::kNot)) return difference(constant(1), bit(node.operand(), index));
    if (node.is(Prim::kZExt) || node.is(Prim::kTrunc)) return bit(node.operand(), index);
    if (node.is(Prim::kHighHalf)) return bit(node.operand(), index + node.width);
    if (node.form == Form::kPrim && node.args.size() == 2 && terms_[node.right()].is_constant()) {
      const uint64_t k = terms_[node.right()].value;
      const int shifted = index + static_cast<int>(std::min<uint64_t>(k, node.width));
      if (node.is(Prim::kAnd)) return ((k >> index) & 1) != 0 ? bit(node.left(), index) : Polynomial();
      if (node.is(Prim::kLShr)) return bit(node.left(), shifted);
      if (node.is(Prim::kAShr)) return bit(node.left(), std::min(shifted, node.width - 1));
      if (node.is(Prim::kMul) && std::has_single_bit(k))
        return index < std::countr_zero(k) ? Polynomial() : bit(node.left(), index - std::countr_zero(k));
    }
    sliced_.insert(term);
    return variable(term, index);
  }

  // A sum over lanes is linear, and a factor that all lanes share comes out of it.
  Polynomial expand_sum_over_lanes(Term term) {
    const Node node = terms_[term];
    if (slices_) return variable(term, kWhole);
    Uniformity uniformity(terms_);
    LaneDomain lanes(terms_, uniformity, sizes_);
    lanes.path = node.mask();
    if (node.iteration() != kFalse) lanes.enter_iteration(node.iteration(), 0, false);
    Polynomial total;
    for (const auto& [monomial, coefficient] : (*this)(node.operand())) {
      Monomial shared;
      Term own = terms_.constant(width_, 1);
      for (const Variable factor : monomial) {
        if (!terms_[factor.term].has(kHasLane) && terms_[factor.term].is_firm()) {
          shared.push_back(factor);
        } else {
          own = terms_.op(Prim::kMul, own, terms_.resize(factor.term, width_));
        }
      }
      const Polynomial part =
          shared.size() == monomial.size()
              ? (*this)(terms_.resize(lanes.count(node.cross_op().op, lanes.word(kTrue)).id, width_))
              : variable(terms_.rebuild(term, std::array{node.index(), node.iteration(), node.mask(), own}), kWhole);
      total = sum(std::move(total), product({{shared, coefficient}}, part));
    }
    return total;
  }

  Terms& terms_;
  SubgroupSizes sizes_;
  int width_;
  bool slices_;
  std::set<Term>& sliced_;
  std::map<Term, Polynomial> known_;
};

// The products and selections that both terms have. Multiplying those out is seldom needed, and can be endless.
std::set<Term> common_parts(const Terms& terms, Term a, Term b) {
  constexpr size_t kMaxRegion = 400;
  std::array<std::set<Term>, 2> regions;
  for (const size_t side : {0, 1}) {
    std::vector<Term> pending = {side == 0 ? a : b};
    for (size_t i = 0; i < pending.size() && regions[side].size() < kMaxRegion; ++i) {
      const Node node = terms[pending[i]];
      if (node.form == Form::kPrim && node.width != 1 && regions[side].insert(pending[i]).second)
        pending.append_range(node.args);
    }
  }
  std::erase_if(regions[0], [&](Term term) {
    const Node node = terms[term];
    return !regions[1].contains(term) || (node.depth < 4 && !node.is_selection());
  });
  return regions[0];
}

}  // namespace

bool equal_as_polynomials(Terms& terms, SubgroupSizes sizes, Term a, Term b, size_t& steps_left) {
  bool has_bit_count = false;
  std::set<Term> sliced;
  const auto are_equal = [&](bool slices, std::set<Term> whole) {
    if (steps_left == 0) return false;
    Expander expand(terms, sizes, terms.width(a), slices, sliced);
    expand.whole = std::move(whole);
    bool equal = false;
    try {
      equal = expand(a) == expand(b);
    } catch (const TooHard&) {
      equal = false;
    }
    steps_left -= std::min(steps_left, expand.steps);
    has_bit_count |= expand.has_bit_count;
    return equal;
  };
  if (terms.width(a) == 1 || terms.width(a) != terms.width(b)) return false;
  if (are_equal(false, common_parts(terms, a, b)) || are_equal(false, {})) return true;
  // The first round with bits finds the integers that the second takes apart everywhere.
  return has_bit_count && (are_equal(true, {}) || are_equal(true, {}));
}

}  // namespace lockstep::smt
